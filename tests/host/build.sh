# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The README's steps for a real host, and plain make and make clean, in a copy of the checkout.

timeout=900

rig() { KERNEL=6.12 "$SRC/scripts/rig.sh" "$@"; }

# Prints a script for a guest, in which ROOT stands in for the machine's own root.
guest_steps() {
	cat <<-EOF
		load ib_umad
		rxe_pair
		mount --bind $1/lib/modules /usr/lib/modules
		PATH=$1/usr/local/bin:\$PATH
		$2
		tmux -S /tmp/tmux -f /dev/null new-session -d -x 100 '$3'
		madpeer request -d rxe0 --gid \$RXE1_GID --count 1000000 --no-check > /dev/null &
		on_screen() { tmux -S /tmp/tmux capture-pane -p | grep -E '^rxe0-1 +madpeer +[1-9]'; }
		wait_for on_screen
		umount /usr/lib/modules
	EOF
}

case_make_install_clean() {
	local here=/src/.build/plain lock make before steps kdir release

	# The compiler's cache knows a file by its path, so the copy is always in the same place.
	exec {lock}> "$SRC/.build/plain.lock"
	flock "$lock"
	rm -rf "$SRC/.build/plain"
	mkdir -p "$SRC/.build/plain/ibmf"
	cd "$SRC/.build/plain" || exit
	cp -r "$SRC"/{Makefile,Kbuild,include,drivers,scripts,tests} ibmf
	kdir=$(rig kdir)
	make=(rig exec make -s -j "$(nproc)" -C "$here/ibmf" KDIR="$kdir")
	"${make[@]}" clean
	before=$(find ibmf -type f | sort)

	"${make[@]}"
	assert_eq "$(find ibmf -name '*.ko' -printf '%h\n' | sort)" \
		"$(dirname ibmf/drivers/*/Kbuild | sort)" 'directories with a module'

	mapfile -t steps < <(sed -n '/^## On a real host/,/^## [^O]/s/^sudo //p' "$SRC/README.md")
	assert_eq "${#steps[@]}: ${steps[0]}, ${steps[2]}" '3: make install, ibmfctl top'
	"${make[@]}" install DESTDIR="$here/root"
	release=$(ls root/lib/modules)
	ln -s "${kdir%/*}"/modules/{kernel,modules.order,modules.builtin,modules.builtin.modinfo} \
		"root/lib/modules/$release"
	rig exec depmod -b "$here/root" "$release"
	guest_steps "$here/root" "${steps[@]:1}" > steps.sh
	rig run steps.sh

	"${make[@]}" clean
	assert_eq "$(find ibmf -type f | sort)" "$before" 'files after make clean'
}
