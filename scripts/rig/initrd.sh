#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# initrd.sh DIR RELEASE: in the sandbox, make DIR/initrd, which can mount a 9p root.
set -eu -o pipefail

mkdir -p /tmp/lib/modules /tmp/initrd/{modules,root}
ln -s "$1/modules" "/tmp/lib/modules/$2"
depmod -b /tmp "$2"

cd /tmp/initrd
n=10
modprobe -d /tmp -S "$2" --show-depends -a virtio_pci 9pnet_virtio 9p |
	awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
	while read -r module; do
		cp "$module" "modules/$((n++)).ko"
	done
cp "${GUEST_ROOT-}/usr/bin/busybox" .
install /src/scripts/rig/initrd-init.sh init
find . | busybox cpio -o -H newc > "$1/initrd" 2> /dev/null
