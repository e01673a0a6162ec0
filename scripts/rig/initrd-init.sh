#!/busybox sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
set -e
for module in /modules/*.ko; do
	[ ! -e "$module" ] || /busybox insmod "$module"
done
/busybox mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=262144 root /root
exec /busybox switch_root /root /src/tests/lib/init.sh
