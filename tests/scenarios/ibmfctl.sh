# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# ibmfctl stat, and the command line.

. "$SRC/tests/tools/ibmfctl.sh"

case_says_what_is_missing() {
	local command

	for command in stat top export; do
		assert_exit 3 "run 'modprobe ibmf'" $command
	done
	grep -qx 'ibmf_module_loaded 0' out
	load ibmf
	for command in stat top export; do
		assert_exit 3 'ibmf has no ports: load' $command
	done
	grep -qx 'ibmf_ports 0' out
	lab_pair lab0 lab1
	assert_exit 4 'no port matches' stat --port lab0-2
	assert_exit 4 'no name matches' stat --name nobody
	assert_exit 2 'top needs a terminal' top
	assert_fails 1 ibmfctl stat > /dev/full
}

case_refuses_wrong_usage() {
	assert_exit 2 Commands:
	assert_exit 2 "no command '\x1bc'" $'\ec'
	assert_exit 2 --jsno stat --jsno
	assert_exit 2 'INTERVAL must be' stat 0
	assert_exit 2 'INTERVAL must be' stat nan
	assert_exit 2 'INTERVAL must be' stat lab0
	assert_exit 2 'COUNT must be' stat 1 99999999999999999999
	assert_exit 2 'too many' stat 1 2 3
	assert_exit 2 'needs an INTERVAL' stat --rates-only
	assert_exit 2 'ports, owners or clients' stat --show ports,onwers
	assert_exit 2 'choose from: port name' top --sort speed
	assert_exit 2 "owners have no column 'pid'" top --sort pid
	assert_exit 2 'needs a file' export --output ''
}

