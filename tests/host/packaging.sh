# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Installing, by make and by packages, from a git clone of the working tree.

timeout=1800

. "$SRC/scripts/rig/host.sh"
. "$SRC/tests/packaging/settings.sh"

# boxed COMMAND..: in the Debian tree, with the clone as its directory. The case's own directory is
# /out, and its var/ and usr-src/ stand in for the machine's.
boxed() {
	"${SANDBOX[@]}" --bind "$PWD" /out --bind "$PWD/var" /var --bind "$PWD/usr-src" /usr/src \
		--bind "$PWD/clone" "$DKMS_BUILD" "${ENTER[@]}" \
		env -C "$DKMS_BUILD" "${CCACHE[@]}" "$@"
}

# kmake ARGUMENT..
kmake() { boxed make -s -j "$(nproc)" KDIR="$KDIR" "${QUICK_BUILD[@]}" "$@"; }

setup() {
	local git=(boxed git -c safe.directory='*' -c user.name=test -c user.email=)

	KDIR=$(KERNEL=6.12 "$SRC/scripts/rig.sh" kdir)
	host_setup
	RELEASE=$(< "$CACHE/$(dirname "${KDIR#/cache/}")/release")
	mkdir -p clone usr-src var/{lib/dpkg/updates,tmp}
	cp "$CACHE/apt/trixie/status" var/lib/dpkg
	cp -r "$SRC/tests/packaging/client" .

	"${git[@]}" init -q --bare /out/origin.git
	"${git[@]}" -C /src --git-dir=/out/origin.git --work-tree=/src add --all
	"${git[@]}" -C /src --git-dir=/out/origin.git --work-tree=/src commit -qm 'The working tree'
	"${git[@]}" clone -q file:///out/origin.git .
}

# The client's Kbuild file names the installed tree, and nothing else of ours.
build_client() {
	boxed make -s -C "$KDIR" M=/out/client IBMF_DIR=/out/root/usr/src/ibmf "${QUICK_BUILD[@]}"
}

case_make_install_and_uninstall() {
	local file module

	kmake ibmfctl KDIR=/nowhere
	assert_eq "$(boxed scripts/ibmfctl/ibmfctl --version)" "ibmfctl $VERSION"

	kmake install DESTDIR=/out/root
	for module in "${PRODUCT_MODULES[@]}"; do
		file=/out/root/lib/modules/$RELEASE/updates/ibmf/$module.ko
		assert_contains "$(boxed modinfo -F vermagic "$file")" "$RELEASE "
	done
	for file in clone/include/rdma/*.h; do
		cmp "$file" "root/usr/src/ibmf/${file#clone/}"
	done
	grep -q '^ExecStart=/usr/local/bin/ibmfctl ' root/usr/local/lib/systemd/system/*.service
	test -x root/usr/local/bin/ibmfctl
	assert_eq "$(boxed git -c safe.directory='*' status --short)" '' 'files that git should ignore'

	build_client
	assert_eq "$(boxed modinfo -F depends /out/client/outsider.ko)" ibmf

	echo kept > root/usr/local/share/ibmf/notes
	kmake uninstall DESTDIR=/out/root
	assert_eq "$(find root ! -type d -o -name '*ibmf*' | sort | xargs)" \
		'root/usr/local/share/ibmf root/usr/local/share/ibmf/notes'
}

# fake_ofed DIR CRC: the kernel's RDMA headers with a mark on them, and another symbol version.
fake_ofed() {
	local kernel=$CACHE/${KDIR#/cache/} dir=usr-src/$1

	mkdir -p "$dir"/include/{linux,rdma}
	echo '#define OFED_COMPAT' > "$dir/include/linux/compat-2.6.h"
	cat > "$dir/include/rdma/ib_mad.h" <<-END
		#ifndef OFED_COMPAT
		#error OFED's compat header must come first
		#endif
		#include_next <rdma/ib_mad.h>
	END
	sed -n "s/^0x[0-9a-f]*\(.*infiniband.core.ib_core.*\)/$2\1/p" "$kernel/Module.symvers" \
		> "$dir/Module.symvers"
}

ib_core_crc() {
	boxed modprobe --dump-modversions drivers/core/ibmf.ko | sed -n 's/\tib_register_client$//p'
}

case_ofed_is_preferred() {
	local source

	find clone/drivers -mindepth 1 -maxdepth 1 ! -name core ! -name compat -exec rm -r {} +
	fake_ofed ofa_kernel/default 0x0000dead
	echo KVERSION=5.14.0 > usr-src/ofa_kernel/default/configure.mk.kernel
	fake_ofed "ofa_kernel/x86_64/$RELEASE" 0x00000fed
	kmake
	assert_eq "$(ib_core_crc)" 0x00000fed
	for source in port main; do
		grep -q "/usr/src/ofa_kernel/x86_64/$RELEASE/include/rdma/ib_mad.h" \
			"clone/drivers/core/.$source.o.cmd"
	done

	boxed env KDIR="$KDIR" DESTDIR=/out/root scripts/packaging/install.sh install modules headers
	build_client
	grep -q /usr/src/ofa_kernel/x86_64/ client/.outsider.o.cmd
}

# ofed_choice [ARGUMENT..]: prints the tree that a build would use.
ofed_choice() {
	# shellcheck disable=SC2016 # make expands it
	boxed make -s -f drivers/compat/ofed.mk --eval 'show: ; @echo $(ofa-dir)' \
		KERNELRELEASE=9.9 "$@" show
}

case_ofed_search() {
	assert_eq "$(ofed_choice 2>&1)" ''
	fake_ofed ofa_kernel/default 0x1
	echo KVERSION=9.8 > usr-src/ofa_kernel/default/configure.mk.kernel
	assert_eq "$(ofed_choice)" ''
	assert_contains "$(ofed_choice 2>&1)" 'OFED is not built for 9.9'
	echo KVERSION=9.9 > usr-src/ofa_kernel/default/configure.mk.kernel
	assert_eq "$(ofed_choice)" /usr/src/ofa_kernel/default
	fake_ofed ofa_kernel-dkms/9.9 0x2
	assert_eq "$(ofed_choice)" /usr/src/ofa_kernel-dkms/9.9
	fake_ofed elsewhere 0x3
	assert_eq "$(ofed_choice OFA_DIR=/usr/src/elsewhere)" /usr/src/elsewhere
	assert_eq "$(ofed_choice OFA_DIR=none)" ''
	assert_fails ofed_choice OFA_DIR=/usr/src/typo 2> error
	assert_contains "$(< error)" 'OFA_DIR=/usr/src/typo must be'
}

# Linux 9.9 gets the ib_core that was built for RELEASE, through a link such as RHEL makes.
case_ofed_through_weak_updates() {
	local old=$RELEASE/extra/mlnx-ofa_kernel/ib_core.ko

	mkdir -p "modules/${old%/*}" modules/9.9/weak-updates
	SANDBOX+=(--bind "$PWD/modules" /usr/lib/modules)
	boxed cp "${KDIR%/*}/modules/kernel/drivers/infiniband/core/ib_core.ko" "/lib/modules/$old"
	fake_ofed "ofa_kernel/x86_64/$RELEASE" 0x1
	fake_ofed ofa_kernel/x86_64/9.8 0x2
	assert_eq "$(ofed_choice 2>&1)" ''

	ln -s "/lib/modules/$old" modules/9.9/weak-updates
	boxed depmod 9.9
	assert_eq "$(ofed_choice 2>&1)" "/usr/src/ofa_kernel/x86_64/$RELEASE"
	fake_ofed ofa_kernel/x86_64/9.9 0x3
	assert_eq "$(ofed_choice 2>&1)" /usr/src/ofa_kernel/x86_64/9.9
}

case_rpm_builds() {
	local tarball=/out/ibmf-$VERSION.tar.gz files

	boxed git -c safe.directory='*' archive --prefix="ibmf-$VERSION/" -o "$tarball" HEAD
	# The build's requirements are here as Debian packages, of which rpm knows nothing.
	boxed rpmbuild --quiet --nodeps --define '_topdir /out/rpm' -tb "$tarball"
	files=$(boxed sh -c 'rpm -qpl /out/rpm/RPMS/*/*.rpm')
	assert_contains "$files" "/usr/src/ibmf-$VERSION/dkms.conf"
	assert_contains "$files" /usr/src/ibmf/include/rdma/ibmf.h
	assert_contains "$files" /usr/bin/ibmfctl
}

build_debs() {
	local library

	# The tree's packages were only unpacked, so dpkg knows neither its libraries nor its vendor.
	for library in libc.6=libc6 libm.6=libc6 libjson-c.5=libjson-c5 libncursesw.6=libncursesw6 \
		libtinfo.6=libtinfo6 libmnl.0=libmnl0 libibumad.3=libibumad3; do
		echo "${library//[.=]/ }"
	done > clone/scripts/packaging/debian/shlibs.local
	boxed env DEB_VENDOR=Debian make deb &> deb.log || { tail -n 20 deb.log; false; }
}

case_debs_are_lintian_clean() {
	build_debs
	boxed sh -c 'lintian --allow-root --profile debian -I --fail-on error,warning .build/deb/*.changes'
}

# An emulated compiler is very slow, so the same sources are first compiled here,
# at the same path, into the compiler cache. In the guest a file that differs is compiled anew.
case_debs_install_in_a_clean_guest() {
	build_debs
	kmake
	tar -cf headers.tar -C "$CACHE/$(dirname "${KDIR#/cache/}")" usr
	cat > script.sh <<-END
		HANDED=/src${PWD#"$SRC"} KDIR=$KDIR
		. /src/tests/packaging/guest.sh
	END
	KERNEL=6.12 MEMORY=2048 TIMEOUT=1500 "$SRC/scripts/rig.sh" run script.sh
}
