# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# RMPP transfers that succeed: against Linux's own RMPP, and between two ibmf ends.

. "$SRC/tests/labhca/labhca.sh"
. "$SRC/tests/modules/puppet/puppet.sh"
. "$SRC/tests/tools/peers.sh"
. "$SRC/tests/tools/segments.sh"

MIB=$((1 << 20))
# The first window is one segment and the next is 64, so both edges are here.
SIZES=(0 1 216 217 $((64 * 216)) $((65 * 216)) $((65 * 216 + 1)) "$MIB")

setup() { load ib_umad; }

# echoes OPTION..: puppet a's request comes back intact.
echoes() {
	puppet a request wait=1 "flags=$SEND_RMPP" "$@"
	assert_puppet a bad 0
}

assert_no_errors() {
	local port

	for port; do
		wait_idle "$port"
		assert_counter "$port/totals" rmpp_errors 0
		wait_counter "$port/totals" msgs_alloced 0
	done
}

two_puppets() {
	lab_pair lab0 lab1 "$@"
	puppet a register dev=lab0
	puppet b register dev=lab1 "methods=$GET_METHOD"
}

case_sizes_asking_linux() {
	local size

	lab_pair lab0 lab1
	peer_start echo madpeer respond -d lab1
	puppet a register dev=lab0
	for size in "${SIZES[@]}"; do
		echoes lid=2 "size=$size"
		assert_puppet a last_len $((40 + size))
	done
	assert_no_errors lab0-1
	assert_counter lab0-1/totals msgs_sent ${#SIZES[@]}
	assert_counter lab0-1/totals msgs_received ${#SIZES[@]}
}

case_sizes_answering_linux() {
	local size

	lab_pair lab0 lab1
	load ibmf_ping
	for size in "${SIZES[@]}"; do
		madpeer request -d lab0 --lid 2 --rmpp --size "$size" --timeout 60000 --retries 7
	done
	assert_no_errors lab1-1
	assert_counter lab1-1/totals msgs_received ${#SIZES[@]}
}

case_16_mib_with_linux() {
	two_puppets
	peer_start echo madpeer respond -d lab1 --oui 7
	puppet a unregister
	puppet a register oui=7
	echoes lid=2 size=$((16 * MIB))
	madpeer request -d lab0 --lid 2 --size $((16 * MIB)) --timeout 100000 --retries 7
	assert_no_errors lab0-1 lab1-1
}

# Omni-Path's segments make this nine times quicker.
case_64_mib_is_the_limit() {
	two_puppets type=opa
	echoes lid=2 base_version=0x80 size=$((64 * MIB))
	puppet_refused EMSGSIZE a request lid=2 size=$((64 * MIB + 1))
	assert_no_errors lab0-1 lab1-1
}

case_other_classes_with_linux() {
	local class

	lab_pair lab0 lab1
	lab lab0 sm_lid 9
	for class in 3 6; do
		peer_start echo madpeer respond -d lab1 --class $class
		puppet a register dev=lab0 "class=$class" "methods=$GET_METHOD"
		echoes lid=2 len=5000
		madpeer request -d lab1 --lid 1 --class $class --size 5000 --retries 7
		puppet a unregister
		peer_stop echo
	done
}

case_omni_path_with_linux() {
	local size

	lab_pair lab0 lab1 type=opa
	lab lab0 only 0x32
	peer_start echo madpeer respond -d lab1
	puppet a register dev=lab0 "methods=$GET_METHOD"
	for size in 0 2008 2009 200000; do
		echoes lid=2 base_version=0x80 "size=$size"
		assert_puppet a last_len $((40 + size))
		madpeer request -d lab1 --lid 1 --base-version 0x80 --rmpp --size $size --retries 7
	done
	assert_no_errors lab0-1
	puppet a send lid=2 base_version=0x80 size=2008 method=3 wait=1
	assert_lab lab0 last_len 2048
	echoes lid=2 size=2008
	assert_lab lab0 last_len 256
}

case_roce_with_linux() {
	rxe_pair
	peer_start echo madpeer respond -d rxe1
	puppet a register dev=rxe0 "methods=$GET_METHOD"
	echoes "gid=$RXE1_GID" size=30000
	madpeer request -d rxe1 --gid "$RXE0_GID" --size 30000 --retries 7
	assert_no_errors rxe0-1
}

case_plain_reply_to_rmpp_request() {
	local size delay

	lab_pair lab0 lab1
	puppet a register dev=lab0
	puppet a qp_alloc
	# With a delay, the reply comes well after the last ACK.
	for delay in 0 50; do
		peer_start echo madpeer respond -d lab1 --plain --reply-size 216 --delay $delay
		for size in 0 217 20000; do
			echoes lid=2 "size=$size" check=0 count=3
			echoes lid=2 "size=$size" check=0 qp=0
			assert_puppet a last_len 256
		done
		peer_stop echo
	done
	assert_no_errors lab0-1
}

case_rmpp_reply_to_plain_request() {
	two_puppets
	puppet b set reply_size=20000
	madpeer request -d lab0 --lid 2 --reply-size 20000
	puppet a request lid=2 check=0 wait=1
	assert_puppet a last_len 20040
	assert_no_errors lab0-1 lab1-1
}

case_one_way() {
	two_puppets
	puppet b set silent=1
	puppet a send lid=2 size=20000 wait=1
	wait_puppet b received 1 last_len 20040
	assert_no_errors lab0-1 lab1-1
}

case_many_at_once_both_ways() {
	local count=24

	lab_pair lab0 lab1
	puppet a register dev=lab0 "methods=$GET_METHOD"
	puppet b register dev=lab1 "methods=$GET_METHOD"
	puppet a request lid=2 size=20000 count=$count
	puppet b request lid=1 size=20000 count=$count
	wait_puppet a completed $((2 * count)) ok $((2 * count)) bad 0
	wait_puppet b completed $((2 * count)) ok $((2 * count)) bad 0
	assert_no_errors lab0-1 lab1-1
}

# A GetResp's ACKs come as Get, whatever it answers.
case_acks_reach_another_client() {
	lab_pair lab0 lab1
	puppet a register dev=lab0
	puppet setter register dev=lab1 "methods=$SET_METHOD"
	puppet a send lid=2 method=2 size=1000 wait=1
	wait_puppet setter replies_refused 1 callback_errno "${ERRNO[EOPNOTSUPP]}"

	puppet getter register dev=lab1 "methods=$GET_METHOD" "flags=$CLIENT_RAW_RMPP"
	puppet getter set silent=1
	echoes lid=2 method=2 size=20000
	wait_puppet setter ok 1
	madpeer request -d lab0 --lid 2 --method 2 --size 20000 --retries 7
	wait_puppet setter ok 2
	assert_counter "$(client lab1-1 getter)" pkts_sent 0
}

case_bare_segments() {
	local segment

	lab_pair lab0 lab1
	puppet a register dev=lab0 "flags=$CLIENT_RAW_RMPP"
	puppet b register dev=lab1 "methods=$GET_METHOD" "flags=$CLIENT_RAW_RMPP"
	puppet a set silent=1
	puppet b set silent=1
	puppet_refused EMSGSIZE a send lid=2 size=217
	puppet_refused EINVAL a send lid=2 "flags=$SEND_RMPP"
	# The last would be aborted if ibmf judged it.
	segment 01 7 "$DATA" $FIRST 0 1 0
	puppet a send lid=2 tid=7 "mad=$MAD" wait=1
	segment 01 7 9 0 0 2 0
	puppet a send lid=2 tid=7 "mad=$MAD" wait=1
	wait_puppet b received 2 last_len 256
	assert_counter lab1-1/totals pkts_sent 0

	# Against Linux: two segments out, and an ACK for each, then the reply's first segment.
	puppet b unregister
	peer_start echo madpeer respond -d lab1 --log --retries 0
	segment 01 8 "$DATA" $FIRST 0 1 0
	puppet a send lid=2 tid=8 "mad=$MAD"
	wait_puppet a received 1
	segment 01 8 "$DATA" $LAST 0 2 14
	puppet a send lid=2 tid=8 "mad=$MAD"
	wait_puppet a received 3
	assert_contains "$(peer_log echo)" 'size=226 rmpp=1'
	segment=$(puppet_stat a last)
	assert_eq "$(describe "$segment")" 'method=81 type=1 status=0 seg=1 payload=234'
}

has_received() { (($(puppet_stat "$1" received) >= $2)); }

# The request leaves from an automatic QP, so the rest of the transfer has to use that too.
case_bare_segments_over_ipv4() {
	local peer acked

	rxe_pair
	peer="gid=$RXE1_IP gid_index=$(gid_index rxe0 "$RXE0_IP") tid=7"
	puppet a register dev=rxe0 "flags=$CLIENT_RAW_RMPP"
	puppet a set silent=1
	puppet b register dev=rxe1 "methods=$GET_METHOD"
	puppet b set reply_size=600
	puppet a request "$peer" size=1 check=0 wait=1
	for acked in 1 3; do
		segment 01 7 "$ACK" 0 0 $acked 10
		puppet a send "$peer" "mad=$MAD" wait=1
	done
	wait_puppet b completed 1 ok 1
	wait_for has_received a 2
	assert_counter rxe0-1/totals recv_dropped 0
}

# One raw client plays both peers, since only that gives two packets the same whole TID.
case_two_roce_peers_with_one_tid() {
	local first="gid=$RXE1_GID" second

	rxe_pair
	second="gid=$RXE1_IP gid_index=$(gid_index rxe0 "$RXE0_IP")"
	puppet a register dev=rxe0 "flags=$CLIENT_RAW_RMPP"
	puppet a set silent=1
	puppet b register dev=rxe1 "methods=$GET_METHOD"
	segment 01 7 "$DATA" $FIRST 0 1 0
	puppet a send "$first" tid=7 "mad=$MAD" wait=1
	puppet a send "$second" tid=7 "mad=$MAD" wait=1
	wait_counter rxe1-1/totals recvs_active 2
	segment 01 7 "$DATA" $LAST 0 2 14
	puppet a send "$first" tid=7 "mad=$MAD" wait=1
	wait_puppet b received 1 last_len 266
	segment 01 7 "$DATA" $LAST 0 2 24
	puppet a send "$second" tid=7 "mad=$MAD" wait=1
	wait_puppet b received 2 last_len 276

	# So are the two replies, of which an ABORT ends one.
	wait_counter rxe1-1/totals msgs_sent 2
	segment 01 7 "$ABORT" 0 127 0 0
	puppet a send "$second" tid=7 "mad=$MAD" wait=1
	wait_puppet b completed 1 ECONNRESET 1 replies_refused 0
	assert_contains "$(< /sys/kernel/debug/ibmf/rxe1-1/transactions)" "len=266 gid=$RXE0_GID "
}

# lossy_echoes OPTION..: at 1% and at 10% each way.
lossy_echoes() {
	local percent before

	for percent in 1 10; do
		lab lab0 loss $percent
		lab lab1 loss $percent
		before=$(lab_stat lab0 lost)
		echoes lid=2 "size=$MIB" "$@"
		assert_ge $(($(lab_stat lab0 lost) - before)) $((MIB * percent / 216 / 300))
	done
	assert_no_errors lab0-1 lab1-1
}

case_loss_on_qp1() {
	two_puppets
	lossy_echoes
}

case_loss_on_alternate_qps() {
	two_puppets
	puppet a qp_alloc qkey=5
	puppet b qp_alloc qkey=5
	lossy_echoes qp=0 qkey=5 "qpn=$(puppet_stat b qp0_qpn)"
}

case_ping_over_lossy_roce() {
	rxe_pair
	load ibmf_ping
	echo "rxe0 1 $RXE1_GID" > /sys/module/ibmf_ping/parameters/send
	netem loss 1%
	echo "rxe0 1 $RXE1_GID 1 $MIB" > /sys/module/ibmf_ping/parameters/send
	assert_ge "$(counter rxe0-1/totals rmpp_resends)" 1
}

case_1000_segments_with_faults() {
	local card fault

	two_puppets
	for card in lab0 lab1; do
		for fault in loss duplicate reorder; do lab $card $fault 5; done
	done
	echoes lid=2 size=$((1000 * 216))
	assert_no_errors lab0-1 lab1-1
	assert_puppet b received 1 ok 1
}

# half_way: a's 1,000 segments have begun to arrive, and the rest are held.
half_way() {
	lab lab0 only 0x32
	lab lab0 duplicate 5
	lab lab0 hold_packets
	puppet a request lid=2 size=$((1000 * 216))
	wait_for half_has_arrived
}

half_has_arrived() {
	lab lab0 release_packets 100
	[[ $(< /sys/kernel/debug/ibmf/lab1-1/transactions) =~ len=[0-9]{6} ]]
}

case_receiver_unregisters_half_way() {
	two_puppets
	half_way
	puppet b unregister
	wait_puppet a ECONNRESET 1 rmpp_status 127
	assert_puppet b received 0
	wait_idle lab1-1
	assert_counter lab1-1/totals recv_bufs_alloced 0
	assert_counter lab1-1/totals rmpp_errors 1
}

case_sender_unregisters_half_way() {
	two_puppets
	half_way
	puppet a unregister
	assert_puppet a ECANCELED 1 rmpp_status 127
	lab lab0 heal
	wait_idle lab1-1
	assert_puppet b received 0
	assert_counter lab1-1/totals recv_bufs_alloced 0
	assert_counter lab1-1/totals rmpp_errors 1
}

case_devices_go_half_way() {
	two_puppets
	half_way
	lab lab1 unplug
	lab lab0 unplug
	wait_puppet a ENODEV 1 rmpp_status 0
	assert_puppet b received 0
}

# Those that depend on ib_mad run on every stock kernel, and those that free the most on debug.
only_on '6.1 6.12 newest' sizes_asking_linux sizes_answering_linux loss_on_qp1
only_on '6.12 debug' 1000_segments_with_faults receiver_unregisters_half_way \
	devices_go_half_way bare_segments
only_on 6.12 16_mib_with_linux 64_mib_is_the_limit other_classes_with_linux \
	omni_path_with_linux roce_with_linux rmpp_reply_to_plain_request one_way \
	many_at_once_both_ways two_roce_peers_with_one_tid loss_on_alternate_qps \
	ping_over_lossy_roce sender_unregisters_half_way bare_segments_over_ipv4
