# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Requests on QP1: timeouts, retries, cancelling, TIDs, and sends that fail.

# shellcheck disable=SC2034
clock=icount

. "$SRC/tests/labhca/labhca.sh"
. "$SRC/tests/modules/puppet/puppet.sh"
. "$SRC/tests/tools/peers.sh"

A=lab0-1/owners/a
DEAD=9

setup() {
	lab_pair lab0 lab1
	lab lab0 only 0x32
	lab lab1 only 0x32
	puppet a register dev=lab0
}

stock_echo() {
	load ib_umad
	peer_start echo madpeer respond -d lab1 --log "$@"
}

puppet_echo() {
	puppet b register dev=lab1 methods=$((GET_METHOD | SET_METHOD | SEND_METHOD))
	puppet b set "$@"
}

now_ms() { echo $((${EPOCHREALTIME/./} / 1000)); }

case_every_form_of_send() {
	stock_echo
	puppet a request lid=2 count=3
	puppet a request lid=2 count=4 wait=1
	puppet a request lid=2 count=5 batch=1
	puppet a send lid=2 count=6
	puppet a send lid=2 count=7 wait=1
	puppet a send lid=2 count=8 batch=1
	wait_puppet a completed 33 ok 33 bad 0
	wait_for peer_heard echo 33
	wait_idle lab0-1
	assert_counter "$A" msgs_sent 33
	assert_counter "$A" msgs_received 12
	assert_counter "$A" msgs_alloced 0
}

case_blocking_reply() {
	load ib_umad
	puppet_echo keep=1
	madpeer request -d lab0 --lid 2 --method 2 --count 3 --depth 3 &
	wait_puppet b received 3
	puppet b answer wait=1
	wait $!
	assert_puppet b ok 3
}

case_timeout() {
	local began

	began=$(now_ms)
	puppet_refused ETIMEDOUT a request lid=$DEAD timeout=1000 retries=2 wait=1
	assert_ge $(($(now_ms) - began)) 3000
	assert_le $(($(now_ms) - began)) 3900
	assert_lab lab0 unroutable 3
	assert_counter "$A" msgs_sent 1
	assert_counter "$A" pkts_sent 3
	assert_counter "$A" retries 2
	assert_counter "$A" timeouts 1
	assert_counter "$A" rtt_count 0
	wait_idle lab0-1
}

case_retry_after_loss() {
	stock_echo
	lab lab0 drop 1
	lab lab1 drop 1
	puppet a request lid=2 timeout=1000 retries=5 wait=1
	assert_counter "$A" retries 2
	assert_counter "$A" timeouts 0
	assert_counter "$A" rtt_le_1048576us 0
	assert_counter "$A" rtt_le_4194304us 1
	assert_ge "$(counter "$A" rtt_sum_us)" 2000000
}

case_backoff_and_busy() {
	local began

	began=$(now_ms)
	puppet_refused ETIMEDOUT a request lid=$DEAD timeout=500 max_timeout=2000 retries=4 wait=1
	# 500, then 750-1000, 1125-2000 and twice 1500-2000, and timers may be an eighth late.
	assert_ge $(($(now_ms) - began)) 5375
	assert_le $(($(now_ms) - began)) 8800

	stock_echo --busy 3
	puppet a request lid=2 wait=1
	assert_match "$(puppet_stat a last)" '^013201810001'
	began=$(now_ms)
	puppet a request lid=2 timeout=1000 retries=5 flags=$SEND_RETRY_BUSY wait=1
	assert_ge $(($(now_ms) - began)) 2000
	assert_match "$(puppet_stat a last)" '^013201810000'
	assert_counter "$A" busy_replies 3
	assert_counter "$A" error_replies 3
	assert_counter "$A" retries 6
	assert_counter "$A" timeouts 1
	assert_counter "$A" msgs_received 2
	assert_counter "$A" recv_bufs_alloced 0
}

case_cancel() {
	puppet a request lid=$DEAD count=3
	assert_counter "$A" sends_active 3
	assert_counter "$A" msgs_active 3
	assert_counter lab0-1 send_wqes_alloced 3
	puppet a set stall=1
	puppet a cancel n=1
	puppet_refused EALREADY a cancel n=1
	wait_counter "$A" send_cb_active 1
	wait_counter lab0-1 send_wqes_alloced 2
	puppet a set stall=0
	puppet a cancel
	wait_puppet a completed 3 ECANCELED 3
	assert_counter "$A" canceled 3
	wait_idle lab0-1
}

# On an alternate QP every deadline is ibmf's own to keep.
case_mixed_timeouts_end_in_order() {
	local timeout

	puppet a qp_alloc
	for timeout in 3000 1000 4000 2000 2500 3500; do
		puppet a request qp=0 lid=$DEAD timeout=$timeout
	done
	wait_counter lab0-1 send_wqes_alloced 0
	puppet a cancel n=2
	puppet a cancel n=4
	wait_puppet a completed 6 ETIMEDOUT 4 ECANCELED 2
	assert_eq "$(puppet_log a 'done' | cut -d ' ' -f 2 | xargs)" 'n=2 n=4 n=1 n=3 n=0 n=5'
}

