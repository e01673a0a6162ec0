# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Seeded random input through the umad and sweep devices, and from the wire.

kernels=debug
clock=icount

. "$SRC/tests/tools/fakenodes.sh"
. "$SRC/tests/modules/puppet/puppet.sh"

# Enough calls must be accepted to have gone deep, and enough refused.
assert_mixed() {
	assert_match "$1" '^accepted=([0-9]+) refused=([0-9]+)$'
	assert_ge "${BASH_REMATCH[1]}" "$2" accepted
	assert_ge "${BASH_REMATCH[2]}" "$2" refused
}

case_umad() {
	load ibmf_umad
	load ibmf_ping
	lab_pair lab0 lab1
	# What one end accepts is noise from the wire for the other end's clients.
	puppet b register dev=lab1 class=3 methods=0xffffffff
	puppet sm register dev=lab1 class=1 methods=0xffffffff
	assert_mixed "$(noise umad /dev/infiniband/umad0 1 3000)" 500
	assert_ge "$(counter lab1-1/totals rmpp_errors)" 10
	assert_ge "$(counter lab1-1/totals msgs_received)" 50
	wait_idle lab0-1
	assert_counter lab0-1/totals msgs_alloced 0
	assert_eq "$(cd /sys/kernel/ibmf_umad && cat filt_inuse data_inuse send_inuse | xargs)" '0 0 0'
	madpeer request -d lab0 --lid 2 --size 1000
}

case_sweep() {
	fake_wire
	fake 128 129 130,ports=3
	assert_mixed "$(noise sweep lab0 1 300)" 50
	assert_counter lab0-1 clients_registered 0
	assert_counter lab0-1/totals msgs_alloced 0
	ibmfctl sweep --port lab0-1
}
