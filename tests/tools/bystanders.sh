# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Two clients on lab0, one on each QP, that must not suffer when another goes past a limit.

. "$SRC/tests/modules/puppet/puppet.sh"

register_others() {
	puppet other register dev=lab0
	puppet sm register dev=lab0 class=0x81
}

# assert_others_carry_on LID: that of lab1, where ibmf_ping answers.
assert_others_carry_on() {
	puppet other request lid="$1" size=5000 timeout=1000 wait=1
	puppet sm request route=0,1 attr=0x11 timeout=1000 wait=1
	# The debug kernel lacks this count, but the stack trace of a kill fails any case.
	[[ $SLOW ]] || assert_eq "$(grep '^oom_kill ' /proc/vmstat)" 'oom_kill 0'
}
