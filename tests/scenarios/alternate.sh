# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Alternate QPs: a client's own, and those that ibmf makes for what QP1 cannot carry.

. "$SRC/tests/labhca/labhca.sh"
. "$SRC/tests/modules/puppet/puppet.sh"
. "$SRC/tests/tools/peers.sh"

ALL=lab0-1/totals

two_puppets() {
	lab_pair lab0 lab1 "$@"
	lab lab0 only 0x32
	puppet a register dev=lab0
	puppet b register dev=lab1 "methods=$GET_METHOD"
}

# two_qps [KEY=VALUE..]: sets ROUTE, from a's QP to b's.
two_qps() {
	puppet a qp_alloc "$@"
	puppet b qp_alloc "$@"
	ROUTE="qp=0 lid=2 qpn=$(puppet_stat b qp0_qpn)"
}

echoes() {
	puppet a request wait=1 "$@"
	assert_puppet a bad 0
}

both_tables() { lab lab0 pkey "$@" && lab lab1 pkey "$@"; }

case_allocate_query_free() {
	local qps

	load ibmf max_qps=2
	two_puppets
	qps=$(lab_stat lab0 qps)
	both_tables 3 0x8005
	puppet a qp_alloc
	puppet a qp_alloc slot=1 pkey=0x8005 qkey=0x1234 recv_depth=8
	assert_puppet a qp0_pkey 0xffff qp0_qkey 0x80010000 qp1_pkey 0x8005 qp1_qkey 0x1234
	assert_counter $ALL alt_qps_alloced 2
	assert_counter lab0-1 recv_wqes_alloced $((512 + 8))

	puppet_refused ENOSPC a qp_alloc slot=2
	puppet a qp_free
	puppet_refused ENOKEY a qp_alloc pkey=0x8006
	puppet_refused ENOKEY a qp_alloc pkey=0x8000
	puppet_refused EINVAL a qp_alloc send_depth=32769
	puppet smi register dev=lab0 class=1
	puppet_refused EINVAL smi qp_alloc
	assert_counter $ALL alt_qp_allocs_failed 5
	assert_counter $ALL alt_qps_alloced 1

	# The handle outlives its client.
	puppet a unregister
	assert_counter $ALL alt_qps_alloced 0
	assert_counter lab0-1 recv_wqes_alloced 0
	assert_lab lab0 qps "$qps"
	puppet_refused ESHUTDOWN a qp_modify slot=1 qkey=9
	puppet a qp_free slot=1
}

case_device_refuses() {
	local fault

	two_puppets
	for fault in 'create_cq 1' 'create_qp 1' 'modify_qp 1 '{0,1,2}; do
		lab lab0 fail "$fault"
		puppet_refused EIO a qp_alloc recv_depth=8
	done
	assert_counter $ALL alt_qp_allocs_failed 5
	assert_counter $ALL alt_qps_alloced 0

	# A QP that could post no receive tries again.
	lab lab0 fail post_recv 1
	puppet a qp_alloc recv_depth=8
	wait_counter lab0-1 recv_wqes_alloced 8
	lab lab0 fail modify_qp 1 3
	puppet_refused EIO a qp_modify qkey=9
	assert_puppet a qp0_qkey 0x80010000
	echoes qp=0 lid=2
	lab lab0 unplug
}

case_keys() {
	local qpn refused

	two_puppets
	both_tables 3 0x8005
	both_tables 4 0x8006
	two_qps pkey=0x8005 qkey=5 recv_depth=16
	qpn=$(puppet_stat a qp0_qpn)
	echoes "$ROUTE" qkey=5 version=9 method=0x17
	assert_lab lab0 last_pkey 0x8005 last_qkey 0x00000005 last_sqp "$qpn"
	puppet_refused EINVAL a request "$ROUTE" qkey=0x80000005

	refused=$(lab_stat lab1 refused)
	puppet a send "$ROUTE" qkey=6 wait=1
	puppet a qp_modify pkey=0x8006
	puppet a send "$ROUTE" qkey=5 wait=1
	assert_lab lab1 refused $((refused + 2))

	puppet_refused ENOKEY a qp_modify pkey=0x8007 qkey=7
	assert_puppet a qp0_qpn "$qpn" qp0_pkey 0x8006 qp0_qkey 0x5
	puppet a qp_modify qkey=6
	puppet b qp_modify pkey=0x8006 qkey=6
	echoes "$ROUTE" qkey=6 size=1000
	assert_lab lab0 last_pkey 0x8006 last_qkey 0x00000006 last_sqp "$qpn"
	assert_counter lab0-1 recv_wqes_alloced 16
}

