/* SPDX-License-Identifier: GPL-2.0-only */
/* What stat and top can show: the counters of a snapshot, or in top the sums of flows. */
#ifndef VIEW_H
#define VIEW_H

#include "snapshot.h"
#include "table.h"

enum view {
	VIEW_PORTS,
	VIEW_OWNERS,
	VIEW_CLIENTS,
	VIEW_PEERS,
	VIEW_ATTRIBUTES,
	VIEW_USERS,
	VIEW_COUNT,
	COUNTER_VIEWS = VIEW_PEERS,
};

const char *view_name(enum view view);
/* Exits unless @word names one of the first @count views. */
enum view view_parse(const struct argp_state *state, const char *word, enum view count);

/* What a snapshot must hold for @view. */
unsigned int view_parts(enum view view);
/* The keys by which a view sums flows, or 0 for a view of counters. */
unsigned int view_keys(enum view view);
bool view_has_column(enum view view, enum column column);

/* Rates since @before; or totals, if that is NULL. */
struct table *counter_table(enum view view, const struct snapshot *now,
			    const struct snapshot *before);

#endif
