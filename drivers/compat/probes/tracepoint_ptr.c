// SPDX-License-Identifier: GPL-2.0-only
#include <linux/tracepoint.h>

static struct tracepoint *probe(tracepoint_ptr_t *pointer)
{
	return tracepoint_ptr_deref(pointer);
}
