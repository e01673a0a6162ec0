# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the scenarios of the subnet's events. An ear is one of fabric_client's handles with traps.

. "$SRC/tests/tools/fakenodes.sh"

# Sets HEARD to the ear's events that match $ONLY, with commas between.
has_heard() {
	local line

	call heard "$1"
	HEARD=
	while read -r line; do
		[[ ! $line || ! $line =~ ${ONLY:-.} ]] || HEARD+=${HEARD:+, }$line
	done <<< "$OUT"
	# shellcheck disable=SC2053
	[[ $HEARD == $2 ]]
}

# hears EAR PATTERN: waits until the ear's events, from the first on, are those.
hears() { wait_for -t "${WITHIN:-30}" has_heard "$@" || fail "ear $1 heard '$HEARD', not '$2'"; }

# wait_sa PORT COUNTER VALUE [COUNTER VALUE..]
wait_sa() {
	local place=$1/sa

	shift
	while (($#)); do
		wait_counter "$place" "$1" "$2"
		shift 2
	done
}

# has_printed FILE REGEX: for wait_for.
has_printed() { [[ -e $1 && $(< "$1") =~ $2 ]]; }

# wait_printed FILE REGEX
wait_printed() { wait_for -t "${WITHIN:-30}" has_printed "$@" || assert_match "$(< "$1")" "$2"; }
