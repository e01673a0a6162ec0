/* SPDX-License-Identifier: GPL-2.0-only */
/* What each counter means, and its name as a metric. */
#ifndef CATALOG_H
#define CATALOG_H

#include <stdbool.h>

/* The scale of a file in microseconds, which becomes a metric in seconds. */
#define SCALE_MICRO 0

struct metric {
	const char *file;
	const char *name;	/* after the prefix, and before "_total" */
	bool is_total;
	unsigned int scale;	/* what turns the file's unit into a base unit */
	const char *help;
};

struct metric_set {
	const char *dir;	/* below a port's */
	const char *prefix;
	const struct metric *metrics;
};

/* Every list ends with an empty entry. */
extern const struct metric_set port_metrics[];
extern const struct metric_set owner_metrics;
extern const struct metric_set umad_metrics;

bool catalog_is_total(const struct metric_set *set, const char *file);

#endif
