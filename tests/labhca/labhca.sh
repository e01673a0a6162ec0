# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The controls of the software HCA. Documentation/labhca.rst lists the commands and the keys.

LABHCA=/sys/kernel/debug/labhca

lab_load() { load labhca; }

# lab CARD[:PORT] COMMAND [ARGUMENT..]
lab() { echo "$*" > "$LABHCA/control"; }

# lab_pair CARD CARD [OPTION..]: each port of the first has LID 1, and of the second LID 2.
lab_pair() {
	lab_load && lab "$1" add "${@:3}" && lab "$2" add "${@:3}" && lab "$1" cable "$2" &&
		lab "$1" plug && lab "$2" plug
}

# lab_stat CARD[:PORT] KEY: prints it.
lab_stat() {
	local dir=$LABHCA/${1%:*} port=1 file key value

	[[ ! -e $dir/0 ]] || port=0
	[[ $1 != *:* ]] || port=${1#*:}
	for file in "$dir/$port" "$dir/card"; do
		while read -r key value; do
			if [[ $key == "$2" ]]; then
				echo "$value"
				return
			fi
		done <<< "$(< "$file")"
	done
	echo "$1 has no $2" >&2
	return 1
}

# lab_is CARD[:PORT] KEY VALUE: for wait_for.
lab_is() { [[ $(lab_stat "$1" "$2") == "$3" ]]; }

# assert_lab CARD[:PORT] KEY VALUE [KEY VALUE..]
assert_lab() {
	local target=$1

	shift
	while (($#)); do
		assert_eq "$(lab_stat "$target" "$1")" "$2" "$target $1"
		shift 2
	done
}
