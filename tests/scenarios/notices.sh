# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The example client in Documentation/examples/notices, against OpenSM on a simulated fabric.

. "$SRC/tests/labhca/labhca.sh"
. "$SRC/tests/labhca/fabric.sh"
. "$SRC/tests/tools/fakenodes.sh"

kernels='6.12 debug'
# shellcheck disable=SC2034
timeout=300 FABRIC_UMAD=ibmf_umad

# assert_notices PORT SUBSCRIPTIONS IN_SERVICE OUT_OF_SERVICE REJECTED
assert_notices() {
	local place=$1/notices name

	for name in subscriptions in_service out_of_service rejected; do
		shift
		wait_counter "$place" $name "$1"
	done
}

# The number of subscriptions that the SA holds.
records() {
	saquery -C sim0 -t 60000 --smkey 1 InformInfoRecord > records
	grep -c 'InformInfoRecord dump' records || :
}

records_are() { [[ $(records) == "$1" ]]; }

# report SLID ATTRIBUTE TRAP: makes a Report arrive at sim1, about the GID fe80::1.
report() {
	local mad

	printf -v mad '01030206%08x%016x%04x%076x83000004%04x%020xfe80%028x' 0 1 "$2" 0 "$3" 0 1
	lab sim1 inject "mad=$mad" "slid=$1" "dlid=$(fabric_lid sim1)"
}

assert_nothing_left() {
	local port

	for port; do
		assert_fails test -e "$IBMF/$port/notices"
		assert_fails client "$port" ibmf_notices 2> /dev/null
		assert_counter "$port/owners/ibmf_notices" msgs_alloced 0
		assert_counter "$port/owners/ibmf_notices" ud_dests_alloced 0
	done
}

case_counts_what_the_sm_reports() {
	local guid port sm_lid

	fabric_up 4 host2
	sm_lid=$(fabric_lid sim0)
	guid=$(saquery -C sim0 -t 60000 NodeRecord |
		awk -F '[.]+' '/port_guid/ { guid = $2 } /host4$/ { print guid }')
	load ibmf_notices
	assert_notices sim0-1 2 0 0 0
	assert_notices sim1-1 2 0 0 0
	assert_eq "$(records)" 4 records

	sim 'Unlink "host4"' > /dev/null
	assert_notices sim1-1 2 0 1 0
	assert_eq "$(tr -d : < "$IBMF/sim1-1/notices/last_gid")" "fe80000000000000${guid#0x}"
	sim 'ReLink "host4"' > /dev/null
	for port in sim0-1 sim1-1; do
		assert_notices $port 2 1 1 0
		# Two Sets and two ReportResps.
		wait_counter $port/owners/ibmf_notices msgs_sent 4
	done
	# OpenSM's only SA requests are its Reports, and each has had its answer.
	wait_counter sim0-1/subnet sa_mads_outstanding 0
	assert_counter sim0-1/owners/opensm timeouts 0

	# A stranger, another attribute and another trap. Then a sound one.
	report $((sm_lid + 100)) 2 64
	report "$sm_lid" 3 64
	report "$sm_lid" 2 66
	assert_notices sim1-1 2 1 1 3
	assert_counter sim1-1/owners/ibmf_notices msgs_sent 4
	report "$sm_lid" 2 64
	assert_notices sim1-1 2 2 1 3
	assert_eq "$(< "$IBMF/sim1-1/notices/last_gid")" fe80:0000:0000:0000:0000:0000:0000:0001

	unload ibmf_notices
	assert_eq "$(records)" 0 records
	assert_nothing_left sim0-1 sim1-1
	fabric_down
}

case_follows_ports_and_the_sm() {
	local before

	load ibmf_notices
	fabric_up 4 host2
	wait_for records_are 4

	# ibsim's ports do not offer re-registration, so the new OpenSM asks for none.
	fabric_crash_sm sim0
	fabric_sm sim0
	assert_eq "$(records)" 0 records
	before=$(counter sim1-1/notices subscriptions)
	lab sim1 reregister
	assert_notices sim1-1 $((before + 2)) 0 0 0
	assert_eq "$(records)" 2 records
	sim 'Unlink "host4"' > /dev/null
	assert_notices sim1-1 $((before + 2)) 0 1 0
	assert_counter sim0-1/notices out_of_service 0

	# One port goes while it is subscribed, and the other cannot reach the SA to take its leave.
	fabric_crash_sm sim0
	lab sim0 loss 100
	kill "$(< "$FABRIC/sim1.pid")"
	wait_for test ! -e "$IBMF/sim1-1"
	unload ibmf_notices
	assert_counter sim0-1/owners/ibmf_notices timeouts 1
	assert_nothing_left sim0-1
	fabric_down
}

# Each new SM gets both Sets, and the old one none, however soon they are sent after the move.
case_subscribes_with_each_new_sm() {
	local lid

	fake_wire
	fake 128 {129..136}
	load ibmf_notices
	for lid in {129..136}; do
		wait_counter lab0-1/notices subscriptions $((2 * (lid - 128)))
		lab lab0 sm_lid "$lid"
	done
	wait_counter lab0-1/notices subscriptions 18
	for lid in {128..136}; do
		assert_eq "$(heard "sa lid=$lid method=0x0?2 ")" 2 "Sets to $lid"
	done

	lab lab0 pkey 3 0x8003
	lab lab0 down
	lab lab0 up
	wait_counter lab0-1/notices subscriptions 20
	lab lab0 lid 3
	wait_counter lab0-1/notices subscriptions 22

	# The port cannot be asked at the time of the event, and no other event follows.
	lab lab0 fail query_port 1000
	lab lab0 sm_lid 128
	nap 0.5
	lab lab0 fail query_port 0
	wait_counter lab0-1/notices subscriptions 24
}

only_on 6.12 counts_what_the_sm_reports subscribes_with_each_new_sm
