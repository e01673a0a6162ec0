# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# ibmf_umad shows programs what ib_umad does, but for the differences in Documentation/umad.rst.

. "$SRC/tests/labhca/labhca.sh"

# An ib_umad that lacks the stable kernels' fix sends a cut class header, with a negative length.
[[ -z ${BORROWED-} ]] || export WALK_WHOLE_HEADERS=1

# same_on_both FUNCTION: runs it on each module, and leaves what it prints in the file ibmf_umad.
same_on_both() {
	local module

	for module in ib_umad ibmf_umad; do
		load "$module"
		"$1" > "$module" || fail "$1 failed on $module after: $(tail -n 12 "$module")"
		unload "$module"
	done
	diff -U 4 ib_umad ibmf_umad
}

# assert_saw LINE..
assert_saw() {
	local line seen

	seen=$'\n'$(< ibmf_umad)$'\n'
	for line; do
		[[ $seen == *$'\n'"$line"$'\n'* ]] || fail "the walk never printed '$line'"
	done
}

netlink_index() {
	local line

	line=$(rdma dev show "$1")
	export WALK_DEVICE=${line%%:*}
}

# list_nodes PATTERN..
list_nodes() {
	(
		cd /sys/class/infiniband_mad &&
			stat -c '%N' "$@" && stat -c '%n %a' abi_version umad0/* &&
			grep -H '' abi_version umad*/{ibdev,port,dev,uevent} &&
			cd /dev/infiniband && stat -c '%n %F %a %t:%T' "$@"
	)
}

# The ports keep one partition at different indices.
lab_for_walking() {
	lab_pair lab0 lab1 && lab lab1 gid 1 fe80::2 &&
		lab lab0 pkey 3 0x8123 && lab lab1 pkey 5 0x8123
}

walk_infiniband() {
	netlink_index lab0
	list_nodes umad{0,1} issm{0,1} &&
		umadwalk register,exchange,smp,rmpp,issm,netns,netlink 0 2 1 1 &&
		umadwalk32 register,exchange 0 2 1 1 &&
		WALK_REMOVE="echo lab0 unplug > $LABHCA/control" umadwalk removal 0 2 1 1 &&
		unload labhca && lab_for_walking && umadwalk smp 0 2 1 1
}

case_infiniband() {
	lab_for_walking
	same_on_both walk_infiniband
	assert_saw 'v2, Get again: EINVAL' 'the same TID again: EINVAL' 'read 999 bytes: ENOSPC' \
		'no notice: EAGAIN' 'open: IsSM 1' \
		'a second, not waiting: EAGAIN' 'read: EIO' 'gone: poll 0x8' \
		'look up umad of port 1: device 231:0 ABI 5 name umad0'
}

walk_roce() {
	local peers=(0 "$RXE1_GID" 1 "$RXE0_GID")

	netlink_index rxe0
	list_nodes umad{0,1} &&
		umadwalk register,exchange,rmpp,netns,netlink "${peers[@]}" &&
		umadwalk32 register "${peers[@]}" &&
		WALK_REMOVE='rdma link delete rxe0' umadwalk removal "${peers[@]}" &&
		rdma link delete rxe1 && rdma link add rxe0 type rxe netdev veth0 &&
		rdma link add rxe1 type rxe netdev veth1 &&
		wait_for gid_index rxe0 "$RXE0_IP" > /dev/null &&
		wait_for gid_index rxe1 "$RXE1_IP" > /dev/null
}

case_roce() {
	rxe_pair
	same_on_both walk_roce
	assert_saw 'v2, no class on QP0: EPROTONOSUPPORT' 'read 999 bytes: ENOSPC' 'read: EIO' \
		'no notice: EAGAIN'
}

walk_omni_path() { umadwalk jumbo 0 2 1 1; }

case_omni_path() {
	lab_pair lab0 lab1 type=opa
	same_on_both walk_omni_path
	assert_saw 'read 2047 bytes: EINVAL' 'read 2048 bytes: ENOSPC'
}

walk_namespaces() { umadwalk netns 0 2 1 1; }

case_exclusive_namespaces() {
	lab_pair lab0 lab1
	trap 'netns_mode shared' EXIT
	netns_mode exclusive
	same_on_both walk_namespaces
	assert_saw {umad,issm}' from another namespace: EPERM' 'issm from this one: 0'
}

walk_many_ports() {
	list_nodes umad{0..143} issm{0..143..2} && umadwalk qps 142 0 0 0 && umadwalk qps 143 0 0 0
}

case_many_ports() {
	lab_load
	lab big add ports=144 type=ib,noqp0
	lab big plug
	same_on_both walk_many_ports
	assert_saw 'umad143/port:144' 'v2, QP0: 0' 'v2, QP0: EPROTONOSUPPORT'
}

case_deliberate_differences() {
	lab_pair lab0 lab1
	load ibmf_umad
	netlink_index lab0
	WALK_REMOVE="echo lab0 unplug > $LABHCA/control" umadwalk differences,wakeups 0 2 1 1 > seen
	diff -u - seen <<-EOF
		== differences
		more than 64 MiB: EMSGSIZE
		an RMPP response whose ACKs nobody would get: EOPNOTSUPP
		an SMP from QP1: EINVAL
		RMPP response time: 31
		an unanswered SMP of no hops: ETIMEDOUT
		look up issm of port 1: device 231:64 ABI 5 name issm0
		== wakeups
		an interrupted read: EINTR
		a read that gets a MAD: 0
		a blocked read: EIO
		a blocked open of issm: ENXIO
	EOF

	lab lab0 plug
	assert_eq $(($(< /sys/class/infiniband/lab0/ports/1/cap_mask) & 2)) 0 'IsSM after a removal'
}

only_on 6.12 many_ports
