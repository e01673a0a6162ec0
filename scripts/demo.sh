# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What "make demo" runs in its guest, with the helpers of tests/lib.

echo "Joining two soft-RoCE devices, rxe0 and rxe1, back to back."
rxe_pair
rdma link
