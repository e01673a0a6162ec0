#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Stands in for make where the tests run DKMS. The first build of some sources, with some arguments,
# for some kernel is a real one, and later ones get its modules. A guest can only take, since it
# would compile for a quarter of an hour.
set -eu -o pipefail
kept=/cache/packaging
arguments=()

[[ $PWD == /var/lib/dkms/ibmf/* && " $* " == *' modules '* ]] || exec /usr/bin/make "$@"

for argument; do
	[[ $argument == -j* ]] || arguments+=("$argument")
	[[ $argument != /lib/modules/* ]] || arguments+=("$(realpath "$argument")")
done
sum=$(find . -type f ! -name make.log ! -name dkms.conf -exec sha256sum {} + | LC_ALL=C sort |
	cat - <(echo "${arguments[*]}") | sha256sum)
archive=$kept/modules-${sum:0:16}.tar

if [[ -e $archive ]]; then
	# What has not been touched for a day is deleted.
	[[ ! -w $kept ]] || touch "$archive"
	exec tar -xf "$archive"
fi
[[ -w $kept ]] || { echo "these sources were not built outside the guest: make $*" >&2; exit 1; }
# Under fakeroot every header would cost a message to its daemon.
env -u LD_PRELOAD /usr/bin/make "$@"
partial=$(mktemp "$archive.XXXX")
tar -cf "$partial" Module.symvers drivers/*/*.ko
mv "$partial" "$archive"
