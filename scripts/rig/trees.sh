# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Trees that the user has built: the kernel in KERNEL_TREE, and the OFED in OFED_TREE. The sandbox
# sees them read-only, as /tmp/kernel and /tmp/ofed, and what a guest needs is copied to the cache.

# tree_sum VARIABLE FILE..: checks that the tree has the files, and prints what changes with them.
tree_sum() {
	local tree=${!1-} file

	[[ -d $tree ]] || die "$1 must name a directory"
	for file in "${@:2}"; do
		[[ -e $tree/$file ]] || die "$1 has no $file: see Documentation/testing.rst"
	done
	(cd "$tree" && pwd -P && stat -c '%s %y' "${@:2}") | sha256sum
}

kernel_tree_sum() {
	tree_sum KERNEL_TREE scripts/Kbuild.include \
		arch/x86/boot/bzImage Module.symvers modules.order
}

ofed_tree_sum() {
	tree_sum OFED_TREE include/rdma/ib_mad.h Module.symvers drivers/infiniband/core/ib_core.ko
}

# share_tree DIRECTORY NAME
share_tree() {
	[[ " ${SANDBOX[*]} " == *" /tmp/$2 "* ]] || SANDBOX+=(--ro-bind "$(realpath "$1")" "/tmp/$2")
}

# copy_kernel_tree ID: sets RELEASE.
copy_kernel_tree() {
	local dir=$CACHE/kernels/$1

	rm -rf "$dir"
	mkdir -p "$dir/modules/kernel"
	ln -s /tmp/kernel "$dir/build"
	cp "$KERNEL_TREE/arch/x86/boot/bzImage" "$dir/vmlinuz"
	# Kbuild has changed its mind about both ends of these lines.
	sed -E 's|^(kernel/)?|kernel/|; s|\.k?o$|.ko|' "$KERNEL_TREE/modules.order" \
		> "$dir/modules/modules.order"
	sed 's|^|/|' "$dir/modules/modules.order" | grep -E "$STOCK_MODULES" | cut -d / -f 3- |
		env -C "$KERNEL_TREE" xargs -d '\n' cp --parents -t "$dir/modules/kernel"
	cp "$KERNEL_TREE"/modules.builtin* "$dir/modules"
	touch "$dir/modules/modules.builtin.modinfo"
	RELEASE=$(< "$KERNEL_TREE/include/config/kernel.release")
}

# add_ofed BASE_ID ID: the kernel of RELEASE, with OFED's modules in place of all that use RDMA.
add_ofed() {
	local base=$CACHE/kernels/$1 dir=$CACHE/kernels/$2 built

	[[ ! -e $dir/release ]] || return 0
	built=$(sandbox modinfo -F vermagic /tmp/ofed/drivers/infiniband/core/ib_core.ko)
	[[ ${built%% *} == "$RELEASE" ]] || die "OFED_TREE is built for ${built%% *}, not $RELEASE"
	rm -rf "$dir"
	mkdir "$dir"
	ln -s "../$1"/{build,vmlinuz} "$dir"
	cp -r "$base/modules" "$dir"
	rm -rf "$dir"/modules/kernel/drivers/infiniband
	find "$dir/modules" -name '*rdma.ko' -delete
	mkdir "$dir/modules/kernel/ofed"
	# OFED hides the modules that it does not provide, such as soft-RoCE, behind empty ones.
	find -H "$OFED_TREE"/{compat,drivers} -name modtest -prune -o -name '*.ko' \
		! -exec grep -qai 'description=[ -~]*dummy' {} ';' \
		-exec cp -t "$dir/modules/kernel/ofed" {} +
	sandbox scripts/rig/initrd.sh "/cache/kernels/$2" "$RELEASE"
	echo "$RELEASE" > "$dir/release"
}

# borrowed_cases KERNEL: no scenario names a supplied kernel, nor 5.10. Prints the kernel whose
# cases such a one runs, and nothing for the others.
borrowed_cases() {
	if [[ $1 == 5.10 || $1 == tree || (${OFED_TREE-} && $1 != host) ]]; then
		echo "${CASES_OF:-6.1}"
	fi
}
