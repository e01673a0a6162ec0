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

subnet_ups() { grep -c 'SUBNET UP' "$FABRIC/opensm-sim0.log"; }
subnet_is_up_again() { (($(subnet_ups) > $1)); }

# recable COMMAND..: gives them to ibsim, and waits until OpenSM has seen the result.
recable() {
	local command ups

	for command; do
		sim "$command" > /dev/null
	done
	# The first may end a sweep that began before the last change.
	for command in first second; do
		ups=$(subnet_ups)
		sm 'resweep heavy' > /dev/null
		wait_for subnet_is_up_again "$ups"
	done
}

# assert_rows ROW..: the whole table of the last command, with its blanks squeezed.
assert_rows() { assert_eq "$(sed '$d' out | tr -s ' ')" "$(printf '%s\n' "$@")"; }

# What ibsim counts for the packets that a fault of ours has made it drop.
tolerate_drops() { printf '%s=60000\n' PortXmitDiscards PortRcvErrors PortRcvSwitchRelayErrors; }
