# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The start-up file of "make shell".

. "$SRC/tests/lib/case.sh"

# A failed assertion should not end the session.
fail() { echo "$*" >&2; return 1; }

rxe_pair
load labhca pair=1
load ib_umad
load ibmf_ping
load ibmf_tap
PS1='guest:\w# '
echo "Linux $(uname -r). The ports are in $IBMF and the checkout in $SRC. Ctrl-D ends the guest."
