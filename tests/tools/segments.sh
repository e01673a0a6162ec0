# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
#
# RMPP packets by hand, in the echo protocol's class. A full segment's PayloadLength is 220.

DATA=1 ACK=2 STOP=3 ABORT=4
FIRST=2 LAST=4

# segment METHOD_HEX TID TYPE FLAGS STATUS NUMBER PAYLOAD_OR_WINDOW [VERSION]: sets MAD, in hex.
segment() {
	printf -v MAD '013201%s00000000%016x0010000000000000%02x%02x%02x%02x%08x%08x00001405' \
		"$1" "$2" "${8:-1}" "$3" $((0xf9 | $4)) "$5" "$6" "$7"
}

# describe HEX: prints the fields that RMPP reads, and sets DESCRIPTION to the same.
describe() {
	printf -v DESCRIPTION 'method=%s type=%d status=%d seg=%d payload=%d' "${1:6:2}" \
		"0x${1:50:2}" "0x${1:54:2}" "0x${1:56:8}" "0x${1:64:8}"
	echo "$DESCRIPTION"
}
