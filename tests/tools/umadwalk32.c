// SPDX-License-Identifier: GPL-2.0-only
/* umadwalk as a 32-bit program. */

// build: -m32 -static tests/tools/walk/exchange.c tests/tools/walk/io.c
// build: tests/tools/walk/nodes.c tests/tools/walk/register.c tests/tools/walk/rmpp.c
#include "umadwalk.c"
