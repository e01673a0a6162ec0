# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# One peer, client or process takes all that it can, and the others are still served.

kernels='6.12 debug'
clock=icount

. "$SRC/tests/labhca/labhca.sh"
. "$SRC/tests/modules/puppet/puppet.sh"
. "$SRC/tests/tools/peers.sh"
. "$SRC/tests/tools/segments.sh"

A=lab0-1/owners/a

# begin_transfer LID TID SEGMENTS: so many of a message that never ends.
begin_transfer() {
	local number

	for ((number = 1; number <= $3; number++)); do
		segment 02 "$2" $DATA $((number == 1 ? FIRST : 0)) 0 $number 0
		lab lab0 inject "mad=$MAD" "slid=$1"
	done
}

# serve PARAMETER..: a answers on lab0, and b is a peer that behaves.
serve() {
	load ibmf "$@"
	load ibmf_ping
	lab_pair lab0 lab1
	puppet a register dev=lab0 methods=$SET_METHOD
	puppet b register dev=lab1
}

case_many_peers_fill_every_place() {
	local lid

	serve max_transfers=4
	for lid in {10..15}; do
		begin_transfer "$lid" 1 1
	done
	puppet b request lid=1 method=2 size=1000 wait=1
	puppet a request lid=2 size=1000 wait=1
	assert_eq "$(grep -o ' lid=1[0-9]' /sys/kernel/debug/ibmf/lab0-1/transactions | xargs)" \
		'lid=13 lid=14 lid=15'
}

# The client's share is 16 KiB, and 20 segments of unknown length take 8.
case_a_peer_fills_the_reassembly_memory() {
	serve reassembly_kb=32
	begin_transfer 9 1 20
	begin_transfer 9 2 20
	puppet b request lid=1 method=2 size=3000 wait=1
	assert_counter "$A" rmpp_errors 1
	begin_transfer 9 3 20
	puppet a request lid=2 size=3000 wait=1
	assert_counter "$A" rmpp_errors 2
}

# flood_and_ask HELD: LID 2 floods a stalled server, which keeps so many. Then LID 9 asks.
flood_and_ask() {
	puppet a set stall=1 silent=1
	puppet b send lid=1 method=2 wait=1
	wait_puppet a in_callback 1
	puppet b send lid=1 method=2 count=200 size=0 wait=1
	wait_counter "$A" pkts_received 201
	assert_counter "$A" recvs_active $((1 + $1))
	for _ in {1..5}; do
		lab lab0 inject "mad=01320102$(printf %066d 0)001405" slid=9
	done
	wait_counter "$A" pkts_received 206
	puppet a set stall=0
	wait_idle lab0-1
	assert_eq "$(puppet_log a recv | grep -c ' lid=9 ')" 5 "the quiet peer's requests"

	# The share has come back.
	puppet b send lid=1 method=2 wait=1
	wait_puppet a received $((1 + $1 + 5 + 1))
}

# The first 64 places are nobody's, and a peer gets half of the rest.
case_a_flooding_peer_leaves_room_in_the_queue() {
	lab_pair lab0 lab1
	puppet a register dev=lab0 methods=$SET_METHOD recv_queue=160
	puppet b register dev=lab1
	flood_and_ask $((64 + 48))
	assert_counter "$A" recv_dropped $((200 - 64 - 48))
}

# Eight places are nobody's, and the peer gets half of the other eight.
case_transfers_that_end_together_leave_room_in_the_queue() {
	local tid

	lab_pair lab0 lab1
	puppet a register dev=lab0 methods=$SET_METHOD recv_queue=16
	puppet b register dev=lab1
	puppet a set stall=1 silent=1
	puppet b send lid=1 method=2 wait=1
	wait_puppet a in_callback 1
	for tid in {1..20}; do
		begin_transfer 9 "$tid" 1
	done
	for tid in {1..20}; do
		segment 02 "$tid" $DATA $LAST 0 2 100
		lab lab0 inject "mad=$MAD" slid=9
	done
	puppet b send lid=1 method=2 wait=1
	wait_counter "$A" pkts_received 42
	assert_counter "$A" recv_dropped $((20 - 12))
	puppet a set stall=0
	wait_puppet a received $((1 + 12 + 1))
}

# The client's share is 160.
case_a_flooding_peer_leaves_receive_wqes() {
	serve recv_wqes=320
	flood_and_ask $((64 + 48))
	assert_counter lab0-1 rwqe_allocs_failed $((200 - 64 - 48))
}

case_a_client_that_holds_its_lock_holds_up_nobody_else() {
	local hog

	serve max_qps=16
	puppet other register dev=lab0
	lab lab1 hold_packets
	puppet a request lid=2 timeout=100000
	wait_for lab_is lab1 held_packets 1
	puppet a hog &
	hog=$!
	wait_for grep -q puppet_hog /proc/$hog/stack
	lab lab1 release_packets
	puppet b request lid=1 method=2 count=10 timeout=100000

	puppet other request lid=2 size=1000 wait=1
	assert_counter "$A" pkts_received 0
	kill $hog
	wait_puppet b ok 10 bad 0
	wait_puppet a ok 11
	wait_idle lab0-1
}

holds_ack_and_reply() { (($(lab_stat lab1 held_packets) >= 2)); }

case_a_plain_reply_right_behind_the_last_ack_is_heard() {
	local hog

	load ib_umad
	lab_pair lab0 lab1
	puppet a register dev=lab0
	peer_start echo madpeer respond -d lab1 --plain --reply-size 216
	lab lab1 hold_packets
	puppet a request lid=2 "flags=$SEND_RMPP" check=0 timeout=100000
	wait_for holds_ack_and_reply
	puppet a hog &
	hog=$!
	wait_for grep -q puppet_hog /proc/$hog/stack
	lab lab1 release_packets
	nap 1
	kill $hog
	wait_puppet a ok 1
	wait_idle lab0-1
}

