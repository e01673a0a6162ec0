# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# "make cross": compiling for other architectures, against the headers of the source of 6.12.

# The first two have 64 KiB pages. powerpc is big-endian and has 32 bits.
CROSS_ARCHES=(arm64 ppc64el powerpc)
declare -A CROSS_TRIPLET=([arm64]=aarch64-linux-gnu [ppc64el]=powerpc64le-linux-gnu
	[powerpc]=powerpc-linux-gnu)
declare -A CROSS_KERNEL_ARCH=([arm64]=arm64 [ppc64el]=powerpc [powerpc]=powerpc)
# What each adds to cross.config.
declare -A CROSS_CONFIG=(
	[arm64]='ARM64_64K_PAGES=y COMPAT=y FRAME_WARN=2048'
	[ppc64el]='PPC64=y CPU_LITTLE_ENDIAN=y PPC_PSERIES=y PPC_64K_PAGES=y FRAME_WARN=2048'
	[powerpc]='PPC_BOOK3S_32=y CPU_BIG_ENDIAN=y PPC_CHRP=y FRAME_WARN=1024'
)

# cross_environment ARCH: sets CROSS_ENV to the variables that make Kbuild compile for it.
cross_environment() {
	local prefix=${CROSS_TRIPLET[$1]}-

	# Kbuild takes CC only from its command line, which MAKEFLAGS is part of.
	CROSS_ENV=("ARCH=${CROSS_KERNEL_ARCH[$1]}" "CROSS_COMPILE=$prefix" "MAKEFLAGS=CC=${prefix}gcc-14")
}

# cross_compile ARCH
cross_compile() {
	local options config id

	read -ra options <<< "${CROSS_CONFIG[$1]}"
	config=$(grep ^CONFIG_ "$SRC/scripts/rig/cross.config"; printf 'CONFIG_%s\n' "${options[@]}")
	id=$(sha256sum <<< "$SOURCE_DIR $config")
	id=cross-$1-${id:0:8}

	say "compiling for $1"
	cross_environment "$1"
	sandbox "${CROSS_ENV[@]}" flock /cache/locks/cross scripts/rig/cross-headers.sh \
		"/cache/kernels/$id" "$SOURCE_DIR" <<< "$config" || return
	sandbox "${CROSS_ENV[@]}" flock ".build/$id.lock" scripts/rig/cross-build.sh \
		"/src/.build/$id" "/cache/kernels/$id"
}

# run_cross [ARCH..]
run_cross() {
	local arch failed=()

	(($#)) || set -- "${CROSS_ARCHES[@]}"
	for arch; do
		[[ ${CROSS_TRIPLET[$arch]-} ]] ||
			die "cannot compile for \"$arch\": choose from ${CROSS_ARCHES[*]}"
	done
	need_packages test
	need_packages cross
	need_source
	for arch; do
		cross_compile "$arch" || failed+=("$arch")
	done
	if ((${#failed[@]})); then
		echo "compiling failed for: ${failed[*]}"
		return 1
	fi
	echo "compiled without a warning for: $*"
}
