# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# An administrator's day, in a guest: installs the packages from HANDED on a system that has never
# seen ibmf, uses them, and removes them. That system is a writable layer over the guest's root.

. "$SRC/tests/packaging/settings.sh"

ROOT=/run/system/root
RELEASE=$(uname -r)

step() { echo "== ${SECONDS}s: $*"; }

system() {
	chroot $ROOT env -i PATH=/usr/lib/ccache:/usr/bin:/usr/sbin HOME=/root LC_ALL=C.UTF-8 \
		CCACHE_DIR=/cache/ccache CCACHE_DEPEND=1 CCACHE_READONLY=1 CCACHE_TEMPDIR=/tmp \
		CCACHE_STATSLOG=/tmp/ccache.log "${CCACHE[@]}" "$@"
}

# dpkg warns of each package that the rig unpacked without it.
dpkg_quietly() {
	local line

	system dpkg "$@" 2>&1 | while IFS= read -r line; do
		[[ $line == *'files list file for package'* ]] || echo "${SECONDS}s: $line"
	done
	return "${PIPESTATUS[0]}"
}

# Opening a file on 9p is a trip to the host even if it is cached, and a build opens a hundred
# thousand. So the kernel's headers, and what every process loads, move into memory.
avoid_9p() {
	local headers=$ROOT${KDIR%/*}/usr

	mount -t tmpfs tmpfs "$headers"
	tar -xf "$HANDED/headers.tar" -C "${headers%/*}"
	# Any change makes the overlay copy a file up.
	chown -R 0 $ROOT/etc/ld.so.cache $ROOT/usr/lib/locale/C.utf8 \
		$ROOT/usr/bin/{bash,cat,ccache,dash,grep,make,mkdir,rm,sed} \
		$ROOT/usr/lib/x86_64-linux-gnu/{ld-linux*,lib{c,m,pcre2-8,selinux,stdc++,tinfo}.so.*}
}

make_system() {
	local modules=$ROOT/usr/lib/modules/$RELEASE

	load overlay
	mkdir -p /run/system
	mount -t tmpfs tmpfs /run/system
	mkdir /run/system/{root,upper,work}
	mount -t overlay -o lowerdir=/,upperdir=/run/system/upper,workdir=/run/system/work overlay $ROOT
	mount -t proc proc $ROOT/proc
	mount --bind /sys $ROOT/sys
	mount --rbind /dev $ROOT/dev
	mount --bind /cache $ROOT/cache
	mount -t tmpfs tmpfs $ROOT/src
	avoid_9p

	# Of the kernel's own modules only ib_core and its kin, since depmod reads every one.
	mkdir -p "$modules/kernel" $ROOT/var/lib/dpkg/{info,updates} $ROOT/etc/dkms
	cp -r "/usr/lib/modules/$RELEASE"/kernel/drivers/infiniband/core "$modules/kernel"
	cp "/usr/lib/modules/$RELEASE"/modules.{order,builtin,builtin.modinfo} "$modules"
	ln -s "$KDIR" "$modules/build"
	system depmod
	cp /cache/apt/trixie/status $ROOT/var/lib/dpkg
	cp -r "$HANDED"/{clone/.build/deb/ibmf-{dkms,tools}_*.deb,client} $ROOT/root
	echo "MAKE[0]+=' ${QUICK_BUILD[*]}'" > $ROOT/etc/dkms/ibmf.conf
}

install_packages() {
	local files=("$ROOT"/root/*.deb) module

	assert_fails system modprobe ibmf
	dpkg_quietly --install "${files[@]#"$ROOT"}" || { cat "$ROOT$DKMS_BUILD/make.log"; false; }
	echo "compiler cache: $(grep -c direct_cache_hit $ROOT/tmp/ccache.log) hits," \
		"$(grep -c '^cache_miss' $ROOT/tmp/ccache.log) misses"
	assert_contains "$(system dkms status)" "ibmf/$VERSION, $RELEASE, x86_64: installed"
	for module in "${PRODUCT_MODULES[@]}"; do
		assert_contains "$(system modinfo -n "$module")" /updates/dkms/
	done
	assert_contains "$(system modinfo -F signer ibmf)" DKMS
	assert_fails grep ibmf /proc/modules
	assert_eq "$(find $ROOT/etc -name 'ibmf-export*' -o -name 'ibmf-sweep*')" '' 'units that are enabled'
	assert_fails grep ibmf <(system modprobe --show-depends ib_umad)
}

use_modules() {
	# This is what runs at boot, before there is a device.
	system /usr/lib/systemd/systemd-modules-load
	rxe_pair
	assert_counter rxe0-1/tap lost 0
	system modprobe -a "${PRODUCT_MODULES[@]}"
	system ibmfctl stat | tee stat
	grep -q '^rxe1-1 *ibmf_ping ' stat
}

use_from_outside() {
	system make -s -j "$(nproc)" -C "/lib/modules/$RELEASE/build" M=/root/client "${QUICK_BUILD[@]}"
	system insmod /root/client/outsider.ko device=rxe0 gid="$RXE1_GID"
	assert_counter rxe0-1/owners/outsider msgs_received 1
	assert_counter rxe1-1/owners/ibmf_ping msgs_received 1
	system rmmod outsider
}

lacks() { ! grep -qx "$2" "$1"; }

# A real systemd, as process 1 of a namespace, with none of the system's other units.
use_timer() {
	local file=$ROOT/var/lib/prometheus/node-exporter/ibmf.prom first pid

	mkdir $ROOT/root/units
	cp $ROOT/usr/lib/systemd/system/ibmf-export.* $ROOT/root/units
	echo '[Unit]' > $ROOT/root/units/sysinit.target
	chown nobody "${file%/*}"
	mount -t cgroup2 cgroup2 $ROOT/sys/fs/cgroup
	unshare --mount --pid --kill-child --mount-proc --root=$ROOT \
		env -i container=other SYSTEMD_UNIT_PATH=/root/units SYSTEMD_GENERATOR_PATH=/nowhere \
		/usr/lib/systemd/systemd --unit=ibmf-export.timer < /dev/null &
	pid=$!
	wait_for -t 120 test -e "$file"
	grep -x 'ibmf_owner_msgs_sent_total{device="rxe0",port="1",owner="outsider"} 1' "$file"
	grep '^ibmf_attribute_requests_total{device="rxe0",' "$file"
	first=$(grep ^ibmf_export_timestamp "$file")
	wait_for -t 120 lacks "$file" "$first"
	kill -KILL $pid
	wait $pid 2> /dev/null || :
	rm -rf "$file" $ROOT/run/systemd
}

remove_packages() {
	system modprobe -r "${PRODUCT_MODULES[@]:1}"
	dpkg_quietly --purge ibmf-dkms ibmf-tools
	assert_eq "$(find /run/system/upper/{usr,var/lib/dkms} -name '*ibmf*')" '' 'files left'
}

for action in make_system install_packages use_modules use_from_outside use_timer remove_packages; do
	step $action
	$action
done
step 'done'
