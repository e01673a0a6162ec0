#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# ports.sh 'PORT PORT' [GROUP..]: run the benchmarks between two ports of this machine.
SRC=$(realpath "$(dirname "$0")/../..")
KERNEL=host PORTS=${1-}

. "$SRC/tests/lib/case.sh"
. "$SRC/tests/bench/rows.sh"

put_back() {
	[[ ! -e /sys/module/ibmf_bench/initstate ]] || unload ibmf_bench
	[[ -z $umad ]] || use_umad "$umad"
}

((EUID == 0)) || fail 'the benchmarks load modules, so they need root'
read -ra ports <<< "$PORTS"
((${#ports[@]} == 2)) || fail 'name two ports, as in: make bench PORTS="mlx5_0-1 mlx5_1-1"'
load ibmf || fail 'install the modules first, with "make install"'
for port in "${ports[@]}"; do
	[[ -d $IBMF/$port ]] || fail "there is no port $port in $IBMF"
done
umad=$(grep -oE '^(ib|ibmf)_umad\b' /proc/modules)
trap put_back EXIT

shift
(($#)) || set -- kernel scale umad rmpp pending size
strictly run_groups "$@"
