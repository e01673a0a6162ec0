# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Running madpeer and udpeer in the background. A peer's output is in /tmp/peer-NAME.

declare -gA PEER_PIDS

peer_spoke() { [[ -s /tmp/peer-$1 ]] || ! kill -0 "${PEER_PIDS[$1]}" 2> /dev/null; }

# peer_start NAME COMMAND..: returns once the peer is listening.
peer_start() {
	local first=

	: > "/tmp/peer-$1"
	"${@:2}" >> "/tmp/peer-$1" &
	PEER_PIDS[$1]=$!
	wait_for peer_spoke "$1"
	read -r first _ < "/tmp/peer-$1" || :
	assert_eq "$first" ready "the first word of peer $1"
}

# peer_qp NAME: prints a udpeer's QP number.
peer_qp() {
	local ready

	read -r ready < "/tmp/peer-$1"
	echo "${ready#*qp=}"
}

# peer_release NAME: ends a madpeer's --hold or --silent.
peer_release() { kill -USR1 "${PEER_PIDS[$1]}"; }

# peer_log NAME: prints the lines of --log so far.
peer_log() { grep '^mad ' "/tmp/peer-$1" || :; }

# peer_heard NAME COUNT: for wait_for; needs --log.
peer_heard() { (($(grep -c '^mad ' "/tmp/peer-$1") >= $2)); }

peer_gone() {
	local state=Z

	read -r _ _ state _ 2> /dev/null < "/proc/${PEER_PIDS[$1]}/stat" || :
	[[ $state == Z ]]
}

# peer_stop NAME: prints its summary. It works inside $(..) too, where "wait" would not.
peer_stop() {
	local lines

	kill "${PEER_PIDS[$1]}" 2> /dev/null || :
	wait_for peer_gone "$1"
	mapfile -t lines < "/tmp/peer-$1"
	echo "${lines[-1]}"
}
