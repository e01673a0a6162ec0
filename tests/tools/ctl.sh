# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
#
# Running ibmfctl and reading its output, in a guest or in the unit tests.

# ctl STATUS ARGUMENT..: ibmfctl must exit so. It writes ./out and ./err, and $OUT and $ERR.
ctl() {
	local status=0

	ibmfctl "${@:2}" > out 2> err || status=$?
	read -rd '' OUT < out || :
	read -rd '' ERR < err || :
	assert_eq "$status" "$1" "ibmfctl ${*:2} said '$ERR', and its status"
}

# assert_json FILTER EXPECTED: FILTER is given the last command's lines as an array.
assert_json() { assert_eq "$(jq -cs "$1" out)" "$2" "$1"; }

# assert_rows ROW..: the whole table of the last sweep, with its blanks squeezed.
assert_rows() { assert_eq "$(sed '$d' out | tr -s ' ')" "$(printf '%s\n' "$@")"; }
