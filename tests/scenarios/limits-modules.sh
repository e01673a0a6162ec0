# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Past the default limits of ibmf_umad and of a sweep, in a small machine.

kernels=6.12
clock=icount
memory=256

. "$SRC/tests/tools/fakenodes.sh"
. "$SRC/tests/tools/bystanders.sh"
. "$SRC/tests/tools/umad.sh"

setup() { load ibmf_ping; }

pool() { echo "$(< "$POOLS/$1")"; }

# assert_pool NAME VALUE
assert_pool() { assert_files "$POOLS" "$@"; }

# assert_fits_memory LIMIT FILE_LIMIT
assert_fits_memory() {
	assert_pool "$1" $(($(kernel_kb MemTotal) * 1024 / 8 / 256))
	assert_pool "$2" $(($(pool "$1") * 3 / 4))
}

# hoard NAME AGENTS [COMMAND..]: a process, run through COMMAND, opens files with so many agents
# each, and keeps them once it has been refused.
hoard() {
	ulimit -n 2048
	# shellcheck disable=SC2016
	peer_start "$1" "${@:3}" perl -e '
		my ($register_agent, $agents, @files) = (0xc01c1b01, 0);
		FILE: while (open(my $file, "+<", "/dev/infiniband/umad0")) {
			push @files, $file;
			for (1 .. $ARGV[0]) {
				ioctl($file, $register_agent, my $on_qp1 = pack("x20 C x7", 1)) or last FILE;
				$agents++;
			}
		}
		syswrite STDOUT, "ready files=" . @files . " agents=$agents: $!\n";
		sleep' "$2"
}

as_user() { exec setpriv --reuid "$1" --regid "$1" --clear-groups "${@:2}"; }

as_subnet_manager() { exec "$@" 3<> /dev/infiniband/issm0; }

# assert_hoard NAME FILES COMMAND..
assert_hoard() {
	hoard "$1" 0 "${@:3}"
	assert_eq "$(< "/tmp/peer-$1")" "ready files=$2 agents=0: Too many open files in system"
}

# Of 1,024 files the reserve is 128, of which root may use 64.
case_open_files() {
	umad_pair
	chmod a+rw /dev/infiniband/umad0
	assert_hoard first 299 as_user 1000
	assert_hoard second 100 as_user 1000
	assert_hoard other_user 166 as_user 1001
	assert_hoard root 198
	assert_hoard root_again 99
	assert_pool no_resource 5
	madpeer request -d lab0 --lid 2
	assert_hoard manager 162 as_subnet_manager
	register_others
	assert_others_carry_on 2
}

case_agents() {
	umad_pair
	hoard hoarder 32
	assert_eq "$(< /tmp/peer-hoarder)" 'ready files=61 agents=1920: Too many users'
	assert_pool no_resource 1
	madpeer request -d lab0 --lid 2
	register_others
	assert_others_carry_on 2
}

# root_share POOL USED EACH: how many things of EACH buffers one more process of root's can have.
root_share() { echo $((($(pool "$1") - $(pool "$1") / 16 - $2 + $3) / (2 * $3))); }

# flood METHOD COUNT: of single MADs, which cost the most for their size, for a stopped program.
flood() {
	peer_start "reader$1" madpeer respond -d lab1 --method "$1"
	kill -STOP "${PEER_PIDS[reader$1]}"
	puppet a send lid=2 method="$1" count="$2" size=0 wait=1
}

# A queued MAD takes two buffers.
case_unread_messages() {
	local first second before

	umad_pair
	assert_fits_memory data_max max_queue
	puppet a register dev=lab0
	first=$(root_share data_max 0 2)
	second=$(root_share data_max $((2 * first)) 2)

	flood 2 $((first + 10))
	wait_counter lab1-1/totals recv_dropped 10
	before=$(kernel_kb SUnreclaim)
	flood 3 $((second + 10))
	wait_counter lab1-1/totals recv_dropped 20
	assert_pool data_inuse $((2 * (first + second)))
	assert_le $(($(kernel_kb SUnreclaim) - before)) $((2 * second / 4)) 'KiB, against the reckoning'
	assert_pool no_resource 20

	peer_start server madpeer respond -d lab1 --method 4
	madpeer request -d lab0 --lid 2 --method 4
	register_others
	assert_others_carry_on 2
}

# unread_cost MODULE: sets COST to the bytes that each MAD takes while a reader is stopped.
unread_cost() {
	local count=10000 before

	load "$1"
	flood 2 1
	before=$(kernel_kb)
	puppet a send lid=2 method=2 count=$count size=0 wait=1
	COST=$((($(kernel_kb) - before) * 1024 / count))
	echo "$1: $COST bytes for each unread MAD"
	assert_ge $COST 256 "bytes for each MAD on $1"
	kill -KILL "${PEER_PIDS[reader2]}"
	wait "${PEER_PIDS[reader2]}" || :
	unload "$1"
}

# Filling both queues takes minutes. ib_umad's holds 200,000 MADs, and ibmf_umad's at most 163,840.
# Ours includes the record of each request in the server's backlog.
case_a_stopped_reader_holds_no_more_than_on_ib_umad() {
	local ours

	lab_pair lab0 lab1
	puppet a register dev=lab0
	unread_cost ibmf_umad
	assert_counter lab1-1/totals msgs_received 10001
	assert_counter lab1-1/totals recv_dropped 0
	ours=$COST
	unread_cost ib_umad
	assert_le $((ours * 163840)) $((COST * 200000)) 'bytes in a full queue'
}

# ask_the_dead ACCEPTED: a program makes requests until one is refused, and then waits for them.
ask_the_dead() {
	madpeer request -d lab0 --lid 9 --count 70000 --depth 70000 --timeout 600000 2> "refusal$1" &
	wait_for test -s "refusal$1"
	wait_for file_is "refusal$1" "madpeer: send $1: No buffer space available" ||
		fail "expected $1 sends, and got: $(< "refusal$1")"
}

# A pending MAD takes four buffers.
case_pending_sends() {
	local first

	umad_pair
	assert_fits_memory send_max max_pending
	first=$(root_share send_max 0 4)

	ask_the_dead "$first"
	ask_the_dead "$(root_share send_max $((4 * first)) 4)"
	assert_pool no_resource 2
	madpeer request -d lab0 --lid 2 --count 100 --depth 100
	register_others
	assert_others_carry_on 2
}

# repeat COUNT LINE
repeat() { head -n "$1" <(yes "$2"); }

case_ports_in_a_sweep() {
	fake_wire
	fake 128 129,ports=32
	ctl 2 sweep --file <(repeat $(((1 << 20) + 1)) 9)
	assert_contains "$ERR" 'more than 1048576 targets'
	ctl 2 sweep --file <(repeat $(((1 << 20) / 32 + 1)) 129)
	assert_contains "$ERR" 'more than 1048576 ports'
	assert_eq "$(heard pma)" 0
	ctl 0 sweep 129
	register_others
	assert_others_carry_on 128
}

case_dead_nodes_past_the_window() {
	fake_wire
	fake 128
	ibmfctl sweep --timeout 600000 {1001..1200}:1 &
	# Four more were for the SA.
	wait_counter lab0-1/owners/ibmfctl msgs_sent $((4 + 128))
	ctl 0 sweep 128
	register_others
	assert_others_carry_on 128
	assert_counter lab0-1/owners/ibmfctl sends_active 128
}
