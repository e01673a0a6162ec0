# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# "make unit", as a part of every run of the host's cases.

timeout=600

case_ibmfctl() { T='' "$SRC/scripts/rig.sh" unit; }
