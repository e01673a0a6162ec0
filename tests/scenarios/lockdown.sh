# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What works under lockdown, as with Secure Boot.

. "$SRC/tests/tools/fakenodes.sh"

# Lockdown lasts until the next boot, and a size that no other scenario has gets a guest of its own.
kernels=6.12 clock=icount memory=768

case_sweeping_and_debugfs() {
	local debug=/sys/kernel/debug/ibmf

	fake_wire
	fake 128 129,data=7
	mount -t securityfs securityfs /sys/kernel/security
	echo integrity > /sys/kernel/security/lockdown
	assert_fails lab lab0 heal

	ctl 0 sweep --json 129
	assert_json 'map(.counters.port_xmit_data)' '[7]'
	exec 3< $debug/lab0-1/capture.pcap
	ctl 0 clear 129
	assert_eq "$(head -c 100 <&3 | wc -c)" 100 'bytes of the capture'
	assert_contains "$(< $debug/kstat)" $'ibmf:0:lab0-1:pm/clears\t1\n'
	cat $debug/lab0-1/transactions
}
