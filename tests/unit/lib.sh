# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Canned input for the fake kernel, whose files fake/fake.h describes.

. "$SRC/tests/tools/ctl.sh"

# put DIRECTORY FILE=VALUE..
put() {
	local pair

	mkdir -p "$1"
	for pair in "${@:2}"; do
		printf '%s\n' "${pair#*=}" > "$1/${pair%%=*}"
	done
}

# device NAME [STATE]: one with a port that ib_core knows, and that is active by default.
device() { put "sys/class/infiniband/$1/ports/1" "state=${2-4: ACTIVE}"; }

# fake NODE|PORT..: the whole fabric.
fake() { printf '%s\0' "$@" > fabric; }

# change NODE|PORT..: adds to the fabric, or to what it says of a node or a port.
change() { printf '%s\0' "$@" >> fabric; }

# calls REGEX: the calls to the kernel that match, and forgets all.
calls() {
	touch calls
	sed -En "/$1/p" calls
	rm calls
}

# counters DIRECTORY FILE=VALUE..: the counters of an owner, a client or a port's totals.
counters() {
	local pair

	put "$1/counters" msgs_{sent,received,active}=0 send_pkt_failed=0 rmpp_errors=0
	put "$1/traffic" {retries,unanswered,recv_dropped,error_replies,answer_sum_us}=0 \
		requests_{pending,answered}=0 rtt_{count,sum_us,le_{4,16,64,256,1024}us}=0
	for pair in "${@:2}"; do
		if [[ -e $1/counters/${pair%%=*} ]]; then
			echo "${pair#*=}" > "$1/counters/${pair%%=*}"
		else
			echo "${pair#*=}" > "$1/traffic/${pair%%=*}"
		fi
	done
}

IBMF=sys/class/ibmf

# port DEVICE FILE=VALUE..: a port that ibmf serves and the tap watches, with these totals.
port() {
	put "$IBMF/$1-1" "ibdev=$1" port=1
	put "$IBMF/$1-1/counters" clients_registered=0
	put "$IBMF/$1-1/tap" lost=0 armed=1
	counters "$IBMF/$1-1/totals" "${@:2}"
}

# assert_table LINE..: the whole output of the last command, with its blanks squeezed.
assert_table() { assert_eq "$(sed 's/  */ /g; s/^ //' out)" "$(printf '%s\n' "$@")"; }

# at_terminal COLUMNS ARGUMENT..: ibmfctl writes to ./screen, and reads what is typed from stdin.
at_terminal() {
	script -qec "stty cols $1 rows 20; TERM=vt100 ibmfctl ${*:2}" /dev/null | tr -d '\r' > screen
}

# refuses STATUS MESSAGE ARGUMENT..
refuses() {
	ctl "$1" "${@:3}"
	assert_contains "$ERR" "$2"
}
