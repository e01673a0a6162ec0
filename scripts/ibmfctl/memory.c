// SPDX-License-Identifier: GPL-2.0-only
/* Allocations, whose failure is fatal. */
#include <stdarg.h>
#include <stdlib.h>

#include "ibmfctl.h"

void *must(void *pointer)
{
	if (!pointer)
		error(STATUS_FAILED, 0, "out of memory");
	return pointer;
}

char *format(const char *template, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, template);
	len = vasprintf(&text, template, args);
	va_end(args);
	return must(len < 0 ? NULL : text);
}

void *grow_array(void *array, size_t count, size_t size)
{
	/* It is full at each power of two. */
	return count & (count - 1) ? array : must(reallocarray(array, count * 2 ?: 1, size));
}
