# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# In a guest: prints the metrics of an ailing fabric three times, as "sample ROUND SERIES VALUE".

. "$SRC/tests/tools/sweeps.sh"
. "$SRC/tests/labhca/chip/chip.sh"
. "$SRC/tests/tools/tap.sh"

FABRIC_UMAD=ibmf_umad
load rdma_ucm
load ibmf_tap
rxe_pair
chip_card ports=1
chip poke 40 13000
chip window iba7220 20000
printf 'Hca 1 "host%d"\n[1] "leaf"[%d] w=3\n\n' 1 1 2 2 3 3 > net
printf 'Switch 4 "leaf"\n[1] "host1"[1]\n[2] "host2"[1] w=1\n[3] "host3"[1]\n' >> net
BRIDGE_WORN=1 start_net net
sim 'Error "host3" 100' > /dev/null

for round in 1 2 3; do
	set_counter host2 1 SymbolErrorCounter=$((round * 100))
	set_counter leaf 2 PortXmitWait=$((round * 1300000000))
	smpquery -C sim0 nodeinfo "$(fabric_lid sim0)" > /dev/null
	rejected_connection
	ctl 5 sweep --port sim0 --timeout 100 --prometheus
	ibmfctl export | cat - out | sed -n "s/^ibmf_/sample $round &/p"
done
fabric_down
