#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# debug-kernel.sh DIR: in the sandbox, build the source in DIR/build.
set -eu -o pipefail
export CCACHE_DISABLE=1 KBUILD_BUILD_USER=ibmf KBUILD_BUILD_HOST=guest
config=/src/scripts/rig/debug.config

cd "$1/build"
if [[ ! -e vmlinux ]]; then
	make -s tinyconfig > /dev/null
	scripts/kconfig/merge_config.sh -m .config "$config" > /dev/null
	make -s olddefconfig
fi
if grep ^CONFIG_ "$config" | grep -vxFf .config; then
	echo "the kernel did not take these lines of debug.config" >&2
	exit 1
fi
make -j "$(nproc)" bzImage modules |
	awk -W interactive '$1 == "CC" && ++n % 200 == 0 { print "   " n " files compiled" }'

make -s modules_install INSTALL_MOD_PATH=/tmp DEPMOD=true
rm -rf ../modules
mv /tmp/lib/modules/* ../modules
cp arch/x86/boot/bzImage ../vmlinuz
