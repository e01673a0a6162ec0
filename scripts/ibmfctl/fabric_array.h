/* SPDX-License-Identifier: GPL-2.0-only */
/* Arrays that grow one element at a time. */
#ifndef FABRIC_ARRAY_H
#define FABRIC_ARRAY_H

#include <stdlib.h>

#include "ibmfctl.h"

/* For qsort(): the difference of two 64-bit numbers does not fit in an int. */
static inline int compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* Returns @array, which has @count elements, with room for one more. */
static inline void *fabric_grow(void *array, size_t count, size_t size)
{
	/* It is full at each power of two. */
	return count & (count - 1) ? array : must(reallocarray(array, count * 2 ?: 1, size));
}

#endif
