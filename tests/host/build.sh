# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The README's steps for a real host: plain make, insmod and make clean, in a copy of the checkout.

timeout=900

rig() { KERNEL=6.12 "$SRC/scripts/rig.sh" "$@"; }

case_make_insmod_clean() {
	local copy=/src/${PWD#"$SRC"/}/ibmf make before

	mkdir ibmf
	cp -r "$SRC"/{Makefile,Kbuild,include,drivers,scripts,tests} ibmf
	make=(rig exec make -s -j "$(nproc)" -C "$copy" KDIR="$(rig kdir)")
	"${make[@]}" clean
	before=$(find ibmf -type f | sort)

	"${make[@]}"
	assert_eq "$(find ibmf -name '*.ko' -printf '%h\n' | sort)" \
		"$(dirname ibmf/drivers/*/Kbuild | sort)" 'directories with a module'

	cat > steps.sh <<-EOF
		cd $copy
		rxe_pair
		$(sed -n '/^## On a real host/,/^## [^O]/s/^sudo //p' "$SRC/README.md")
		assert_counter rxe0-1 clients_registered 1
		rmmod ibmf_ping ibmf
	EOF
	rig run steps.sh

	"${make[@]}" clean
	assert_eq "$(find ibmf -type f | sort)" "$before" 'files after make clean'
}
