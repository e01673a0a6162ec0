# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What the scenarios of ibmf_umad share.

. "$SRC/tests/labhca/labhca.sh"

POOLS=/sys/kernel/ibmf_umad

# umad_pair [PARAMETER..]
# shellcheck disable=SC2120
umad_pair() {
	load ibmf_umad "$@"
	lab_pair lab0 lab1
}

# assert_files DIRECTORY NAME VALUE [NAME VALUE..]: waits for each, since counting can lag a little.
assert_files() {
	local dir=$1

	shift
	while (($#)); do
		wait_for -t 10 file_is "$dir/$1" "$2" || assert_eq "$(< "$dir/$1")" "$2" "$dir/$1"
		shift 2
	done
}

assert_pools_empty() {
	assert_files "$POOLS" filt_inuse 0 data_inuse 0 send_inuse 0 dc_inuse 0 smi 0 gsi 0
}
