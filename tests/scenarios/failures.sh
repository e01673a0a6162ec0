# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Each allocation and each verb fails in turn. The work then gets through, or fails with a failure
# counter moved; afterwards it works, and nothing is left. kmemleak has the last word.

kernels=debug
clock=icount
timeout=180

. "$SRC/tests/modules/puppet/puppet.sh"
. "$SRC/tests/tools/fakenodes.sh"
. "$SRC/tests/tools/faults.sh"

# Adding a file to sysfs is the same few allocations over and over, so those are only sampled.
SYSFS_FILE=sysfs_add_file_mode_ns
SEND_FAILURES=(msg_allocs_failed uddest_allocs_failed swqe_allocs_failed send_pkt_failed
	sends_refused rwqe_allocs_failed)
TURN=0

echo_pair() {
	load ibmf_ping
	lab_pair lab0 lab1
	puppet a register dev=lab0
	puppet sm register dev=lab0 class=0x81
	PEER_GID=$(< /sys/class/infiniband/lab1/ports/1/gids/0)
}

# A new address each time, so that both ends have to make a destination.
ask() { puppet a request lid=2 gid="$PEER_GID" flow_label=$((++TURN)) timeout=300 wait=1 "$@"; }
ask_at_length() { ask size=700; }
ask_neighbour() { puppet sm request route=0,1 attr=0x11 timeout=300 wait=1; }
tell() { puppet a send lid=9 wait=1; }

# A new name each time, so that it has to become an owner too.
register() { puppet c register dev=lab0 name=n$((++TURN)) && puppet c unregister; }

make_qp() { puppet a qp_alloc send_depth=2 recv_depth=4 && puppet a qp_free; }

use_qp() {
	local status=0

	puppet a qp_alloc send_depth=2 recv_depth=4 || return
	puppet a qp_modify qkey=0x80010000 && ask qp=0 size=300 || status=$?
	puppet a qp_free
	return $status
}

observe() {
	local status=0

	puppet a filter && puppet a counters && tell 3< /sys/kernel/debug/ibmf/lab0-1/capture.pcap ||
		status=$?
	puppet a unfilter && puppet a free && return $status
}

case_registration() {
	local refused

	echo_pair
	puppet c set
	fail_allocations_under '[ibmf]' $SYSFS_FILE
	each_failure register client_regs_failed
	refused=$ERRORS
	fail_allocations_under $SYSFS_FILE
	each_failure -s 17 register client_regs_failed
	assert_counter lab0-1 client_regs_failed $((refused + ERRORS))
	assert_counter lab0-1 clients_registered 3
	assert_eq "$(cd "$IBMF/lab0-1/clients" && echo *)" '1 2 3'
}

case_wqes() {
	echo_pair
	puppet a dest lid=9
	fail_allocations_under '[ibmf]'
	each_failure tell "${SEND_FAILURES[@]}"
	# The message, and the request that sends it.
	assert_counter lab0-1/totals msg_allocs_failed 2
	assert_counter lab0-1 swqe_allocs_failed 1
	# Each ring is one allocation, and one more for each of its buffers.
	each_failure make_qp alt_qp_allocs_failed
	assert_counter lab0-1/totals alt_qp_allocs_failed "$ERRORS"
	assert_counter lab0-1 swqe_allocs_failed $((1 + 1 + 2))
	assert_counter lab0-1 rwqe_allocs_failed $((1 + 4))
	puppet a free
	wait_empty lab0-1
}

case_traffic() {
	echo_pair
	fail_allocations_under '[ibmf]' $SYSFS_FILE
	each_failure ask "${SEND_FAILURES[@]}"
	each_failure ask_at_length "${SEND_FAILURES[@]}"
	each_failure ask_neighbour "${SEND_FAILURES[@]}"
	each_failure use_qp "${SEND_FAILURES[@]}" alt_qp_allocs_failed
	each_failure observe
	assert_puppet a bad 0
	wait_empty lab0-1 lab1-1
}

