/* SPDX-License-Identifier: GPL-2.0-only */
/* The request-to-reply times in a traffic/ directory, which may be NULL. */
#ifndef HISTOGRAM_H
#define HISTOGRAM_H

#include "sysfs.h"

#define HISTOGRAM_COUNT	"rtt_count"
#define HISTOGRAM_SUM	"rtt_sum_us"
#define USEC_PER_SEC	1e6

/* A bucket's upper bound in microseconds, or 0 for any other file. */
uint64_t histogram_bound(const struct node *file);
/* Makes the buckets agree with each other and with the count. */
void histogram_settle(struct node *traffic);

/* These cover the replies since @before, in microseconds, and give NAN if there were none. */
double histogram_mean(const struct node *now, const struct node *before);
/* The bound of the bucket that holds the percentile; INFINITY past the last. */
double histogram_percentile(const struct node *now, const struct node *before, int percent);

#endif
