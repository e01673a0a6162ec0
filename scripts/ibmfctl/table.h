/* SPDX-License-Identifier: GPL-2.0-only */
/* Tables for people: sorted, aligned, and fitted to the terminal. */
#ifndef TABLE_H
#define TABLE_H

#include "ibmfctl.h"

/* Every table has some of these, in this order. */
enum column {
	COLUMN_PORT,
	COLUMN_NAME,
	COLUMN_USER,
	COLUMN_CGROUP,
	COLUMN_DIRECTION,
	COLUMN_PEER,
	COLUMN_SERVICE,
	COLUMN_ID,
	COLUMN_PID,
	COLUMN_CLASS,
	COLUMN_METHOD,
	COLUMN_ATTR,
	COLUMN_CLIENTS,
	COLUMN_SENT,
	COLUMN_RECEIVED,
	COLUMN_REQUESTS,
	COLUMN_REPLIES,
	COLUMN_ATTEMPTS,
	COLUMN_ESTABLISHED,
	COLUMN_REJECTED,
	COLUMN_RETRIES,
	COLUMN_TIMEOUTS,
	COLUMN_DROPS,
	COLUMN_ERRORS,
	COLUMN_DISCONNECTS,
	COLUMN_ACTIVE,
	COLUMN_RTT,
	COLUMN_P99,
	COLUMN_BACKLOG,
	COLUMN_ANSWER,
	COLUMN_SETUP,
	COLUMN_REASON,
	COLUMN_COUNT
};

#define COLUMN_BIT(column) (UINT64_C(1) << (column))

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

/* A column's word on the command line. The parser exits if there is no such word. */
const char *column_name(enum column column);
enum column column_parse(const struct argp_state *state, const char *word);

void row_set_number(struct row *row, enum column column, double value);
/* @rise in each second, or @rise itself if @seconds is 0. */
void row_set_rate(struct row *row, enum column column, double rise, double seconds);
/* @us is NAN for no time, and infinite for one past all bounds. */
void row_set_time(struct row *row, enum column column, const char *prefix, double us);

struct table *table_new(uint64_t columns, bool rates);
/* The row has a text for each of the table's columns, and those become the table's. */
void table_add(struct table *table, const struct row *row);
void table_free(struct table *table);
/* Names go upwards and figures downwards, unless @reverse. */
void table_sort(struct table *table, enum column column, bool reverse);
/* Gives up the least useful columns, though not @keep, until lines are at most @width wide. */
void table_fit(struct table *table, int width, enum column keep);
/* A cell with its padding and the gap before it, to free(). */
char *table_cell(const struct table *table, const struct row *row, enum column column);
/* Prints a table that has rows, fitted to standard output if that is a terminal. */
void table_print(struct table *table, enum column keep);

#endif