ask_over_roce() {
	puppet a request gid="$RXE1_GID" traffic_class=$((++TURN)) timeout=3000 wait=1
}

# There a worker makes the address handle for a reply, which waits meanwhile.
case_roce() {
	rxe_pair
	load ibmf_ping
	puppet a register dev=rxe0
	ask_over_roce
	fail_allocations_under '[ibmf]'
	each_failure ask_over_roce "${SEND_FAILURES[@]}"
	wait_empty rxe0-1 rxe1-1
}

case_verbs() {
	echo_pair
	# If a verb fails inside ib_mad's receive path, all that ibmf sees is silence.
	SEND_FAILURES+=(timeouts)
	fail_verbs_of lab0
	each_failure ask "${SEND_FAILURES[@]}"
	each_failure ask_at_length "${SEND_FAILURES[@]}"
	each_failure ask_neighbour "${SEND_FAILURES[@]}"
	# A key that cannot be changed is the caller's error alone, with no counter.
	each_failure use_qp
	fail_verbs_of lab1
	each_failure ask "${SEND_FAILURES[@]}"
	assert_puppet a bad 0
	wait_empty lab0-1 lab1-1
}

ask_through_umad() { madpeer request -d lab0 --lid 2 --size 300 --timeout 300 --patience 1000; }

case_umad() {
	local pool

	load ibmf_umad
	echo_pair
	fail_allocations_under '[ibmf_umad]' $SYSFS_FILE
	each_failure ask_through_umad
	fail_verbs_of lab0
	each_failure ask_through_umad "${SEND_FAILURES[@]}" timeouts
	wait_empty lab0-1 lab1-1
	for pool in filt data send; do
		assert_eq "$(< /sys/kernel/ibmf_umad/${pool}_inuse)" 0 $pool
	done
}

sweep() { ibmfctl sweep --port lab0-1 --timeout 300; }

ask_the_sa() { call query 0x12 0x11 0 0 0 && call submit 1 0 && call wait; }

case_sa() {
	fake_wire
	fake 128
	call bind 300 1 lab0
	fail_allocations_under '[ibmf_sa]'
	each_failure ask_the_sa
	call release
	wait_empty lab0-1
}

case_sweep() {
	fake_wire
	fake 128 129
	fail_allocations_under '[ibmf_pm]' $SYSFS_FILE
	each_failure sweep
	fail_verbs_of lab0
	each_failure sweep
	wait_empty lab0-1
	assert_counter lab0-1 clients_registered 0
}

reload() {
	insmod "$MODULE_FILE" || return
	busybox rmmod "$MODULE" || fail "$MODULE would not go"
}

case_loading() {
	load ib_core
	for MODULE in ibmf ibmf_ping ibmf_hw ibmf_umad ibmf_sa ibmf_pm; do
		MODULE_FILE=$(modinfo -n $MODULE)
		# The slab allocator dumps the stack when it cannot make a cache.
		fail_allocations_under do_one_initcall __kmem_cache_create_args
		each_failure reload
		[[ $MODULE != ibmf && $MODULE != ibmf_sa ]] || load $MODULE
	done
}

replug() {
	lab lab0 unplug
	lab lab0 plug
	[[ -e $LAST_MADE ]]
}

# attach MODULE FILE: FILE is the last that it makes for a port.
attach() {
	LAST_MADE=$2
	load "$1"
	fail_allocations_under "[$1]" $SYSFS_FILE
	each_failure replug
}

case_attaching_to_a_port() {
	lab_load
	lab lab0 add type=noqp0
	lab lab0 plug
	attach ibmf "$IBMF/lab0-1/totals/traffic/rtt_count"
	attach ibmf_umad /sys/class/infiniband_mad/umad0
	unload ibmf_umad
	attach ibmf_hw "$IBMF/lab0-1/hw_chip"
}
