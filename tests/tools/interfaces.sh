# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# list_interfaces prints a line for each thing that a user can rely on. It runs on release 0580121
# too, where it made tests/samples/interfaces-0580121.txt: so it uses nothing newer.

. "$SRC/tests/labhca/chip/chip.sh"
. "$SRC/tests/tools/fakenodes.sh"

MODULES_OF_RELEASE=(ibmf ibmf_hw ibmf_ping ibmf_pm ibmf_sa ibmf_umad)

# A port with a client, an open umad file, every hardware counter, and a fabric with some faults.
populate() {
	modprobe -a "${MODULES_OF_RELEASE[@]}"
	lab_pair lab0 lab1
	lab lab1 lid 128
	lab lab1 lmc 7
	lab lab0 sm_lid 128
	load labchip
	chip poke 28 11000
	chip poke 1028 12000
	chip window iba7322 20000
	fake 128 129,data=7,caps=0x9200,caps2=2 130,fill=2,caps=0x1000 131,status=0x100 132,mute=0
	peer_start server madpeer respond -d lab0 --class 0x33
}

list_files() {
	find "$IBMF/lab0-1/" /sys/kernel/ibmf_umad /sys/kernel/debug/ibmf/{kstat,lab0-1} \
		/sys/class/infiniband_mad/{abi_version,umad0/,issm0/} /dev/ibmf_pm \
		/dev/infiniband/{umad0,issm0} -name power -prune -o \
		\( -type f -o -type c \) ! -name uevent -printf 'file %p %m\n'
	sed -n 's/^ibmf:\([0-9]*\):lab0-1:\([^\t]*\)\t[0-9]*$/kstat \1 \2/p' /sys/kernel/debug/ibmf/kstat
}

list_modules() {
	local dirs=("${MODULES_OF_RELEASE[@]/#//sys/module/}")

	find "${dirs[@]}" -path '*/parameters/*' -printf 'file %p %m\n'
	modinfo -F parmtype "${MODULES_OF_RELEASE[@]}" | sed 's/^/parameter /'
	awk -F '\t' '$3 ~ /(^|\/)drivers\// { sub(/.*\//, "", $3); print "export", $3, $2, $4, $5 }' \
		"$MODULES/Module.symvers"
	awk '$1 == "name:" { name = $2 }
	     /field:/ && !/common_/ { gsub(/[\t ]+/, " "); print "tracepoint " name $0 }' \
		/sys/kernel/tracing/events/ibmf/*/format
}

list_options() {
	local command

	for command in '' stat top export sweep clear; do
		ibmfctl $command --help | awk -v command="${command:--}" '/^  (-., |    )--/ {
			short = $1 ~ /,$/ ? substr($1, 1, 2) : ""
			long = short ? $2 : $1
			sub(/=.*/, "=", long)
			print "option", command, long
			if (short)
				print "option", command, long, short
		}'
	done
	{ ibmfctl stat --sort '?' 2>&1 || :; } | sed -n 's/.*choose from: //p' |
		xargs printf 'column %s\n'
}

# run FILE ARGUMENT..: adds ibmfctl's output to FILE, and prints its status.
run() {
	local status=0

	ibmfctl "${@:2}" >> "$1" 2> /dev/null || status=$?
	echo "status $status of ${*:2}"
}

# keys_in COMMAND: the paths in COMMAND.json, with their types.
keys_in() {
	jq -rs --arg command "$1" '[.[] | paths as $path | (getpath($path) | type) as $type |
		"json \($command) \($path | map(if type == "number" then "[]" else ".\(.)" end) | add) \($type)"],
		map(.status // empty | "json \($command) .status \(.)") | unique[]' "$1.json"
}

metrics_in() {
	awk '$2 == "TYPE" { print "metric", $3, $4 }
	     !/^#/ { gsub(/="[^"]*"/, ""); print "series", $1 }' "$1"
}

list_output() {
	local quick=(-p lab0 --timeout 200 --retries 0) command

	run stat.json stat --json -p lab0 0.1 2
	run metrics export
	run sweep.json sweep --json "${quick[@]}"
	run sweep.json sweep --json "${quick[@]}" 129:1 129:9 200:1 0x0002c90300009999
	run metrics sweep --prometheus "${quick[@]}"
	run clear.json clear --json "${quick[@]}" 129:1
	run clear.json clear --json "${quick[@]}" 131:1
	lab lab0 fail post_send 1000
	run sweep.json sweep --json "${quick[@]}" 129:1
	lab lab0 fail post_send 0
	run /dev/null stat --port nothing
	run /dev/null stat --nothing
	run /dev/null export -o /nothing/there
	lab lab1 fail post_send,process_mad 1000
	run /dev/null sweep -p lab1 --timeout 200 --retries 0
	for command in stat sweep clear; do
		keys_in $command
	done
	metrics_in metrics
}

# Clients' IDs and owners' names are not part of the interface.
list_interfaces() {
	run /dev/null stat > lines
	populate
	{
		oldioctls lab0 129 | sed 's/^/ioctl /'
		list_files
		list_modules
		list_options
		list_output
	} >> lines
	sed -E 's|/lab0-1/|/PORT/|; s#(clients|up_channels)/[0-9]+#\1/ID#; s|owners/[^/]*|owners/NAME|
		s/^kstat [1-9][0-9]*/kstat ID/; s/ +$//' lines | LC_ALL=C sort -u
}