case_follows_the_pkey_table() {
	two_puppets
	both_tables 3 0x8005
	two_qps pkey=0x8005 recv_depth=16
	# The old index comes to name another partition.
	lab lab0 pkey 7 0x8005
	lab lab0 pkey 3 0x8006
	echoes "$ROUTE"
	assert_lab lab0 last_pkey 0x8005

	lab lab0 pkey 7 0
	puppet_refused ENOKEY a request "$ROUTE" wait=1
	lab lab0 pkey 9 0x8005
	wait_counter lab0-1 recv_wqes_alloced 16
	echoes "$ROUTE"
	assert_lab lab0 last_pkey 0x8005
}

# Those behind the failed send are flushed, and go again.
case_survives_a_send_error() {
	two_puppets
	two_qps
	lab lab0 send_errors 1 2
	puppet a request "$ROUTE" count=10 batch=1
	wait_puppet a completed 10 ok 9 EIO 1 bad 0
	assert_counter $ALL send_pkt_failed 1
	assert_puppet b received 9

	lab lab0 fail post_send 1
	puppet a request "$ROUTE" count=3 batch=1
	wait_puppet a completed 13 ok 11 EIO 2
	lab lab0 send_errors 1 20
	echoes "$ROUTE" size=20000
	assert_counter $ALL send_pkt_failed 3
}

# A packet that overflows its buffer puts the whole QP into the error state.
case_survives_a_receive_error() {
	two_puppets
	two_qps recv_depth=16
	lab lab0 inject mad=01320101 len=257 "dqp=$(puppet_stat a qp0_qpn)"
	wait_counter $ALL malformed 1
	echoes "$ROUTE" count=20
	assert_counter lab0-1 recv_wqes_alloced 16
	assert_lab lab0 empty_restarts 0
}

has_lost_some() { (($(lab_stat "$1" lost))); }

case_a_qp_that_cannot_restart_is_replaced() {
	local qps qpn made

	two_puppets irdma
	lab lab1 only 0x32
	two_qps recv_depth=16
	qps=$(lab_stat lab0 qps)
	lab lab0 inject mad=01320101 len=257 "dqp=$(puppet_stat a qp0_qpn)"
	wait_counter $ALL malformed 1
	echoes "$ROUTE" size=1000

	lab lab0 fail create_qp 1
	puppet_refused EIO a qp_modify qkey=5
	# The retry that the failure queued finds nothing to do.
	qpn=$(puppet_stat a qp0_qpn)
	made=$(lab_stat lab0 calls_create_qp)
	nap 2
	echoes "$ROUTE"
	assert_lab lab0 calls_create_qp "$made" last_sqp "$qpn"

	# A response that began on the old QP is acknowledged on the new one.
	puppet b set reply_size=1000
	lab lab1 loss 100
	puppet a request "$ROUTE" check=0
	wait_for has_lost_some lab1
	puppet b qp_modify
	lab lab1 heal
	wait_puppet a last_len 1040
	puppet b set reply_size=0

	puppet a qp_modify qkey=5
	puppet b qp_modify qkey=5
	echoes qp=0 lid=2 "qpn=$(puppet_stat b qp0_qpn)" qkey=5 size=1000
	assert_lab lab0 qps "$qps" last_sqp "$(puppet_stat a qp0_qpn)"
	assert_counter lab0-1 recv_wqes_alloced 16
}

# No ib_mad stands before this QP to turn away what is short, an SMP, or of an unknown version.
case_malformed_packets() {
	local qpn packet

	two_puppets
	two_qps recv_depth=16
	qpn=$(puppet_stat a qp0_qpn)
	for packet in '01320101 len='{1,100} 01810101 80320101; do
		lab lab0 inject "mad=$packet" "dqp=$qpn"
	done
	wait_counter $ALL malformed 4
	echoes "$ROUTE"
	assert_puppet a received 0
}

case_batches_and_vectors() {
	local vector before=() calls

	two_puppets vectors=4
	for vector in 0 1 2 3; do before+=("$(lab_stat lab0 cqs_vector$vector)"); done
	for vector in 0 1 2 3; do puppet a qp_alloc "slot=$vector" recv_depth=16; done
	# ib_core uses no more vectors than there are CPUs.
	for vector in 0 1; do assert_lab lab0 "cqs_vector$vector" $((before[vector] + 2)); done

	puppet b set silent=1
	calls=$(lab_stat lab0 calls_post_send)
	puppet a send qp=0 lid=2 count=50 batch=1
	wait_puppet b received 50
	# One more may be a query of ib_sa's.
	assert_le $(($(lab_stat lab0 calls_post_send) - calls)) 3
}