# completions WORD..: prints what Tab offers for the last.
completions() {
	local COMP_WORDS=(ibmfctl "$@") COMP_CWORD=$# COMPREPLY

	_ibmfctl ibmfctl "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

case_manual_and_completion() {
	local manual command option

	. "$SRC/scripts/ibmfctl/completion.bash"
	load ibmf_ping
	lab_pair lab0 lab1
	assert_eq "$(completions t)" top
	assert_eq "$(completions stat --j)" --json
	assert_eq "$(completions stat --port '')" 'lab0-1 lab1-1'
	assert_eq "$(completions top --name = ibmf)" ibmf_ping
	assert_eq "$(completions top --sort t)" timeouts

	manual=$(sed 's/\\-/-/g' "$SRC/scripts/ibmfctl/ibmfctl.8")
	for command in $(completions ''); do
		[[ $command != -* ]] || continue
		assert_contains "$manual" "ibmfctl $command"
		for option in $(completions "$command" --); do
			assert_contains "$manual" "$option"
		done
	done
}

# columns ARGUMENT..: stat's output with single spaces.
columns() { ibmfctl stat "$@" | tr -s ' '; }

case_stat_shows_what_happened() {
	local table time='[0-9.]+(us|ms|s)'

	start_lab
	answered quick 37
	unanswered lost 3
	wait_idle lab0-1
	wait_idle lab1-1

	table=$(unprivileged ibmfctl stat | tr -s ' ')
	assert_contains "$table" 'PORT CLIENTS SENT RECV RETRY TIMEOUT DROP ERROR ACTIVE RTT P99'
	assert_match "$table" "lab0-1 0 40 37 6 3 0 0 0 $time (<$time|slow)"
	assert_contains "$table" 'lab0-1 lost 3 0 6 3 0 0 0 - -'
	assert_match "$table" "lab1-1 server [0-9]+ ${PEER_PIDS[server]} 0x[0-9a-f]{2} 37 37 0 0"

	# Every counter file of the port, and nothing else, with its value.
	unprivileged ibmfctl stat --json --port lab0-1 > json
	jq -r '.ports[0] | del(.clients, .up_channels, .port) | .owners |= INDEX(.name) |
		paths(numbers) as $path | "\($path | join("/")):\(getpath($path))"' json | sort > ours
	(cd "$IBMF/lab0-1" && grep -r . counters down_channel filters owners subnet totals) | sort > files
	diff files ours
}

case_selects_and_sorts() {
	local port

	start_lab
	answered my.tool 2
	answered 7 5
	for port in lab0 lab0-1 lab0:1 lab0/1 '*0'; do
		assert_match "$(columns --show ports --port "$port")" $'^PORT[^\n]*\nlab0-1 0 7 [^\n]*$'
	done
	assert_eq "$(columns -n my.tool -n 'serv*' | cut -d ' ' -f 2 | xargs)" \
		'OWNER my_tool server OWNER server'
	assert_eq "$(columns --show owners --sort sent | cut -d ' ' -f 2 | xargs)" \
		'OWNER server 7 my_tool'
	ibmfctl stat --json --name 7 > json
	assert_json json '[.ports[] | .owners[], .clients[] | .name]' '["7"]'
}

has_reports() { (($(wc -l < "$1") >= $2)); }

# await_reports [FILE]
await_reports() { wait_for has_reports "${1-json}" $(($(wc -l < "${1-json}") + 2)); }

# A signal may have cut the last one short.
whole_reports() { head -n "$(wc -l < "$1")" "$1"; }

# Whatever the timing, rates times intervals add up to what was sent.
case_rates_add_up() {
	local sum='[.[] | .interval * (.ports[] | PLACE.rates.msgs_sent // 0)] | add | round' watchers

	start_lab
	answered old 11
	touch json late
	ibmfctl stat --json --rates-only --show owners 0.3 >> json &
	watchers=($!)
	await_reports
	answered old 20
	answered new 30
	await_reports
	# To these the port is new, but its totals are not.
	ibmfctl stat --json --rates-only --show ports --port lab1 --port renamed 0.3 >> late &
	watchers+=($!)
	ibmfctl stat --rates-only --show ports --port lab1 --port renamed 0.3 > late_table &
	watchers+=($!)
	await_reports late
	wait_for grep -qs lab1-1 late_table
	rdma dev set lab0 name renamed
	await_reports
	await_reports late
	wait_for grep -q renamed-1 late_table
	kill "${watchers[@]}"
	wait "${watchers[@]}" || :
	assert_match "$(grep -m 1 renamed-1 late_table)" '^renamed-1 +0 +0 +0 '
	whole_reports late | jq -s . > all
	assert_json all '.[-1].ports | length' 2
	assert_json all "${sum/PLACE/.totals}" 0
	whole_reports json | jq -s . > all
	assert_json all "${sum/PLACE/.totals}" 100
	assert_json all "${sum/PLACE/.owners[] | select(.name == \"old\") | }" 20
	assert_json all "${sum/PLACE/.owners[] | select(.name == \"new\") | }" 30

	columns --show ports --port renamed 0.1 3 > table
	assert_eq "$(grep -o '^renamed-1 0 [0-9]*\|SENT[/s]*' table | xargs)" \
		'SENT renamed-1 0 61 SENT/s renamed-1 0 0 SENT/s renamed-1 0 0'
}

case_clients_and_ports_vanish() {
	local round

	start_lab
	: > json
	ibmfctl stat --json 0.01 >> json 2> err &
	for round in 1 2 3 4 5 6; do
		answered brief 200 --depth 8
		lab lab2 add ports=2
		lab lab2 plug
		((round > 1)) || await_reports
		lab lab2 remove
	done
	await_reports
	kill $!
	wait $! || assert_eq $? 143 'its status, when it has lasted until SIGTERM'
	assert_empty cat err
	whole_reports json | jq -s '[.[].ports[] | .owners[]?, .clients[]?]' > all
	assert_json all 'map([.counters, .traffic | length]) | unique | length' 1
	assert_json all 'map(.traffic | [.rtt_le_256us, .rtt_le_4096us, .rtt_le_65536us, .rtt_count]) |
		all(. == sort)' true
}

case_hostile_text_stays_text() {
	start_lab
	peer_start odd as $'\e[2J"\xff' respond -d lab0
	rename_to_hostile

	LC_ALL=C.UTF-8 ibmfctl stat > table
	assert_contains "$(< table)" '"\\x1b[2J\x0a\xff\xc2\x9bé-1 '
	assert_fails 1 env LC_ALL=C.UTF-8 grep -qaxv '[[:print:]]*' table
	assert_eq "$(sed -n 1,3p table | LC_ALL=C.UTF-8 sed 's/./x/g' | uniq | wc -l)" 1 'line widths'
	assert_contains "$(LC_ALL=C ibmfctl stat)" '\x9b\xc3\xa9-1 '

	ibmfctl stat --json > json
	assert_fails 1 env LC_ALL=C.UTF-8 grep -qaxv '[[:print:]]*' json
	assert_json json '.ports[0].ibdev' $'"\\\\x1b[2J\n\\xff\\xc2\\x9bé'
	assert_contains "$(ibmfctl export)" '{device="\"\\\\x1b[2J\n\\xff\\xc2\\x9bé",port="1"}'
}

# A copy of sysfs, as a later release might have it and as a bad moment might show it.
case_later_counters_and_torn_readings() {
	local port=copy/lab0-1 traffic=copy/lab0-1/owners/tool/traffic file

	start_lab
	answered tool 4
	mkdir -p $port/future/deeper
	cp -r "$IBMF"/lab0-1/{ibdev,port,counters,totals,owners,clients} $port
	echo 18446744073709551615 | tee $port/{counters,future/deeper,{totals,owners/tool}/traffic}/novel
	echo 'IBLinkDownedCnt IBSymbolErrCnt' > $port/hw_saturated
	echo words > $port/future/state
	for file in "$traffic"/rtt_le_*; do echo 5 > "$file"; done
	echo 1 > $traffic/rtt_le_4us
	echo 3 > $traffic/rtt_le_16us
	echo 2 > $traffic/rtt_le_64us
	echo 1000 > $traffic/rtt_sum_us
	mount --bind copy "$IBMF"
	trap 'umount -R "$IBMF"' EXIT

	assert_contains "$(columns)" 'lab0-1 tool 4 4 0 0 0 0 0 250us <256us'
	assert_contains "$(ibmfctl stat --json)" \
		'"future":{"deeper":{"novel":18446744073709551615},"state":"words"}'
	assert_contains "$(ibmfctl stat --json)" '"hw_saturated":["IBLinkDownedCnt","IBSymbolErrCnt"]'
	assert_eq "$(ibmfctl export | sed -n 's/^ibmf_owner_rtt.*le="\(.*\)"} /\1:/p' | sed -n 1,5p | xargs)" \
		'4e-06:1 1.6e-05:2 6.4e-05:2 0.000256:4 0.001024:4'

	# Reading this file fails, which must cost no other series.
	mount --bind /sys/class/net/lo/speed "$IBMF/lab0-1/owners/tool/traffic/retries"
	assert_exit 0 'cannot read retries under lab0-1' export
	assert_fails 1 grep ibmf_owner_retries out
	grep -q '^ibmf_owner_msgs_sent_total.* 4$' out
	grep -q '^ibmf_hw_saturated_fields.* 2$' out
}

only_on 6.12 refuses_wrong_usage manual_and_completion selects_and_sorts rates_add_up \
	hostile_text_stays_text later_counters_and_torn_readings says_what_is_missing
