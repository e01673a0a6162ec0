# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What "make demo" runs in its guest, with the helpers of tests/lib.

. "$SRC/tests/labhca/fabric.sh"

chapter() { printf '\n\n%s\n%s\n' "$1" "${1//?/=}"; }

# show REMARK COMMAND: the command is printed as someone would type it, and then run.
show() {
	[[ -z $1 ]] || printf '\n%s\n\n' "$1"
	echo "# $2"
	# The guest's terminal may end in a log file, where progress lines would pile up.
	eval "$2" 2>&1 | cat
	return "${PIPESTATUS[0]}"
}

chapter '1. Two soft-RoCE devices, back to back'
rxe_pair
show 'ibmf serves every port, and its example client answers pings on each.' \
	'modprobe ibmf_ping'
show 'Send 1,000 requests from inside the kernel, then one of 1 MiB.' \
	"echo rxe0 1 $RXE1_GID 1000 > /sys/module/ibmf_ping/parameters/send"
show '' "echo rxe0 1 $RXE1_GID 1 1048576 > /sys/module/ibmf_ping/parameters/send"
show 'Each is counted by port, by client, and by owner, which outlasts the client.' \
	'ibmfctl stat'
cd "$IBMF/rxe0-1/owners/ibmf_ping_sender" || exit
show "Every figure is a file. In $PWD:" \
	'grep . counters/msgs_{sent,received,active} traffic/pkts_{sent,received}'
cd /tmp || exit

chapter '2. A simulated InfiniBand fabric: 8 hosts, 3 switches, and the real OpenSM'
show 'ibmf_umad stands in for ib_umad, so that unmodified programs are counted too.' \
	'modprobe ibmf_umad'
echo '# opensm &'
FABRIC_UMAD=ibmf_umad fabric_up 8
grep -m 1 -o 'SUBNET UP' "$FABRIC/opensm-sim0.log"
sm 'sweep off' > /dev/null
show 'The usual tools work as they always did.' 'ibswitches -C sim0'

sim 'Error "host7" 100' > /dev/null
sim 'PerformanceSet "host4"[1] PortCounters.SymbolErrorCounter=1289' > /dev/null
sim 'PerformanceSet "leaf1"[4] PortCounters.LinkDownedCounter=3' > /dev/null
show "Now host7 dies, and host4's cable goes bad. A monitoring job asks every port in turn." \
	'ibqueryerrors -C sim0 -t 100 &> /dev/null || :'
show 'Who sent all those MADs, and whose went unanswered? It shows after they have exited.' \
	'ibmfctl stat --port sim0 --show owners --sort sent'
show 'ibmf can also ask all ports at once, and names those that do not answer.' \
	'modprobe -a ibmf_pm ibmf_sa; ibmfctl sweep --port sim0 --timeout 300 || echo "status $?"'

chapter '3. The same figures, for Prometheus'
show 'A systemd timer hands them to node_exporter. Alert rules and a dashboard are included.' \
	"ibmfctl export | grep -E '^ibmf_owner_(msgs_sent|timeouts)_total.*sim0'"

printf '\nNext: "make shell" for a guest of your own, where "ibmfctl top" shows this live,\n'
printf 'and Documentation/install.rst for a real host.\n'