case_sends_wait_for_a_shallow_queue() {
	two_puppets
	puppet a qp_alloc send_depth=2
	lab lab0 hold_sends
	puppet a request qp=0 lid=2 count=10 tid=1
	wait_puppet b received 2
	lab lab0 release_sends
	wait_puppet a completed 10 ok 10
	assert_eq "$(puppet_log b recv | sed -E 's/.*tid=0x(.).*/\1/' | paste -sd '')" 123456789a
	assert_counter lab0-1 swqe_allocs_failed 0
	echoes qp=0 lid=2 size=20000
}

case_free_and_unplug_with_traffic() {
	two_puppets
	two_qps
	puppet b set keep=1
	puppet a request "$ROUTE" count=20
	wait_puppet b received 16
	puppet a qp_free
	wait_puppet a ECANCELED 20
	wait_idle lab0-1
	puppet b qp_free
	puppet_refused ESHUTDOWN b answer

	two_qps
	lab lab0 hold_sends
	puppet a request "$ROUTE" count=5 size=1000
	lab lab0 unplug
	wait_puppet a ENODEV 5
	puppet_refused ENODEV a qp_modify qkey=9
}

# The reply runs the callback in the handler of the very QP that it frees.
case_an_inline_callback_frees_its_qp() {
	lab_pair lab0 lab1
	puppet a register dev=lab0 "flags=$CLIENT_INLINE"
	puppet b register dev=lab1 "methods=$GET_METHOD"
	two_qps
	puppet b set keep=1
	puppet a request qp=0 lid=9 count=3 timeout=600000
	puppet a request "$ROUTE" timeout=600000
	wait_puppet b received 1
	puppet a qp_free in_callback=1
	puppet b answer
	wait_puppet a completed 4 ok 1 ECANCELED 3
	wait_empty lab0-1
}

# Cut to 32 bits, these ids would mean "not received" and QP1.
case_qp_ids_pass_2_32() {
	local id qpn

	two_puppets
	puppet a qp_alloc
	puppet b filter method=0x81
	for id in 0 1; do
		puppet b qp_alloc late_id=$id
		qpn=$(puppet_stat b qp0_qpn)
		echoes qp=0 lid=2 "qpn=$qpn"
		wait_puppet b copies $((id + 1))
		assert_contains "$(puppet_log b copy | tail -n 1)" "sent=1 qpn=$qpn "
		puppet b qp_free
	done
}

case_automatic_for_another_qkey() {
	local qpn senders=()

	two_puppets
	puppet b qp_alloc qkey=5
	qpn=$(puppet_stat b qp0_qpn)
	echoes lid=2
	assert_counter $ALL alt_qps_alloced 0
	lab lab0 fail create_qp 1
	puppet_refused EIO a request lid=2 "qpn=$qpn" qkey=5
	assert_counter $ALL alt_qp_allocs_failed 1
	for _ in 1 2 3 4; do
		puppet a request lid=2 "qpn=$qpn" qkey=5 size=1000 wait=1 &
		senders+=($!)
	done
	wait "${senders[@]}"
	# A partition is the same whatever membership is named.
	echoes lid=2 "qpn=$qpn" qkey=5 pkey=0x7fff
	assert_puppet a ok 6 bad 0
	assert_counter $ALL alt_qps_alloced 1

	# It is only for replies.
	lab lab0 inject mad=01320101 "dqp=$(lab_stat lab0 last_sqp)" qkey=5
	wait_counter $ALL recv_dropped 1
	puppet a unregister
	assert_counter $ALL alt_qps_alloced 0
}

case_an_idle_automatic_qp_takes_other_keys() {
	local slot routes=()

	load ibmf max_qps=3
	two_puppets
	for slot in 0 1 2; do
		puppet b qp_alloc "slot=$slot" "qkey=$((slot + 5))" recv_depth=16
		routes+=("lid=2 qpn=$(puppet_stat b "qp${slot}_qpn") qkey=$((slot + 5))")
	done
	puppet a qp_alloc recv_depth=16
	for slot in 0 1 2 0 1 2; do
		echoes "${routes[slot]}" size=1000
		wait_idle lab0-1
	done
	assert_counter $ALL alt_qps_alloced 3
	puppet_refused ENOKEY a request "${routes[0]}" pkey=0x8005

	# Neither one that is in use nor the client's own is taken.
	puppet b set keep=1
	puppet a request "${routes[0]}"
	puppet a request "${routes[1]}"
	puppet_refused ENOSPC a request "${routes[2]}"
	wait_puppet b received 8
	puppet b answer
	wait_puppet a ok 8 bad 0 qp0_qkey 0x80010000
}

