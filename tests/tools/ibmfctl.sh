# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the scenarios that run ibmfctl: traffic of known size, under names of their choosing.

. "$SRC/tests/labhca/labhca.sh"
. "$SRC/tests/tools/peers.sh"

# as NAME ARGUMENT..: becomes madpeer under another name, so call it in a subshell.
as() {
	[[ -L /tmp/$1 ]] || ln -s "$SRC/.build/bin/madpeer" "/tmp/$1"
	exec "/tmp/$1" "${@:2}"
}

# Two ports, and on lab1 a program called "server".
start_lab() {
	load ibmf_umad
	lab_pair lab0 lab1
	peer_start server as server respond -d lab1
}

# answered NAME COUNT [OPTION..]
answered() { (as "$1" request -d lab0 --lid 2 --timeout 30000 --count "${@:2}") > /dev/null; }

# unanswered NAME COUNT: each is sent three times, and times out.
unanswered() {
	local summary

	summary=$(as "$1" request -d lab0 --lid 9 --timeout 20 --retries 2 --count "$2" --depth "$2") || :
	assert_contains "$summary" "timeout=$2 "
}

unprivileged() { setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }

# assert_exit STATUS MESSAGE ARGUMENT..: of ibmfctl, whose output is left in the file "out".
assert_exit() {
	local status=0

	ibmfctl "${@:3}" > out 2> err || status=$?
	assert_eq $status "$1" "the status of ibmfctl ${*:3}"
	assert_contains "$(< err)" "$2"
}

# assert_json FILE FILTER EXPECTED
assert_json() { assert_eq "$(jq -rc "$2" "$1")" "$3" "$2"; }

# A device's name is the one text that reaches every kind of output as it was typed.
rename_to_hostile() { rdma dev set lab0 name $'"\\\e[2J\n\xff\xc2\x9b\xc3\xa9'; }
