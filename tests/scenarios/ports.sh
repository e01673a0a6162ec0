# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Ports of every kind, as they come, change their names and go.

. "$SRC/tests/labhca/labhca.sh"
. "$SRC/tests/modules/puppet/puppet.sh"

DEBUG=/sys/kernel/debug/ibmf

ports() { (cd "$IBMF" && echo *); }

case_present_and_future_ports() {
	lab_pair lab0 lab1 ports=2 type=ib,nomad
	load ibmf_ping
	rxe_pair
	assert_eq "$(ports)" 'lab0-1 lab1-1 rxe0-1 rxe1-1'
	assert_eq "$(< "$IBMF/rxe1-1/ibdev") $(< "$IBMF/rxe1-1/port")" 'rxe1 1'
	assert_counter lab1-1 clients_registered 1
	assert_counter rxe1-1 clients_registered 1
	puppet_refused EPROTONOSUPPORT a register dev=rxe0 class=0x81
	puppet_refused ENODEV a register dev=lab0 port=2
}

case_many_ports_some_without_qp0() {
	local count=72 found

	[[ ! $SLOW ]] || count=4
	load ibmf_ping
	lab_pair lab0 lab1 ports=$count type=ib,noqp0
	found=("$IBMF"/*/clients/1)
	assert_eq ${#found[@]} $((2 * count))
	puppet_refused EPROTONOSUPPORT sm register dev=lab0 port=$count class=1
	assert_counter "lab0-$count" client_regs_failed 1
	puppet sm register dev=lab0 port=$((count - 1)) class=1
	puppet a register dev=lab0 port=$count
	puppet a request lid=2 wait=1
	assert_counter "lab1-$count/totals" msgs_received 1
}

case_a_port_with_only_qp0() {
	load ibmf_ping
	lab_pair lab0 lab1 type=qp0
	puppet_refused EPROTONOSUPPORT a register dev=lab0
	puppet sm register dev=lab0 class=0x81
	puppet sm request route=0,1 attr=0x11 wait=1
}

case_switch() {
	load ibmf_ping
	lab_pair lab0 lab1 switch
	assert_eq "$(ports)" 'lab0-0 lab1-0'
	puppet a register dev=lab0 port=0
	puppet a request lid=2 wait=1
	wait_counter lab1-0/totals msgs_sent 1
}

case_omni_path() {
	load ibmf_ping
	lab_pair lab0 lab1 type=opa
	lab lab0 only 0x32
	puppet a register dev=lab0
	puppet a request lid=2 base_version=0x80 len=2048 wait=1
	assert_lab lab0 sent 1 last_len 2048
	puppet a request lid=2 base_version=0x80 len=700 wait=1
	assert_lab lab0 sent 2 last_len 700
	assert_puppet a ok 2 bad 0 last_len 700
	puppet a request lid=2 len=100 wait=1
	assert_lab lab0 sent 3 last_len 256

	lab lab1 inject mad="80320101$(printf '%066d' 0)001405" len=39
	lab lab1 inject mad="80320101$(printf '%066d' 0)001405" len=40
	wait_counter lab1-1/totals msgs_received 4

	puppet a request lid=2 base_version=0x80 len=100 sl=31 wait=1
	assert_lab lab1 last_sl 31
	puppet_refused EINVAL a request lid=2 sl=32

	# Nobody there takes this class, and ib_mad's answer is shorter than the class's header.
	puppet a request lid=2 base_version=0x80 class=3 len=100 check=0 timeout=5000 wait=1
	assert_puppet a last_len 56
	assert_match "$(puppet_stat a last)" '^80030181000c.{36}0{64}'

	# Its directed routes have a layout of their own.
	puppet sm register dev=lab0 class=0x81 version=0x80
	puppet sma register dev=lab1 class=0x81 version=0x80 methods=$SET_METHOD
	puppet sm request route=0,1 base_version=0x80 len=300 method=2 attr=0x20 wait=1
	assert_puppet sma received 1
}

case_rename() {
	load ibmf_ping
	lab_pair lab0 lab1
	puppet a register dev=lab0
	puppet a request lid=2 wait=1
	rdma dev set lab0 name east
	assert_eq "$(ports)" 'east-1 lab1-1'
	assert_eq "$(< "$IBMF/east-1/ibdev")" east
	assert_eq "$(cd $DEBUG && echo *)" 'east-1 kstat lab1-1'
	puppet a request lid=2 wait=1
	assert_contains "$(< $DEBUG/kstat)" $'ibmf:2:east-1:msgs_sent\t2\n'
	puppet_refused ENODEV b register dev=lab0
}

case_network_namespace() {
	local inode

	load ibmf_ping
	lab_pair lab0 lab1
	netns_mode exclusive
	trap 'ip netns del far; netns_mode shared' EXIT
	ip netns add far
	rdma dev set lab1 netns far
	inode=$(stat -c %i /run/netns/far)
	assert_eq "$(ports)" lab0-1
	assert_eq "$(ip netns exec far ls "$IBMF")" lab1-1
	assert_eq "$(cd $DEBUG && echo *)" "kstat lab0-1 lab1-1@$inode"
	puppet_refused ENODEV a register dev=lab1
	puppet a register dev=lab0
	puppet a request lid=2 wait=1
}

case_removal_waits_for_no_client() {
	load ibmf_ping
	lab_pair lab0 lab1
	puppet a register dev=lab0 methods=$SET_METHOD window=2
	puppet b register dev=lab1
	puppet a dest lid=2
	puppet a alloc
	puppet a qp_alloc
	puppet a filter
	puppet a counters
	puppet a set stall=1 keep=1
	puppet b send lid=1 method=2 count=2
	wait_counter lab0-1/owners/a recvs_active 2
	wait_puppet a in_callback 1
	puppet a request lid=9 count=4
	puppet a request lid=9 wait=1 &
	wait_counter lab0-1/owners/a sends_active 5

	# The card warns if an address handle or a QP is left.
	lab lab0 unplug
	assert_eq "$(ports)" lab1-1
	wait_puppet a completed 1 ENODEV 1 in_callback 1
	puppet a set stall=0
	wait_for grep -q 'event removed' "$PUPPET/a/log"
	assert_puppet a completed 5 ENODEV 5 received 1
	assert_eq "$(puppet_log a '[der]' | tail -n 1)" 'event removed'

	puppet_refused ENODEV a request lid=2
	puppet_refused ENODEV a qp_alloc slot=1
	puppet_refused ENODEV a qp_modify qkey=5
	puppet_refused ENODEV a filter slot=1
	puppet a free
	puppet_refused ENODEV a counters
	puppet a unregister
	puppet_refused ENODEV a register

	lab lab0 plug
	puppet b request lid=1 wait=1
	assert_counter lab0-1/totals msgs_received 1
}

case_removal_of_soft_roce() {
	load ibmf_ping
	rxe_pair
	puppet a register dev=rxe0
	puppet a request gid="$RXE1_GID" wait=1
	puppet a request gid="$RXE1_GID" qpn=99 count=40
	rdma link delete rxe0
	wait_puppet a completed 41 ENODEV 40
	assert_eq "$(ports)" rxe1-1
}

only_on 'debug 6.12 newest' a_port_with_only_qp0
only_on '6.1 6.12 newest' present_and_future_ports many_ports_some_without_qp0
