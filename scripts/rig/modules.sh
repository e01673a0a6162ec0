#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# modules.sh OUT KERNEL_DIR [MAKE_ARGUMENT..]: in the sandbox, build the modules in OUT, and make
# OUT/lib/modules, where the guest's modprobe finds them beside the kernel's own.
set -eu -o pipefail
out=$1 kernel=$2
shift 2
release=$(< "$kernel/release")

sources() {
	find /src \( -name '.?*' -o -path /src/scripts -o -path /src/tests/tools \) -prune -o \
		-type f \( -name '*.[ch]' -o -name Kbuild \) ! -name '*.mod.c' ! -name ibmf_probes.h "$@"
}

# Kbuild takes seconds to find that it has nothing to do.
state=$(echo "$kernel $*"; sources -printf '%p %T@ %s\n')
[[ ! -e $out/state || $state != "$(< "$out/state")" ]] || exit 0
echo "== building the modules for $release" >&2

# Before 6.13 Kbuild writes beside the sources, so it is given a tree of links.
mkdir -p "$out"
cd "$out"
rm -rf state lib
find . -xtype l -delete
sources | while read -r file; do
	link=${file#/src/}
	[[ -L $link ]] || { mkdir -p "$(dirname "$link")" && ln -s "$file" "$link"; }
done

make -s -k -j "$(nproc)" -C "$kernel/build" M="$out" CONFIG_DEBUG_INFO_BTF_MODULES= KCFLAGS=-g0 \
	"$@" modules 2>&1 | sed -u "s|$out/||g" >&2

modules=lib/modules/$release
mkdir -p "$modules/extra"
ln -s "$kernel"/{build,modules/{kernel,modules.order,modules.builtin,modules.builtin.modinfo}} \
	"$modules"
sed -E "s|^$out/||; s|\.k?o$|.ko|" modules.order | while read -r module; do
	ln -s "$out/$module" "$modules/extra"
done
depmod -b . "$release"
echo "$state" > state
