/* SPDX-License-Identifier: GPL-2.0-only */
/* The tables that stat and top show. */
#ifndef TABLE_H
#define TABLE_H

#include "snapshot.h"

enum view { VIEW_PORTS, VIEW_OWNERS, VIEW_CLIENTS, VIEW_COUNT };

enum column {
	COLUMN_PORT,
	COLUMN_NAME,
	COLUMN_ID,
	COLUMN_PID,
	COLUMN_CLASS,
	COLUMN_CLIENTS,
	COLUMN_SENT,
	COLUMN_RECEIVED,
	COLUMN_RETRIES,
	COLUMN_TIMEOUTS,
	COLUMN_DROPS,
	COLUMN_ERRORS,
	COLUMN_ACTIVE,
	COLUMN_RTT,
	COLUMN_P99,
	COLUMN_COUNT
};

struct row {
	char *text[COLUMN_COUNT];
	double value[COLUMN_COUNT];
	size_t order;
};

struct table {
	struct row heading;
	struct row *rows;
	size_t count;
	int width[COLUMN_COUNT];	/* 0 for a column that is not shown */
	int gap;
};

/* Words on the command line. The parsers exit if there is no such word. */
const char *view_name(enum view view);
const char *column_name(enum column column);
enum view view_parse(const struct argp_state *state, const char *word);
enum column column_parse(const struct argp_state *state, const char *word);

/* What a snapshot must hold for @view. */
unsigned int view_parts(enum view view);
bool view_has_column(enum view view, enum column column);

/* Rates since @before; or totals, if that is NULL. */
struct table *table_build(enum view view, const struct snapshot *now,
			  const struct snapshot *before);
void table_free(struct table *table);
/* Names go upwards and figures downwards, unless @reverse. */
void table_sort(struct table *table, enum column column, bool reverse);
/* Gives up the least useful columns, though not @keep, until lines are at most @width wide. */
void table_fit(struct table *table, int width, enum column keep);
/* A cell with its padding and the gap before it, to free(). */
char *table_cell(const struct table *table, const struct row *row, enum column column);

#endif
