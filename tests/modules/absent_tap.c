// SPDX-License-Identifier: GPL-2.0-only
/* What a kernel without the tracepoints gets, which none of the guests' kernels would build. */
#include "../../drivers/tap/absent.c"
