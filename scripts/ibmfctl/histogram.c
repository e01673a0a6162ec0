// SPDX-License-Identifier: GPL-2.0-only
/* Latency, from cumulative buckets that are read one by one while replies keep coming. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "histogram.h"

#define BUCKET_PREFIX "rtt_le_"

uint64_t histogram_bound(const struct node *file)
{
	uint64_t bound;
	char *unit;

	if (!file->is_number || strncmp(file->name, BUCKET_PREFIX, strlen(BUCKET_PREFIX)))
		return 0;
	bound = strtoull(file->name + strlen(BUCKET_PREFIX), &unit, 10);
	return strcmp(unit, "us") ? 0 : bound;
}

/*
 * Each bucket was read after the one above it, so it may hold replies which that one lacks. They
 * are left for the next reading. Raising the upper buckets, or reading them later, would instead
 * show fast replies as slow ones.
 */
void histogram_settle(struct node *traffic)
{
	const struct node *above = node_find_number(traffic, HISTOGRAM_COUNT);

	for (size_t i = above ? traffic->count : 0; i--; ) {
		struct node *bucket = &traffic->children[i];

		if (!histogram_bound(bucket))
			continue;
		if (bucket->value > above->value)
			bucket->value = above->value;
		above = bucket;
	}
}

double histogram_mean(const struct node *now, const struct node *before)
{
	double count = node_growth(now, before, HISTOGRAM_COUNT);

	return count ? node_growth(now, before, HISTOGRAM_SUM) / count : NAN;
}

double histogram_percentile(const struct node *now, const struct node *before, int percent)
{
	double count = node_growth(now, before, HISTOGRAM_COUNT);

	if (!count)
		return NAN;
	for (const struct node *file = node_first(now); file; file = file->next) {
		uint64_t bound = histogram_bound(file);

		if (bound && node_growth(now, before, file->name) * 100.0 >= count * percent)
			return bound;
	}
	return INFINITY;
}
