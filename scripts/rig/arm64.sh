# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # rig.sh's other parts read its variables
#
# GUEST_ARCH=arm64: an emulated arm64 guest. The sandbox stays the x86-64 tree and cross-compiles,
# against a second Debian tree that is also the guest's root.

use_arm64() {
	local root=/cache/root-arm64

	[[ $GUEST_ARCH == arm64 ]] || die "GUEST_ARCH is either arm64 or empty"
	[[ ${KERNEL:=6.12} == 6.12 ]] || die "the only kernel for arm64 is 6.12"
	need_packages test
	need_packages cross arm64
	TREE_ARCH=arm64 need_lists arm64-guest

	QEMU=(qemu-system-aarch64 -machine 'virt,gic-version=3')
	# It has no pointer authentication, which is very slow to emulate, and runs 32-bit programs.
	GUEST_CPU=neoverse-n1 GUEST_TREE=root-arm64
	# On a busy machine, a step of this kernel's boot can outlast the usual watchdog.
	GUEST_OPTIONS='console=ttyAMA0 watchdog_thresh=60 rodata=off'
	# These are the largest pages that Debian builds a kernel with.
	GUEST_FLAVOUR=arm64-16k
	cross_environment arm64
	ENTER+=("${CROSS_ENV[@]}" 'CC32=arm-linux-gnueabihf-gcc-14 -Wl,-z,max-page-size=65536'
		"GUEST_ROOT=$root" "CPPFLAGS=--sysroot=$root" "LDFLAGS=--sysroot=$root"
		"PKG_CONFIG_SYSROOT_DIR=$root"
		"PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig")
}

# download_arm64_kernel DIR SUITE PACKAGE..: as download_kernel, but Kbuild's programs run here.
download_arm64_kernel() {
	local kbuild

	TREE_ARCH=arm64 download_kernel "$@"
	kbuild=$(dpkg-deb -f "$1"/linux-kbuild-*.deb Package)
	rm "$1"/linux-kbuild-*.deb
	apt_open "$2"
	(cd "$1" && apt_get download "$kbuild")
}
