# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Cases that never end. tests/host/rig.sh runs them.

kernels=6.12 timeout=5

case_sleep() { sleep 1000; }
case_hang() { load planted bug=hang; sleep 1000; }
