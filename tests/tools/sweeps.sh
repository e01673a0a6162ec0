# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the scenarios that sweep ibsim's fabrics.

. "$SRC/tests/labhca/fabric.sh"
. "$SRC/tests/tools/fakenodes.sh"

# hdr_tree HOSTS: fabric_tree, with links at 4X HDR.
hdr_tree() { fabric_tree "$1" | sed '/^\[/s/$/ w=3 s=7 e=7/'; }

# start_net FILE [OPENSM_ARGUMENT..]: sim0 is host1. OpenSM sweeps only for a trap.
start_net() {
	load ibmf_pm
	fabric_sim "$1"
	fabric_attach sim0 host1
	fabric_sm sim0 --sweep 0 "${@:2}"
}

# set_counter NODE PORT FIELD=VALUE
set_counter() {
	assert_contains "$(sim "PerformanceSet \"$1\"[$2] PortCounters.$3")" 'has been set'
}

sm_logged() { grep -cE "$1" "$FABRIC/opensm-sim0.log"; }
sm_logged_more() { (($(sm_logged "$1") > $2)); }

# resweep ENDING: until OpenSM logs one more of those.
resweep() {
	local before

	before=$(sm_logged "$1")
	sm 'resweep heavy' > /dev/null
	wait_for -t 90 sm_logged_more "$1" "$before"
}

# recable COMMAND..: gives them to ibsim, and waits until OpenSM has seen the result.
recable() {
	local command

	for command; do
		sim "$command" > /dev/null
	done
	# A trap may have begun a sweep before the last change. That one waits 12 s for the nodes
	# that have gone since, ends in errors, and may have swallowed our request.
	resweep 'SUBNET UP|Errors during initialization'
	resweep 'SUBNET UP'
}

# What ibsim counts for the packets that a fault of ours has made it drop.
tolerate_drops() { printf '%s=60000\n' PortXmitDiscards PortRcvErrors PortRcvSwitchRelayErrors; }
