# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Every harness in tests/fuzz, briefly and from a fixed seed. "make fuzz" runs them for longer.

# shellcheck disable=SC2034
timeout=600

case_harnesses_find_nothing() {
	local sources=("$SRC"/tests/fuzz/*/*.c) report

	report=$(T='' "$SRC/scripts/rig.sh" fuzz -seed=1 -runs=30000 -len_control=0 -max_len=512)
	echo "$report"
	assert_eq "$(grep -c '#30000.DONE' <<< "$report")" ${#sources[@]} 'harnesses that ran'
}