case_libibverbs_peer() {
	local qpn

	rxe_pair
	peer_start echo udpeer respond -d rxe1 --qkey 0x1234
	puppet a register dev=rxe0
	puppet a qp_alloc qkey=0x99
	# On soft-RoCE this restart must leave a QP that works.
	puppet a qp_modify qkey=0x1234
	echoes qp=0 "gid=$RXE1_GID" "qpn=$(peer_qp echo)" qkey=0x1234 count=20
	assert_eq "$(peer_stop echo)" 'received=20 answered=20'
	qpn=$(puppet_stat a qp0_qpn)
	udpeer request -d rxe1 --gid "$RXE0_GID" --qp "$qpn" --qkey 0x1234 --count 20
	udpeer request -d rxe1 --gid "::ffff:$RXE0_IP" --gid-index "$(gid_index rxe1 "$RXE1_IP")" \
		--qp "$qpn" --qkey 0x1234 --count 20
	assert_puppet a received 40
}

case_stock_qp1_over_ipv4() {
	local index route

	rxe_pair
	load ib_umad
	index=$(gid_index rxe0 "$RXE0_IP")
	route="gid=$RXE1_IP gid_index=$index"
	peer_start echo madpeer respond -d rxe1 --log
	puppet a register dev=rxe0
	puppet a qp_alloc
	echoes "$route" qp=0 count=5
	assert_contains "$(peer_log echo)" " qp=$(puppet_stat a qp0_qpn) "
	puppet a qp_free

	echoes "$route" count=5
	assert_counter rxe0-1/totals alt_qps_alloced 1
	peer_stop echo
	peer_start echo madpeer respond -d rxe1 --plain --reply-size 216
	echoes "$route" size=20000 check=0
}

case_rmpp_over_ipv4() {
	rxe_pair
	load ibmf_ping
	echo "rxe0 1 $RXE1_IP 2 20000 $(gid_index rxe0 "$RXE0_IP")" \
		> /sys/module/ibmf_ping/parameters/send
}

# Each pair of addresses is tried with soft-RoCE's own completions, then with none of their flags.
case_vlans_and_terse_completions() {
	local end routes route

	rxe_pair
	load 8021q
	for end in 0 1; do
		ip link add link "veth$end" name "tagged$end" type vlan id 5
		ip link set "tagged$end" addrgenmode none
		ip link set "tagged$end" up
		ip address add "fe80::5:$end/64" dev "tagged$end" nodad
	done
	wait_for file_is /sys/class/infiniband/rxe0/ports/1/gid_attrs/ndevs/2 tagged0
	wait_for file_is /sys/class/infiniband/rxe1/ports/1/gid_attrs/ndevs/2 tagged1
	routes=("gid=$RXE1_GID" "gid=$RXE1_IP gid_index=$(gid_index rxe0 "$RXE0_IP")"
		'gid=fe80::5:1 gid_index=2')
	puppet a register dev=rxe0
	puppet a qp_alloc
	puppet b register dev=rxe1 "methods=$GET_METHOD"
	for route in "${routes[@]}"; do
		echoes "$route" qp=0 size=1000 timeout=5000
	done
	load terse_rxe
	for route in "${routes[@]}"; do
		echoes "$route" qp=0 size=1000 timeout=5000
	done
	assert_ge "$(< /sys/module/terse_rxe/parameters/stripped)" 15
	assert_counter rxe0-1/totals malformed 0
}

# Soft-RoCE differs between kernels; the software HCA does not.
only_on '6.1 6.12 newest' libibverbs_peer stock_qp1_over_ipv4
only_on '6.12 debug' device_refuses survives_a_send_error survives_a_receive_error \
	free_and_unplug_with_traffic an_idle_automatic_qp_takes_other_keys keys \
	follows_the_pkey_table malformed_packets rmpp_over_ipv4 a_qp_that_cannot_restart_is_replaced
only_on 6.12 an_inline_callback_frees_its_qp qp_ids_pass_2_32
only_on 6.12 allocate_query_free batches_and_vectors sends_wait_for_a_shallow_queue \
	automatic_for_another_qkey vlans_and_terse_completions
