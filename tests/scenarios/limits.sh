# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Past the default limits, in a small machine; and what a user without privileges can do.

kernels=6.12
clock=icount
memory=256

. "$SRC/tests/labhca/labhca.sh"
. "$SRC/tests/tools/bystanders.sh"
. "$SRC/tests/tools/segments.sh"

A=lab0-1/owners/a
DEAD=9

setup() {
	load ibmf_ping
	lab_pair lab0 lab1
	register_others
}

parameter() { cat "/sys/module/ibmf/parameters/$1"; }

case_clients_and_owners() {
	local owners

	puppet a register dev=lab0
	puppet_refused EUSERS a crowd count=20000
	assert_counter lab0-1 clients_registered "$(parameter max_clients)"
	assert_counter lab0-1 client_regs_failed 1
	owners=("$IBMF"/lab0-1/owners/*)
	assert_eq ${#owners[@]} "$(parameter max_clients)"
	assert_others_carry_on 2
	puppet a free
	puppet late register dev=lab0
	puppet late request lid=2 wait=1
	assert_counter lab0-1/owners/late msgs_sent 1
	owners=("$IBMF"/lab0-1/owners/*)
	assert_eq ${#owners[@]} $((256 + 1))
}

case_backlog() {
	puppet a register dev=lab0
	puppet_refused EAGAIN a request lid=$DEAD count=70000 size=0
	assert_counter "$A" backlog 65536
	assert_counter "$A" backlog_refused 1
	assert_others_carry_on 2
}

case_send_wqes() {
	puppet a register dev=lab0 window=70000 dest_window=70000
	puppet_refused ENOBUFS a request lid=$DEAD count=70000 size=0
	assert_counter lab0-1 send_wqes_alloced 28672
	assert_counter lab0-1 swqe_allocs_failed 1
	assert_others_carry_on 2
}

case_destinations_and_qps() {
	local qkey

	puppet a register dev=lab0
	for qkey in {1..16}; do
		puppet a request lid=$DEAD qkey="$qkey" timeout=3600000
	done
	puppet_refused ENOSPC a send lid=$DEAD qkey=17
	assert_counter "$A" alt_qp_allocs_failed 1
	puppet a cancel
	puppet a dest lid=0 count=65536
	puppet_refused ENOSPC a dest lid=1 sl=1
	assert_counter "$A" uddest_allocs_failed 1
	assert_others_carry_on 2
}

case_cached_address_handles() {
	local before memory

	before=$(lab_stat lab0 ahs)
	memory=$(kernel_kb)
	puppet a register dev=lab0
	puppet a send lid=100 spread=17000 count=17000 size=0 wait=1
	assert_lab lab0 ahs $((before + 32767 / 2))

	# Each gets half of what is left, and a modest client's handle is still kept.
	puppet b register dev=lab0
	puppet b send lid=100 spread=9000 count=9000 size=0 wait=1
	assert_lab lab0 ahs $((before + 32767 / 2 + 8192))
	# A full cache would hold a third more.
	assert_le $((($(kernel_kb) - memory) * 4 / 3)) 32000 'KiB for a full cache'
	before=$(lab_stat lab0 calls_create_ah)
	puppet other request lid=2 count=10 wait=1
	assert_lab lab0 calls_create_ah $((before + 1))
	assert_others_carry_on 2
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
	wait_counter lab1-1/owners/b recv_dropped $((5000 - 2080))
	assert_others_carry_on 2
}

case_receive_wqes() {
	local sent

	puppet a register dev=lab0
	puppet b register dev=lab1 methods=$SET_METHOD recv_queue=100000
	puppet b set stall=1 silent=1
	puppet a send lid=2 method=2 wait=1
	wait_puppet b in_callback 1
	for ((sent = 0; sent < 9000; sent += 250)); do
		puppet a send lid=2 method=2 count=250 size=0 wait=1
	done
	wait_counter lab1-1 rwqe_allocs_failed $((9000 - 4128))
	assert_others_carry_on 2
}

case_transfers_that_never_end() {
	local tid

	puppet a register dev=lab0 methods=$SET_METHOD
	for ((tid = 1; tid <= 5000; tid++)); do
		segment 02 $tid $DATA $FIRST 0 1 $((20 << 20))
		lab lab0 inject "mad=$MAD" slid=$DEAD
	done
	puppet b register dev=lab1
	puppet b request lid=1 method=2 wait=1
	puppet b request lid=1 method=2 size=5000 wait=1
	puppet a request lid=2 size=5000 wait=1
	assert_counter "$A" rmpp_errors $((5000 - 2048))
	wait_counter "$A" recvs_active 2048
	assert_match "$(grep -m 1 arriving /sys/kernel/debug/ibmf/lab0-1/transactions)" \
		"tid=0x0*$(printf %x $((5000 - 2048 + 1))) " 'the oldest that is left'
	assert_others_carry_on 2
}

case_responses_that_nobody_acknowledges() {
	local fit=$((($(parameter response_kb) / 2 - 1) / 1024))

	puppet a register dev=lab0 flags=$CLIENT_RAW_RMPP
	puppet a set silent=1
	puppet b register dev=lab1 methods=$GET_METHOD oui=0x001406
	puppet b set reply_size=$(((1 << 20) - 1024))
	puppet a send lid=2 count=100 mad="01320101$(printf '%066d' 0)001406"
	wait_counter lab1-1/owners/b msgs_received 100
	wait_counter lab1-1/owners/b sends_refused $((100 - fit))
	assert_puppet b callback_errno "${ERRNO[ENOBUFS]}"
	assert_others_carry_on 2
}

case_message_size() {
	puppet a register dev=lab0
	puppet_refused EMSGSIZE a alloc len=$((65 << 20))
	assert_counter "$A" msg_allocs_failed 1
	puppet_refused ECONNRESET a request lid=2 size=$((64 << 20)) wait=1
	assert_counter lab1-1/owners/ibmf_ping rmpp_errors 1
	assert_counter "$A" pkts_sent 1
	assert_others_carry_on 2
}

case_a_filter_and_a_capture_that_nobody_reads() {
	local capture

	puppet a register dev=lab0
	puppet a filter class=0x32 keep=1
	puppet a request lid=2 count=1000 wait=1
	wait_puppet a copies 1024 filter0_dropped $((2000 - 1024))
	puppet a unfilter
	exec {capture}< /sys/kernel/debug/ibmf/lab0-1/capture.pcap
	puppet a request lid=2 count=20000 wait=1
	wait_counter lab0-1/filters dropped $((2000 - 1024 + 40000 - 8192))
	assert_others_carry_on 2
	exec {capture}<&-
}

case_reassembly() {
	local budget

	budget=$(parameter reassembly_kb)
	assert_le "$budget" 65536
	puppet a register dev=lab0
	puppet b register dev=lab1 methods=$SET_METHOD
	puppet b set stall=1 silent=1
	puppet_refused ECONNRESET a send lid=2 method=2 size=$((1 << 20)) count=100 wait=1
	assert_counter lab1-1/owners/b rmpp_errors 1
	assert_le "$(puppet_stat a ok)" $((budget / 2048 + 1))
	assert_others_carry_on 2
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
