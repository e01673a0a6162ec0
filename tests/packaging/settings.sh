# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
#
# What the two halves of the packaging test must agree on.

VERSION=$(< "$SRC/scripts/packaging/version")
PRODUCT_MODULES=(ibmf ibmf_hw ibmf_ping ibmf_pm ibmf_sa ibmf_tap ibmf_umad)
DKMS_BUILD=/var/lib/dkms/ibmf/$VERSION/build
# No debugging information, which DKMS would strip anyway.
QUICK_BUILD=(KCFLAGS=-g0 CONFIG_DEBUG_INFO_BTF_MODULES= CONFIG_PAHOLE_VERSION=0)
# Hashing the kernel's headers is slow in an emulator, so a header with the same size and time
# counts as unchanged. Packaging gives our own files new times, so their contents are compared.
CCACHE=(CCACHE_NAMESPACE=packaging 'CCACHE_SLOPPINESS=file_stat_matches,file_stat_matches_ctime')
