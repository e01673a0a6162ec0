# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Two soft-RoCE devices, rxe0 on veth0 and rxe1 on veth1, joined back to back.

# GID index 0 is the IPv6 link-local one; gid_index finds the IPv4 one.
export RXE0_GID=fe80::ff:fe00:1 RXE1_GID=fe80::ff:fe00:2
export RXE0_IP=192.0.2.1 RXE1_IP=192.0.2.2

# Both addresses are this machine's, so their traffic would never cross the veths. These rules
# come before the local table. They outlive the case, which does no harm.
route_ipv4_over_veths() {
	[[ ! -e /run/rxe-rules ]] || return 0
	: > /run/rxe-rules
	ip -batch - <<-EOF
		rule add pref 10 iif lo from $RXE0_IP to $RXE1_IP lookup 10
		rule add pref 11 iif lo from $RXE1_IP to $RXE0_IP lookup 11
		rule add pref 100 lookup local
		rule del pref 0
	EOF
}

# gid_index DEVICE IPV4_ADDRESS: prints it.
gid_index() {
	local gid index octets

	IFS=. read -ra octets <<< "$2"
	printf -v gid '0000:0000:0000:0000:0000:ffff:%02x%02x:%02x%02x' "${octets[@]}"
	for index in {0..7}; do
		if file_is "/sys/class/infiniband/$1/ports/1/gids/$index" "$gid"; then
			echo "$index"
			return
		fi
	done
	return 1
}

rxe_pair() {
	load veth
	load rdma_rxe
	echo 0 > /proc/sys/net/ipv6/conf/default/accept_dad
	echo 1 > /proc/sys/net/ipv4/conf/all/accept_local
	route_ipv4_over_veths
	ip -batch - <<-EOF
		link add veth0 address 02:00:00:00:00:01 type veth peer veth1 address 02:00:00:00:00:02
		link set veth0 addrgenmode none
		link set veth1 addrgenmode none
		link set veth0 up
		link set veth1 up
		address add $RXE0_GID/64 dev veth0 nodad
		address add $RXE1_GID/64 dev veth1 nodad
		address add $RXE0_IP/24 dev veth0
		address add $RXE1_IP/24 dev veth1
		route add $RXE1_IP dev veth0 table 10
		route add $RXE0_IP dev veth1 table 11
	EOF
	wait_for file_is /sys/class/net/veth0/operstate up
	wait_for file_is /sys/class/net/veth1/operstate up
	rdma -b - <<-EOF
		link add rxe0 type rxe netdev veth0
		link add rxe1 type rxe netdev veth1
	EOF
	wait_for file_is /sys/class/infiniband/rxe0/ports/1/state '4: ACTIVE'
	wait_for file_is /sys/class/infiniband/rxe1/ports/1/state '4: ACTIVE'
	wait_for gid_index rxe0 "$RXE0_IP" > /dev/null
	wait_for gid_index rxe1 "$RXE1_IP" > /dev/null
}

# netem [OPTION..]: impairs both directions, as in "netem loss 1%"; with no option, neither.
netem() {
	load sch_netem
	tc -batch - <<-EOF
		qdisc replace dev veth0 root pfifo
		qdisc replace dev veth1 root pfifo
		qdisc replace dev veth0 root netem limit 100000 $*
		qdisc replace dev veth1 root netem limit 100000 $*
	EOF
}
