# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What release 0580121 offered is still there. Things may be added, so never record the list anew.

kernels=6.12
clock=icount

. "$SRC/tests/tools/interfaces.sh"

case_nothing_is_missing() {
	list_interfaces > now
	LC_ALL=C comm -23 "$SRC/tests/samples/interfaces-0580121.txt" now > missing
	[[ ! -s missing ]] || fail "these have gone or changed:"$'\n'"$(< missing)"
}

# tests/modules/release has its source, and checks the headers as it compiles.
case_old_client_works() {
	local mad

	fake_wire
	fake 128
	load old_client
	wait_counter lab0-1/notices subscriptions 2
	# A Report of trap 64, about the GID fe80::1.
	printf -v mad '01030206%08x%016x0002%076x830000040040%020xfe80%028x' 0 1 0 0 1
	lab lab0 inject "mad=$mad" slid=128 dlid=1
	wait_counter lab0-1/notices in_service 1
	assert_eq "$(< "$IBMF/lab0-1/notices/last_gid")" fe80:0000:0000:0000:0000:0000:0000:0001
	wait_counter lab0-1/owners/old_client msgs_sent 3
}
