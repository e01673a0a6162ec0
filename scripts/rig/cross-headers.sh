#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# cross-headers.sh DIR SOURCE_DIR < CONFIG: in the sandbox, prepare DIR/build for compiling modules.
# The environment names the architecture.
set -eu -o pipefail
export CCACHE_DISABLE=1
dir=$1 source=$2 clean=$2/../clean

[[ ! -e $dir/prepared ]] || exit 0
# Kbuild refuses a source in which a kernel was built, so it gets links to the original files.
if [[ ! -e $clean ]]; then
	rm -rf "$clean.new"
	mkdir "$clean.new"
	(cd "$source" && find . ! -type d ! -newer ../unpacked -print0 |
		xargs -0 cp -al --parents -t ../clean.new)
	mv "$clean.new" "$clean"
fi

rm -rf "$dir"
mkdir -p "$dir/build"
cat > "$dir/wanted"
make=(make -s -j "$(nproc)" -C "$clean" O="$dir/build" HOSTCFLAGS=-O0)
"${make[@]}" KCONFIG_ALLCONFIG="$dir/wanted" allnoconfig
if grep -vxFf "$dir/build/.config" "$dir/wanted"; then
	echo "the kernel did not take these options" >&2
	exit 1
fi
"${make[@]}" modules_prepare
touch "$dir/prepared"
