// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "table.h"

static const struct {
	const char *name;
	const char *heading;
	enum { TEXT, FIGURE, TOTAL } kind;
} columns[COLUMN_COUNT] = {
	[COLUMN_PORT] = { "port", "PORT", TEXT },
	[COLUMN_NAME] = { "name", "OWNER", TEXT },
	[COLUMN_USER] = { "user", "USER", TEXT },
	[COLUMN_CGROUP] = { "cgroup", "CGROUP", TEXT },
	[COLUMN_DIRECTION] = { "direction", "DIR", TEXT },
	[COLUMN_PEER] = { "peer", "PEER", TEXT },
	[COLUMN_SERVICE] = { "service", "SERVICE", TEXT },
	[COLUMN_ID] = { "id", "ID", FIGURE },
	[COLUMN_PID] = { "pid", "PID", FIGURE },
	[COLUMN_CLASS] = { "class", "CLASS", FIGURE },
	[COLUMN_METHOD] = { "method", "METHOD", TEXT },
	[COLUMN_ATTR] = { "attr", "ATTRIBUTE", TEXT },
	[COLUMN_CLIENTS] = { "clients", "CLIENTS", FIGURE },
	[COLUMN_SENT] = { "sent", "SENT", TOTAL },
	[COLUMN_RECEIVED] = { "received", "RECV", TOTAL },
	[COLUMN_REQUESTS] = { "requests", "REQUESTS", TOTAL },
	[COLUMN_REPLIES] = { "replies", "REPLIES", TOTAL },
	[COLUMN_ATTEMPTS] = { "attempts", "TRIED", TOTAL },
	[COLUMN_ESTABLISHED] = { "established", "OK", TOTAL },
	[COLUMN_REJECTED] = { "rejected", "REJECT", TOTAL },
	[COLUMN_RETRIES] = { "retries", "RETRY", TOTAL },
	[COLUMN_TIMEOUTS] = { "timeouts", "TIMEOUT", TOTAL },
	[COLUMN_DROPS] = { "drops", "DROP", TOTAL },
	[COLUMN_ERRORS] = { "errors", "ERROR", TOTAL },
	[COLUMN_DISCONNECTS] = { "disconnects", "CLOSED", TOTAL },
	[COLUMN_ACTIVE] = { "active", "ACTIVE", FIGURE },
	[COLUMN_RTT] = { "rtt", "RTT", FIGURE },
	[COLUMN_P99] = { "p99", "P99", FIGURE },
	[COLUMN_BACKLOG] = { "backlog", "BACKLOG", FIGURE },
	[COLUMN_ANSWER] = { "answer", "ANSWER", FIGURE },
	[COLUMN_SETUP] = { "setup", "SETUP", FIGURE },
	[COLUMN_REASON] = { "reason", "REASON", TEXT },
};

struct sort_order {
	enum column column;
	bool reverse;
};

const char *column_name(enum column column)
{
	return columns[column].name;
}

enum column column_parse(const struct argp_state *state, const char *word)
{
	char choices[COLUMN_COUNT * 16] = "";

	/* It is what JSON and sysfs call the figure. */
	if (!strcasecmp(word, "unanswered"))
		return COLUMN_TIMEOUTS;
	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		if (!strcasecmp(word, columns[column].name) ||
		    !strcasecmp(word, columns[column].heading))
			return column;
		strcat(strcat(choices, " "), columns[column].name);
	}
	argp_error(state, "there is no column '%s'; choose from:%s", text_for_terminal(word),
		   choices);
	return COLUMN_COUNT;
}

static bool holds_names(enum column column)
{
	return columns[column].kind == TEXT;
}

void row_set_number(struct row *row, enum column column, double value)
{
	row->value[column] = value;
	row->text[column] = format("%.0f", value);
}

void row_set_rate(struct row *row, enum column column, double rise, double seconds)
{
	double rate;

	if (!seconds || !rise) {
		row_set_number(row, column, rise);
		return;
	}
	rate = rise / seconds;
	row->value[column] = rate;
	/* One timeout in a long interval must not read as none. */
	row->text[column] = rate < 0.05 ? format("<0.1") : format("%.*f", rate < 100, rate);
}

void row_set_time(struct row *row, enum column column, const char *prefix, double us)
{
	row->value[column] = isnan(us) ? -1 : us;
	if (isnan(us))
		row->text[column] = format("-");
	else if (isinf(us))
		row->text[column] = format("slow");
	else if (us < 999.5)
		row->text[column] = format("%s%.0fus", prefix, us);
	else if (us < 999500)
		row->text[column] = format("%s%.*fms", prefix, us < 9950, us / 1000);
	else
		row->text[column] = format("%s%.1fs", prefix, us / 1e6);
}

