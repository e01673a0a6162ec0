# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# ibmfctl top at the keyboard of a terminal that tmux emulates, in a guest or in the unit tests.

terminal() { LC_ALL=C.UTF-8 tmux -S "$PWD/tmux" -f /dev/null "$@"; }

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

# start_top COMMAND..: under that command. The shell outlives top, and shows whether the terminal
# was given back as it was.
start_top() {
	cat > session <<-'END'
		before=$(stty -g)
		"$@" ibmfctl top --delay 0.2
		echo "status $?"
		[[ $(stty -g) != "$before" ]] || echo restored
		read -r
	END
	terminal new-session -d -x 80 -y 12 bash session "$@"
}