# Q_Key 7 needs an automatic QP. Nobody answers, which keeps the requests on it.
case_an_automatic_qp_grows_with_use_and_goes_when_idle() {
	local ask=(a request lid=9 qkey=7 timeout=600000)

	serve max_qps=16
	puppet "${ask[@]}" count=3
	assert_counter lab0-1 recv_wqes_alloced 15
	puppet "${ask[@]}"
	assert_counter lab0-1 recv_wqes_alloced $((15 + 512))
	nap 100
	assert_counter "$A" alt_qps_alloced 2
	puppet a cancel
	nap 100
	assert_counter "$A" alt_qps_alloced 0
	puppet "${ask[@]}"
	assert_counter lab0-1 recv_wqes_alloced 15
}

case_many_agents_of_one_process_share_its_wqes() {
	serve send_wqes=256
	load ibmf_umad
	# shellcheck disable=SC2016
	peer_start hoarder perl -e '
		my $sent = 0;
		open(my $file, "+<", "/dev/infiniband/umad0") or die $!;
		for my $id (0 .. 15) {
			ioctl($file, 0xc01c1b01, my $agent = pack("x20 C x7", 1)) or die $!;
			$sent++ while syswrite $file, pack("L x4 L x8 N x4 n x26 H16 Q> x240",
				$id, 600000, 1, 9, "01320101", $sent);
		}
		syswrite STDOUT, "ready $sent\n";
		sleep'
	assert_eq "$(< /tmp/peer-hoarder)" "ready $(((256 - 256 / 8) / 2))"
	madpeer request -d lab0 --lid 2 --count 32 --depth 32
}

# agents COUNT: a process in $CGROUP whose agents each send a request over IPv4.
agents() {
	# shellcheck disable=SC2016
	exec perl -e '
		my ($count, $directory, $gid_index, $address, @files) = @ARGV;
		open(my $cgroup, ">", "$directory/cgroup.procs") or die $!;
		syswrite $cgroup, $$ or die $!;
		my $gid = pack("x10 n C4", 0xffff, split /[.]/, $address);
		for my $id (map { $_ % 32 } 0 .. $count - 1) {
			open($files[@files], "+<", "/dev/infiniband/umad0") or die $! if !$id;
			ioctl($files[-1], 0xc01c1b01, my $agent = pack("x20 C x5 C x", 1, 1)) or die $!;
			syswrite $files[-1], pack("L x4 L x8 N x8 C C C x a16 x4 H80 x216",
				$id, 10000, 1, 1, $gid_index, 64, $gid, "01320101" . "0" x 66 . "001405") or die $!;
		}
		syswrite STDOUT, "ready\n";
		sleep' "$1" "$CGROUP" "$GID_INDEX" "$RXE1_IP"
}

# roce_and_cgroup NAME: sets what "agents" needs.
roce_and_cgroup() {
	load ibmf_umad
	load ibmf_ping
	rxe_pair
	GID_INDEX=$(gid_index rxe0 "$RXE0_IP") CGROUP=cgroup/$1
	mkdir cgroup
	mount -t cgroup2 none cgroup
	trap 'umount -l cgroup' EXIT
	echo +memory > cgroup/cgroup.subtree_control
	mkdir -p "$CGROUP"
}

case_idle_agents_over_ipv4_are_small_and_charged() {
	local before charged

	roce_and_cgroup job
	peer_start first agents 1
	before=$(kernel_kb)
	peer_start second agents 320
	wait_counter rxe0-1/totals msgs_received 321
	assert_counter rxe0-1/totals alt_qps_alloced 321
	assert_le $((($(kernel_kb) - before) / 320)) 64 'KiB for each agent'
	charged=$(awk '$1 == "slab" { print $2 }' "$CGROUP/memory.stat")
	assert_ge $((charged / 320)) $((22 * 512)) "bytes in the cgroup for each agent's buffers"
}

# The rig takes any stack trace for a fault. So the kernel's log is kept from it while COMMAND runs,
# and is then passed on without the start of the first report of a cgroup's lack of memory.
assert_killed_by_cgroup() {
	local status=0 line

	dmesg -C
	dmesg -n 1
	("$@") || status=$?
	dmesg -n 7
	dmesg -t > kernel.log
	while read -r line; do
		echo "$line" > /dev/kmsg
	done < <(awk '/invoked oom-killer/ && !reports++ { expected = 1 }
		expected && /^Call Trace:/ { expected = 0; next } 1' kernel.log)
	assert_eq $status $((128 + 9)) 'the exit status'
	assert_eq "$(grep -o 'constraint=[A-Z_]*' kernel.log)" constraint=CONSTRAINT_MEMCG
}

case_too_many_agents_cost_their_cgroup_and_not_the_host() {
	local most=$(((2 << 20) / (22 * 512)))

	roce_and_cgroup small
	echo 2M > "$CGROUP/memory.max"
	assert_killed_by_cgroup agents 1000
	assert_ge "$(counter rxe0-1/totals msgs_sent)" 20 'agents before the end'
	assert_le "$(counter rxe0-1/totals msgs_sent)" $most 'agents before the end'
	wait_empty rxe0-1
	puppet a register dev=rxe0
	puppet a request gid="$RXE1_IP" gid_index="$GID_INDEX" wait=1
}

only_on 6.12 idle_agents_over_ipv4_are_small_and_charged a_flooding_peer_leaves_receive_wqes \
	too_many_agents_cost_their_cgroup_and_not_the_host a_flooding_peer_leaves_room_in_the_queue \
	transfers_that_end_together_leave_room_in_the_queue