case_blocking_call_is_killable() {
	puppet a request lid=$DEAD wait=1 &
	wait_counter "$A" sends_active 1
	kill -KILL $!
	wait_puppet a completed 1 EINTR 1
	wait_idle lab0-1
}

case_tids_cross_2_31_and_2_32() {
	stock_echo
	puppet a request lid=2 count=20 tid=0x7ffffff6
	puppet a request lid=2 count=1010
	wait_puppet a completed 1030 ok 1030 bad 0
	assert_contains "$(puppet_log a)" 'n=10 errno=0 tid=0x80000000'
	assert_contains "$(puppet_log a)" 'n=1021 errno=0 tid=0x1'$'\n'
}

case_a_pending_tid_is_not_used_again() {
	puppet a request lid=$DEAD tid=0xfffffc18
	puppet_refused EEXIST a request lid=2 tid=0xfffffc18
	puppet a send lid=$DEAD wait=1
	assert_contains "$(puppet_log a)" 'tid=0xfffffc19'
}

case_late_reply_disturbs_nothing() {
	puppet_echo keep=1
	puppet_refused ETIMEDOUT a request lid=2 timeout=100 wait=1
	puppet a request lid=$DEAD
	puppet b answer wait=1
	wait_for lab_is lab0 received 1
	assert_puppet a completed 1
	puppet b set keep=0
	puppet a request lid=2 wait=1
	assert_puppet a completed 2 ok 1 bad 0
	assert_counter "$A" msgs_received 1
	assert_counter "$A" sends_active 1
}

# On QP1 ib_mad has dropped it before ibmf could count it.
case_late_reply_on_an_alternate_qp() {
	puppet_echo keep=1
	puppet a qp_alloc
	puppet_refused ETIMEDOUT a request qp=0 lid=2 timeout=100 wait=1
	puppet a request qp=0 lid=$DEAD
	puppet b answer wait=1
	wait_counter "$A" unmatched 1
	assert_puppet a completed 1 received 0
	assert_counter "$A" sends_active 1
}

case_a_reply_gets_the_method_that_answers() {
	local pair

	puppet b register dev=lab1 class=3 version=2 methods=$((1 << 2 | 1 << 5 | 7 << 0x12))
	for pair in 02:81 05:07 12:92 13:92 14:94; do
		puppet a request lid=2 class=3 version=2 "method=0x${pair%:*}" len=56 check=0 wait=1
		assert_match "$(puppet_stat a last)" "^010302${pair#*:}"
	done

	# Baseboard management answers a Send with a Send, and marks it in the modifier.
	puppet baseboard register dev=lab1 class=5 methods=$((1 << 3))
	puppet a request lid=2 class=5 method=3 len=56 check=0 wait=1
	assert_match "$(puppet_stat a last)" '^01050103.{32}00000001'
}

case_local_failures() {
	puppet_echo
	lab lab0 fail post_send 1
	puppet_refused EIO a request lid=2
	assert_counter "$A" send_pkt_failed 1
	assert_counter "$A" msgs_sent 0
	lab lab0 send_errors 2
	puppet_refused EIO a send lid=2 wait=1
	assert_counter "$A" send_pkt_failed 2
	# An ib_mad with this state machine keeps a request's error to itself, and lets it time out.
	if grep -qw change_mad_state "$(modinfo -n ib_core)"; then
		puppet_refused ETIMEDOUT a request lid=2 timeout=100 wait=1
	else
		puppet_refused EIO a request lid=2 retries=3 wait=1
		assert_counter "$A" send_pkt_failed 3
	fi
	puppet a request lid=2 wait=1
	wait_idle lab0-1
}

case_a_send_returns_the_error_that_it_is_given() {
	puppet_refused EMSGSIZE a request len=$((65 << 20)) careless=1
	lab lab0 fail create_ah 1 0 "${ERRNO[ENOSPC]}"
	puppet_refused ENOSPC a request lid=2 careless=1
	puppet_refused ENXIO a request lid=2 qp=0 careless=1
	puppet_refused ESRCH a request lid=2 batch=1 no_client=1
	puppet_refused ESRCH a request lid=2 batch=1 no_client=1 no_accepted=1
	assert_counter "$A" sends_refused 2
	wait_empty lab0-1
}

case_refusals() {
	puppet_refused EINVAL a request lid=2 flags=0x100
	puppet_refused EINVAL a request lid=2 class=1
	puppet_refused EINVAL a request lid=2 class=4 flags=$SEND_RMPP
	puppet_refused EMSGSIZE a request lid=2 class=4 len=257
	puppet_refused EBUSY a request lid=$DEAD twice=1
	puppet_refused EEXIST a request lid=$DEAD tid=0xfffffc16 count=5 batch=1
	assert_counter "$A" sends_refused 6
	assert_counter "$A" msgs_sent 3
	assert_counter "$A" msgs_alloced 3
	assert_counter "$A" ud_dests_alloced 1
}

# tests/kunit/request_test.c runs the same code as these under KASAN. The first depend on ib_mad.
only_on '6.1 6.12 newest' tids_cross_2_31_and_2_32 timeout backoff_and_busy
only_on 6.12 a_pending_tid_is_not_used_again late_reply_on_an_alternate_qp
