/* SPDX-License-Identifier: GPL-2.0-only */
/* Flows and connections as tables, and flows as JSON. */
#ifndef RECORD_TABLE_H
#define RECORD_TABLE_H

#include "query.h"
#include "table.h"

/* The columns that show @keys, and how a record fills them. */
uint64_t key_columns(unsigned int keys);
void row_set_keys(struct row *row, struct query *query, const struct record *record,
		  unsigned int keys);

/* An attribute's name depends on its class, so a table for people keeps both. */
static inline unsigned int keys_for_people(unsigned int keys)
{
	return keys & KEY_ATTR ? keys | KEY_CLASS : keys;
}

/* @flows have risen in @seconds, or are totals if that is 0. Only the first @count are taken. */
struct table *flow_table(struct query *query, const struct records *flows, size_t count,
			 unsigned int keys, double seconds);
uint64_t flow_columns(unsigned int keys);
void flows_print_json(struct query *query, const struct records *flows, size_t count,
		      unsigned int keys, double seconds);

#endif
