# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the scenarios in which ibmf_tap watches the stock stack.

. "$SRC/tests/tools/ibmfctl.sh"

# tapped_lab [PARAMETER..]: two ports, with the stock ib_umad and the tap.
# shellcheck disable=SC2120
tapped_lab() {
	load ib_umad
	load ibmf_tap "$@"
	lab_pair lab0 lab1
}

# figures PLACE NAME VALUE [NAME VALUE..]: waits for each, since the tap's worker shows them.
figures() {
	local place=$1

	shift
	while (($#)); do
		wait_counter "$place" "$1" "$2"
		shift 2
	done
}

# wait_nothing_held PORT: every gauge of its clients is back at 0.
wait_nothing_held() {
	wait_idle "$1"
	figures "$1/totals" msgs_alloced 0 recv_bufs_alloced 0 ud_dests_alloced 0
	figures "$1/tap" pending 0
}

# at_rest PORT..: the clients hold nothing, and the tap has lost nothing.
at_rest() {
	local port

	for port; do
		wait_nothing_held "$port"
		assert_counter "$port/tap" lost 0
	done
}

# asks NAME SUMMARY OPTION..: madpeer's requests from lab0, and how they must end.
asks() { assert_contains "$(as "$1" request -d lab0 "${@:3}" || :)" "$2" "the outcome of $1"; }

# shows FILTER EXPECTED ARGUMENT..: jq's filter, over an array of ibmfctl's lines, gives this.
shows() {
	ibmfctl "${@:3}" --json > json || fail "ibmfctl ${*:3} failed"
	SHOWN=$(jq -sc "$1" json)
	[[ $SHOWN == "$2" ]]
}

assert_shows() { shows "$@" || fail "ibmfctl ${*:3}: $1 is $SHOWN, not $2, in: $(head -n 30 json)"; }

wait_shows() { wait_for -t 10 shows "$@" || assert_shows "$@"; }

# Once rxe_pair has run, and with rdma_ucm loaded.
rejected_connection() {
	assert_fails 255 rping -c -I "$RXE0_IP" -a "$RXE1_IP" -p 7175 -C 1
}