static void measure(struct table *table, const struct row *row)
{
	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		int width = table->heading.text[column] ? text_width(row->text[column]) : 0;

		if (width > table->width[column])
			table->width[column] = width;
	}
}

struct table *table_new(uint64_t shown, bool rates)
{
	struct table *table = must(calloc(1, sizeof(*table)));

	table->gap = 2;
	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		const char *unit = rates && columns[column].kind == TOTAL ? "/s" : "";

		if (shown & COLUMN_BIT(column))
			table->heading.text[column] = format("%s%s", columns[column].heading, unit);
	}
	measure(table, &table->heading);
	return table;
}

void table_add(struct table *table, const struct row *row)
{
	measure(table, row);
	table->rows = grow_array(table->rows, table->count, sizeof(*row));
	table->rows[table->count] = *row;
	table->rows[table->count].order = table->count;
	table->count++;
}

static void clear_row(struct row *row)
{
	for (enum column column = 0; column < COLUMN_COUNT; column++)
		free(row->text[column]);
}

void table_free(struct table *table)
{
	clear_row(&table->heading);
	for (size_t i = 0; i < table->count; i++)
		clear_row(&table->rows[i]);
	free(table->rows);
	free(table);
}

static int compare_rows(const void *first, const void *second, void *context)
{
	const struct row *a = first, *b = second;
	const struct sort_order *order = context;
	enum column column = order->column;
	int result;

	if (holds_names(column))
		result = strverscmp(a->text[column], b->text[column]);
	else
		result = (a->value[column] < b->value[column]) -
			 (a->value[column] > b->value[column]);
	if (!result)
		return a->order < b->order ? -1 : 1;
	return order->reverse ? -result : result;
}

void table_sort(struct table *table, enum column column, bool reverse)
{
	struct sort_order order = { .column = column, .reverse = reverse };

	if (table->count && table->heading.text[column])
		qsort_r(table->rows, table->count, sizeof(*table->rows), compare_rows, &order);
}

static int line_width(const struct table *table)
{
	int width = -table->gap;

	for (enum column column = 0; column < COLUMN_COUNT; column++)
		if (table->width[column])
			width += table->gap + table->width[column];
	return width;
}

void table_fit(struct table *table, int width, enum column keep)
{
	static const enum column spare[] = {
		COLUMN_ID, COLUMN_ACTIVE, COLUMN_ANSWER, COLUMN_BACKLOG, COLUMN_DISCONNECTS,
		COLUMN_SETUP, COLUMN_REPLIES, COLUMN_CLASS, COLUMN_ERRORS, COLUMN_RETRIES,
		COLUMN_P99, COLUMN_METHOD, COLUMN_CLIENTS, COLUMN_PID, COLUMN_RECEIVED,
		COLUMN_DROPS, COLUMN_RTT,
	};
	static const enum column last[] = { COLUMN_TIMEOUTS, COLUMN_SENT };

	if (line_width(table) > width)
		table->gap = 1;
	for (size_t i = 0; i < ARRAY_SIZE(spare) && line_width(table) > width; i++)
		if (spare[i] != keep)
			table->width[spare[i]] = 0;
	/* In a table of connections, the line had better wrap than lose its timeouts. */
	for (size_t i = 0; i < ARRAY_SIZE(last) && line_width(table) > width; i++)
		if (last[i] != keep && table->width[COLUMN_SENT])
			table->width[last[i]] = 0;
}

static bool shows_any(const struct table *table, enum column from, enum column before)
{
	while (from < before && !table->width[from])
		from++;
	return from < before;
}

char *table_cell(const struct table *table, const struct row *row, enum column column)
{
	const char *text = row->text[column];
	int gap = shows_any(table, 0, column) ? table->gap : 0;
	int padding;

	if (!table->width[column])
		return must(strdup(""));
	padding = table->width[column] - text_width(text);
	if (holds_names(column))
		return format("%*s%s%*s", gap, "", text,
			      shows_any(table, column + 1, COLUMN_COUNT) ? padding : 0, "");
	return format("%*s%s", gap + padding, "", text);
}

static void print_row(const struct table *table, const struct row *row)
{
	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		char *cell = table->width[column] ? table_cell(table, row, column) : NULL;

		fputs(cell ?: "", stdout);
		free(cell);
	}
	putchar('\n');
}

void table_print(struct table *table, enum column keep)
{
	struct winsize terminal;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) && terminal.ws_col)
		table_fit(table, terminal.ws_col, keep);
	if (table->count)
		print_row(table, &table->heading);
	for (size_t i = 0; i < table->count; i++)
		print_row(table, &table->rows[i]);
}
