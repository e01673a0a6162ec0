# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# ibmfctl sweep against ibqueryerrors on a simulated fabric, healthy and with dead hosts:
#
#	make bench T=sweep
#
# Times are on the guest's instruction clock, and include ibsim's and OpenSM's share.

. "$SRC/tests/labhca/fabric.sh"

HOSTS=648
PORTS=2592
DEAD=(host7 host100 host233 host400 host555 host648)
# ibqueryerrors' own patience: three tries of a second each.
BUDGET_US=3000000

# measure VARIABLE COMMAND..: in microseconds. The output goes to ./out.
measure() {
	local start=${EPOCHREALTIME/./}

	"${@:2}" > out 2> err || :
	printf -v "$1" %d $((${EPOCHREALTIME/./} - start))
}

# While the guest waits for a file from the host, its clock jumps ahead.
best_of_three() {
	local first second third

	measure first "${@:2}"
	measure second "${@:2}"
	measure third "${@:2}"
	printf -v "$1" %d "$(printf '%d\n' "$first" "$second" "$third" | sort -n | head -n 1)"
}

# row NAME OURS THEIRS
row() {
	awk -v name="$1" -v ours="$2" -v theirs="$3" \
		'BEGIN { printf "%-46s %8.3f s %8.3f s %7.3f\n", name, ours / 1e6, theirs / 1e6, ours / theirs }'
}

sweep() { ibmfctl sweep --json --timeout 1000 --retries 2; }

[[ $CLOCK == icount ]] || fail 'this needs CLOCK=icount'
load ibmf_pm
fabric_up $HOSTS
sm 'sweep off' > /dev/null

declare -i ours theirs ours_dead theirs_dead
best_of_three ours sweep
assert_eq "$(grep -c '"status":"ok".*"symbol_error".*"unicast_xmit_packets"' out)" $PORTS
best_of_three theirs ibqueryerrors --counters
assert_contains "$(< out)" "$PORTS ports checked"

for host in "${DEAD[@]}"; do
	sim "Error \"$host\" 100" > /dev/null
done
measure ours_dead sweep
assert_eq "$(jq -r 'select(.status != "ok").node' out | sort -V | xargs)" "${DEAD[*]}"
measure theirs_dead ibqueryerrors --counters
fabric_down

printf '%-46s %10s %10s %7s\n' "$PORTS ports" ibmfctl reference ratio
row 'healthy, against ibqueryerrors --counters' $ours $theirs
row "${#DEAD[@]} dead, against ibqueryerrors --counters" $ours_dead $theirs_dead
row 'what the dead add, against one set of tries' $((ours_dead - ours)) $BUDGET_US
