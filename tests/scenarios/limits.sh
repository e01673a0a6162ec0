# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Past the default limits, in a small machine; and what a user without privileges can do.

kernels=6.12
clock=icount
memory=256

. "$SRC/tests/labhca/labhca.sh"
. "$SRC/tests/modules/puppet/puppet.sh"

A=lab0-1/owners/a
DEAD=9

setup() {
	load ibmf_ping
	lab_pair lab0 lab1
	puppet other register dev=lab0
	puppet sm register dev=lab0 class=0x81
}

assert_others_carry_on() {
	puppet other request lid=2 size=5000 timeout=1000 wait=1
	puppet sm request route=0,1 attr=0x11 timeout=1000 wait=1
}

case_backlog() {
	puppet a register dev=lab0
	puppet_refused EAGAIN a request lid=$DEAD count=70000 size=0
	assert_counter "$A" backlog 65536
	assert_counter "$A" backlog_refused 1
	assert_others_carry_on
}

case_send_wqes() {
	puppet a register dev=lab0 window=70000 dest_window=70000
	puppet_refused ENOBUFS a request lid=$DEAD count=70000 size=0
	assert_counter lab0-1 send_wqes_alloced 28672
	assert_counter lab0-1 swqe_allocs_failed 1
	assert_others_carry_on
}

case_destinations_and_qps() {
	local qkey

	puppet a register dev=lab0
	for qkey in {1..16}; do
		puppet a send lid=$DEAD qkey="$qkey"
	done
	puppet_refused ENOSPC a send lid=$DEAD qkey=17
	assert_counter "$A" alt_qp_allocs_failed 1
	puppet a dest lid=0 count=65536
	puppet_refused ENOSPC a dest lid=1 sl=1
	assert_counter "$A" uddest_allocs_failed 1
	assert_others_carry_on
}

case_cached_address_handles() {
	local before

	before=$(lab_stat lab0 ahs)
	puppet a register dev=lab0
	puppet a send lid=100 spread=17000 count=17000 size=0 wait=1
	assert_lab lab0 ahs $((before + 65535 / 4))
	assert_others_carry_on
}

case_a_flood_for_a_stalled_client() {
	local sent

	puppet a register dev=lab0
	puppet b register dev=lab1 methods=$SET_METHOD
	puppet b set stall=1 silent=1
	puppet a send lid=2 method=2 wait=1
	wait_puppet b in_callback 1
	for ((sent = 1; sent <= 5000; sent += 250)); do
		puppet a send lid=2 method=2 count=250 size=0 wait=1
	done
	wait_counter lab1-1/owners/b recv_dropped $((5000 - 4096))
	assert_others_carry_on
}

case_reassembly() {
	local budget

	budget=$(< /sys/module/ibmf/parameters/reassembly_kb)
	assert_le "$budget" 65536
	puppet a register dev=lab0
	puppet b register dev=lab1 methods=$SET_METHOD
	puppet b set stall=1 silent=1
	puppet_refused ECONNRESET a send lid=2 method=2 size=$((1 << 20)) count=100 wait=1
	assert_counter lab1-1/owners/b rmpp_errors 1
	assert_le "$(puppet_stat a ok)" $((budget / 2048 + 1))
	assert_others_carry_on
}

case_an_unprivileged_user_can_only_read_counters() {
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups) file

	modprobe -a ibmf_umad ibmf_hw ibmf_pm
	"${nobody[@]}" grep -rq '' "$IBMF"/lab0-1/{counters,clients,owners,totals,subnet}
	"${nobody[@]}" ibmfctl stat
	assert_eq "$("${nobody[@]}" find "$IBMF/lab0-1/" /sys/kernel/ibmf_umad /sys/module/ibmf*/ \
		-type f -writable)" ''
	for file in /dev/ibmf_pm /dev/infiniband/{umad0,issm0} \
		/sys/kernel/debug/ibmf/lab0-1/{capture.pcap,transactions}; do
		[[ -e $file ]]
		assert_contains "$(assert_fails "${nobody[@]}" head -c 1 "$file" 2>&1)" 'Permission denied'
	done
}
