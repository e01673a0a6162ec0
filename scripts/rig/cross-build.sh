#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# cross-build.sh OUT KERNEL_DIR: in the sandbox, compile the modules and ibmfctl, with warnings as
# errors, for the architecture that the environment names. There is nothing to link them with.
set -u -o pipefail
. scripts/rig/kbuild.sh
out=$1 kernel=$2 status=0

# GCC uses a precompiled header only if it comes first and the macros agree, so every file gets the
# same names here. If they disagree all the same, it reads the plain header.
flags=("KCFLAGS=-g0 -Werror -D'pr_fmt(fmt)=KBUILD_MODNAME \": \" fmt'" basename_flags=
	"modname_flags=-DKBUILD_MODNAME='\"ibmf\"' -D__KBUILD_MODNAME=kmod_ibmf" part-of-module=y)
mkdir -p "$out"
cp -ru scripts/rig/precompiled "$out"
make -s -C "$kernel/build" M="$out/precompiled" "${flags[@]}" header.i || exit
flags+=("NOSTDINC_FLAGS=-nostdinc -include $out/precompiled/common.h")

mapfile -t objects < <(find drivers -name '*.c' ! -name '*.mod.c' ! -path 'drivers/compat/probes/*' |
	sed 's/c$/o/')
kbuild "$out" "$kernel" "${flags[@]}" "${objects[@]}" || exit

# The compiler leaves wide divisions to libgcc, which the kernel does not have.
undefined=$(cd "$out" && "${CROSS_COMPILE:?}nm" -Au "${objects[@]}") || exit
if grep -E ' __u?(div|mod|divmod)[dt]i[34]$' <<< "$undefined" >&2; then
	echo 'the kernel lacks these functions: see linux/math64.h' >&2
	status=1
fi

make -s -k -j "$(nproc)" -C scripts/ibmfctl O="$out/ibmfctl" CFLAGS='-O0 -Werror' objects || status=1
exit $status
