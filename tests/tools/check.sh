# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Running ibmfctl check, and changing which modules a guest has installed.

RELEASE=$(< /proc/sys/kernel/osrelease)
RELEASE_DIR=/usr/lib/modules/$RELEASE
declare -gA TEXT FIX

# finds STATUS 'LEVEL:SUBJECT:CODE..' [ARGUMENT..]: all that is not "ok", in order. It sets TEXT and
# FIX by code, and CODES to every finding's. AS is a command to run ibmfctl under.
finds() {
	local status=0 line manual found=()
	local finding='^\{"level":"(.*)","subject":"(.*)","code":"(.*)","text":"(.*)","fix":"?([^"]*)"?\}$'

	# shellcheck disable=SC2086 # it is a command and its arguments
	${AS-} ibmfctl check --json "${@:3}" > findings 2> err || status=$?
	TEXT=() FIX=() CODES=''
	manual=$(< "$SRC/Documentation/check.rst")
	# Not jq, which would take longer to start than the check does.
	while read -r line; do
		assert_match "$line" "$finding"
		[[ ${BASH_REMATCH[1]} == ok ]] ||
			found+=("${BASH_REMATCH[1]}:${BASH_REMATCH[2]}:${BASH_REMATCH[3]}")
		TEXT[${BASH_REMATCH[3]}]=${BASH_REMATCH[4]}
		FIX[${BASH_REMATCH[3]}]=${BASH_REMATCH[5]}
		CODES+=" ${BASH_REMATCH[3]}"
		[[ $manual == *"\`\`${BASH_REMATCH[3]}\`\`"* ]] || fail "check.rst lacks the code of $line"
	done < findings
	assert_eq "$status ${found[*]}" "$1 $2" "$(< findings)$(< err)"$'\nthe status and findings'
}

# mend CODE: runs the fix that the last check gave.
mend() { eval "${FIX[$1]}"; }

# says CODE PART: of the last finding with that code.
says() { assert_contains "${TEXT[$1]}" "$2"; }

MOUNTS=() COPIES=0

# cover PATH SOURCE: until the case ends, or until uncover.
cover() {
	busybox mount --bind "$2" "$1"
	MOUNTS=("$1" "${MOUNTS[@]}")
	trap uncover EXIT
}

uncover() {
	local path

	for path in "${MOUNTS[@]}"; do
		busybox umount "$path"
	done
	MOUNTS=()
}

# install_as MODULE FILE: modprobe and modinfo then find FILE in the place of one of ours.
install_as() {
	local dir=/tmp/extra$((++COPIES))

	busybox cp -a "$RELEASE_DIR/extra" "$dir"
	busybox ln -sf "$PWD/$2" "$dir/$1.ko"
	cover "$RELEASE_DIR/extra" "$dir"
}

# install_edited MODULE SED_SCRIPT [SOURCE]: installs a copy of it, or of another, so edited.
install_edited() {
	local copy=edited$COPIES.ko

	LC_ALL=C sed "$2" "$RELEASE_DIR/extra/${3-$1}.ko" > "$copy"
	install_as "$1" "$copy"
}
