# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# ibmfctl top, at the keyboard of a terminal that tmux emulates.

kernels=6.12

. "$SRC/tests/tools/ibmfctl.sh"

terminal() { LC_ALL=C.UTF-8 tmux -S /tmp/tmux -f /dev/null "$@"; }

# shows REGEX: the screen is one line, with single spaces, and "|" at the end of each row.
shows() {
	SCREEN=$(terminal capture-pane -p | tr -s ' ' | tr '\n' '|')
	[[ $SCREEN =~ $1 ]]
}

expect() { wait_for shows "$1" || fail "the screen has: $SCREEN"; }

# press KEY.. REGEX
press() {
	terminal send-keys "${@:1:$#-1}"
	expect "${!#}"
}

# The shell outlives top, and shows whether the terminal was given back as it was.
start_top() {
	cat > session <<-'END'
		before=$(stty -g)
		setpriv --reuid 65534 ibmfctl top --delay 0.2
		echo "status $?"
		[[ $(stty -g) != "$before" ]] || echo restored
		read -r
	END
	terminal new-session -d -x 80 -y 12 bash session
}

case_keys() {
	local row='[^|]*\|' i

	start_lab
	answered few 2
	unanswered lost 3
	start_top
	expect 'ibmf owners: 3, by sent, rates.*PORT OWNER SENT/s RECV/s .*TIMEOUT/s DROP/s.* P99 BACKLOG'

	(as busy request -d lab0 --lid 2 --count 100000000) &
	expect "BACKLOG[^|]*\|($row)?lab0-1 busy [1-9][0-9.]* [1-9]$row"
	expect 'busy [^|]*[0-9][um]?s <[0-9.]+[um]?s 0[ |]'
	kill $!
	expect 'busy 0 0 '

	press t "totals.*BACKLOG[^|]*\|lab1-1 server ${row}lab0-1 busy ${row}lab0-1 lost 3 ${row}lab0-1 few 2 "
	press r 'by sent \(reversed\).*BACKLOG[^|]*\|lab0-1 few '
	press r '>' '>' '>' 'by timeouts, .*BACKLOG[^|]*\|lab0-1 lost 3 0 6 3 '
	press c "ibmf clients: 1, .*lab1-1 server ([0-9]+ )?${PEER_PIDS[server]} "
	press p 'ibmf ports: 2, .*CLIENTS'

	press o Space paused
	for i in 1 2 3 4 5 6; do answered "new$i" 1; done
	shows 'owners: 4, '
	press Space 'owners: 10, '
	assert_fails 1 shows server
	press End 'lab1-1 server [^|]*\|q quit'
	terminal resize-window -x 40 -y 20
	expect "\|PORT OWNER ${row}lab0-1 lost .*lab1-1 server "
	shows 'TIMEOUT'
	press q 'status 0\|restored'
}

case_survives_changes() {
	start_lab
	start_top
	press p 'ibmf ports: 2, '
	rename_to_hostile
	expect 'ibmf ports: 2, .*\|"\\\\x1b\[2J\\x0a\\xff\\xc2\\x9b.*-1 0 .*\|lab1-1 '
	peer_stop server
	unload labhca
	expect 'ibmf has no ports'
	unload ibmf_umad ibmf
	expect 'is not loaded'
	load ibmf
	lab_pair lab0 lab1
	expect 'ibmf ports: 2, '
	press q 'status 0\|restored'
}
