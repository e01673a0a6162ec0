# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For tests/host/packaging.sh: building the packages, and a system in the sandbox on which the real
# dpkg and DKMS install them at full speed. No module is loaded there.

ROOT=$PWD/system
WRITABLE=(etc run var usr/{bin,lib,libexec,share,src})

# build_deb DIR: from the sources in /out/DIR, into /out/built.
build_deb() {
	local library

	# The tree's packages were only unpacked, so dpkg knows neither its libraries nor its vendor.
	for library in libc.6=libc6 libm.6=libc6 libjson-c.5=libjson-c5 libncursesw.6=libncursesw6 \
		libtinfo.6=libtinfo6 libmnl.0=libmnl0 libibmad.5=libibmad5 libibumad.3=libibumad3; do
		echo "${library//[.=]/ }"
	done > "$1/scripts/packaging/debian/shlibs.local"
	boxed env DEB_VENDOR=Debian make -C "/out/$1" deb && mv "$1/.build/deb" built
}

# The build's requirements are here as Debian packages, of which rpm knows nothing.
build_rpm() {
	tar -czf "$1.tar.gz" "$1" &&
		boxed rpmbuild --nodeps --define '_topdir /out/rpm' -tb "/out/$1.tar.gz" &&
		mkdir built && mv rpm/RPMS/*/ibmf-{dkms,tools}-[0-9]*.rpm built
}

# export_sources old|new: prints a tar file of the last release, or of the working tree.
export_sources() {
	local git=(git -c safe.directory='*')

	if [[ $1 == new ]]; then
		boxed "${git[@]}" archive HEAD
	elif "${git[@]}" -C "$SRC" cat-file -e "$OLD_COMMIT"; then
		"${git[@]}" -C "$SRC" archive "$OLD_COMMIT"
	else
		fail "upgrading from release $OLD_VERSION needs git, and commit $OLD_COMMIT." \
			'In a shallow clone, run: git fetch --unshallow'
	fi
}

# get_packages deb|rpm old|new: puts them in old/ or new/. The same sources are built only once.
get_packages() {
	local dir=ibmf-$VERSION kept=$CACHE/packaging sum store

	[[ $2 == new ]] || dir=ibmf-$OLD_VERSION
	mkdir -p "$dir" "$2" "$kept"
	export_sources "$2" > sources.tar
	tar -xf sources.tar -C "$dir" --exclude=tests --exclude=scripts/rig
	sum=$(find "$dir" -type f -exec sha256sum {} + | sort | sha256sum)
	store=$kept/$1-${sum:0:16}
	find "$kept" -mindepth 1 -maxdepth 1 -mtime +0 -exec rm -rf {} +
	if [[ ! -e $store ]]; then
		"build_$1" "$dir" &> build.log || { tail -n 20 build.log; false; }
		mv -T built "$store" || test -e "$store"
	fi
	touch "$store"
	cp "$store"/* "$2"
	rm -rf "$dir" rpm
}

# The Debian tree itself stays read-only. Each directory that our packages write to is replaced by
# one of the case's own, with links to what it held.
make_system() {
	local dir

	mkdir -p "${WRITABLE[@]/#/$ROOT/}" "$ROOT"/{usr/lib/systemd,var/{lib/{dkms,dpkg},log,tmp}}
	cp -a "$CACHE/root/etc" "$ROOT"
	cp "$CACHE/apt/trixie/status" "$ROOT/var/lib/dpkg"
	# No boot loader or initramfs is here to be updated.
	find "$ROOT/etc/kernel" -type f ! -name dkms -delete
	for dir in usr/{bin,lib,lib/systemd,libexec,share}; do
		find "$CACHE/root/$dir" -mindepth 1 -maxdepth 1 ! -path '*/usr/lib/systemd' \
			-printf "/tmp/tree/$dir/%P\0" | xargs -0 ln -st "$ROOT/$dir"
	done
	rm -f "$ROOT"/usr/lib/{modprobe.d,modules,modules-load.d,systemd/system,udev} \
		"$ROOT"/usr/share/{bash-completion,doc,man}
	mkdir "$ROOT/usr/lib/modules"
	prepare_system
}

system() {
	local dir as_root=() binds=(--bind "$PWD" /out --ro-bind "$CACHE/root" /tmp/tree)

	for dir in "${WRITABLE[@]}"; do
		binds+=(--bind "$ROOT/$dir" "/$dir")
	done
	((EUID == 0)) || as_root=(fakeroot-sysv)
	"${SANDBOX[@]}" "${binds[@]}" "${ENTER[@]}" env PATH="$SYSTEM_PATH" "${as_root[@]}" "$@"
}

# install_debs old|new
install_debs() {
	local files=("$1"/ibmf-{dkms,tools}_*.deb)

	dpkg_quietly --install "${files[@]/#//out/}"
}

# fill_kernel DIR RELEASE HEADERS: a kernel's files, with ib_core and its kin as its only modules.
fill_kernel() {
	local modules=$1/usr/lib/modules/$2 stock=$CACHE/${KDIR#/cache/}

	mkdir -p "$modules/kernel"
	cp -r "${stock%/*}/modules/kernel/drivers/infiniband/core" "$modules/kernel"
	cp "${stock%/*}"/modules/modules.{order,builtin,builtin.modinfo} "$modules"
	ln -sfn "$3" "$modules/build"
}

# add_kernel RELEASE HEADERS: one that was there before ibmf.
add_kernel() {
	fill_kernel "$ROOT" "$@"
	system depmod "$1"
}

# install_kernel RELEASE HEADERS: from a package that runs the hooks as Debian's kernels do.
install_kernel() {
	mkdir -p "linux-$1/DEBIAN"
	fill_kernel "linux-$1" "$@"
	printf '%s\n' "Package: linux-image-$1" 'Version: 1' 'Architecture: amd64' \
		'Maintainer: test' 'Description: a kernel' > "linux-$1/DEBIAN/control"
	cat > "linux-$1/DEBIAN/postinst" <<-END
		#!/bin/sh -e
		depmod $1
		run-parts --report --exit-on-error --arg=$1 --arg=/boot/vmlinuz-$1 /etc/kernel/postinst.d
	END
	chmod 755 "linux-$1/DEBIAN"{,/postinst}
	system dpkg-deb -Znone --root-owner-group --build "/out/linux-$1"
	dpkg_quietly --install "/out/linux-$1.deb"
}
