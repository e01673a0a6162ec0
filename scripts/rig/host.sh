# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # rig.sh's other parts read its variables
#
# The machine that the rig runs on: where things are kept, the little that must be installed,
# and the sandbox in which everything else runs.

CACHE=${IBMF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ibmf}
# The sandbox and the guest see it as /src/.build, whatever their architecture.
BUILD=$SRC/.build${GUEST_ARCH:+/$GUEST_ARCH}
KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

say() { echo "== $*" >&2; }
die() { echo "ibmf: $*" >&2; exit 2; }

# locked FILE COMMAND..: checkouts share the cache, so whatever changes it takes turns.
locked() {
	local fd
	exec {fd}> "$1"
	if ! flock -n "$fd"; then
		say "waiting for another run (${1##*/})"
		flock "$fd"
	fi
	"${@:2}"
	exec {fd}>&-
}

as_root() {
	if ((EUID)); then sudo "$@"; else "$@"; fi
}

host_install() {
	say "about to install on this machine, with no kernel and no daemon: $*"
	as_root apt-get -qq update
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq install --no-install-recommends "$@" > /dev/null
}

host_setup() {
	local missing=()

	[[ $HOSTTYPE == x86_64 ]] || die "the rig needs an x86-64 machine"
	type -P bwrap > /dev/null || missing+=(bubblewrap)
	type -P xz > /dev/null || missing+=(xz-utils)
	[[ -e $KEYRING ]] || missing+=(debian-archive-keyring)
	if ! type -P apt-get dpkg-deb > /dev/null; then
		die "the rig unpacks Debian packages, and this machine lacks: apt dpkg ${missing[*]}
Install them, or use a Debian or Ubuntu container. Plain \"make\" needs none of this."
	fi
	((${#missing[@]} == 0)) || host_install "${missing[@]}"
	mkdir -p "$CACHE"/{locks,kernels} "$BUILD"
	CACHE=$(realpath "$CACHE")
	sandbox_setup
}

# Sets SANDBOX, the start of a command line that takes more bwrap options, then ENTER and a command.
# The paths inside are the same for every checkout, which lets them share one ccache.
sandbox_setup() {
	SANDBOX=(bwrap --die-with-parent --unshare-pid --unshare-net --unshare-ipc
		--ro-bind "$CACHE/root" / --proc /proc --dev /dev --perms 1777 --tmpfs /tmp
		--bind "$CACHE" /cache --ro-bind "$SRC" /src --bind "$BUILD" /src/.build
		--chdir /src)
	ENTER=(env -i PATH=/usr/lib/ccache:/usr/bin:/usr/sbin HOME=/tmp LC_ALL=C.UTF-8
		CCACHE_DIR=/cache/ccache CCACHE_MAXSIZE=2G CCACHE_DEPEND=1)
	SANDBOX_KILL=(kill)

	if ((EUID == 0)); then
		SANDBOX+=(--cap-drop ALL --cap-add CAP_DAC_OVERRIDE --cap-add CAP_FOWNER)
	elif ! bwrap --unshare-net --ro-bind / / true 2> /dev/null; then
		say "this machine gives users no namespaces, so sudo will make them"
		SANDBOX=(sudo "${SANDBOX[@]}")
		ENTER=(setpriv --reuid "$EUID" --regid "$(id -g)" --keep-groups "${ENTER[@]}")
		SANDBOX_KILL=(sudo kill)
	fi
}

# sandbox COMMAND..: run in the Debian tree, with the checkout at /src and the cache at /cache.
sandbox() { "${SANDBOX[@]}" "${ENTER[@]}" "$@"; }
