// SPDX-License-Identifier: GPL-2.0-only
/* Turns snapshots into rows of text. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "histogram.h"
#include "table.h"

#define PORTS	(1 << VIEW_PORTS)
#define OWNERS	(1 << VIEW_OWNERS)
#define CLIENTS	(1 << VIEW_CLIENTS)
#define ALL	(PORTS | OWNERS | CLIENTS)

static const char * const views[VIEW_COUNT] = { "ports", "owners", "clients" };

static const struct {
	const char *name;
	const char *heading;
	unsigned int views;
	/* The totals that add up to it, if it is one that has a rate. */
	const char *totals[3];
} columns[COLUMN_COUNT] = {
	[COLUMN_PORT]	  = { "port", "PORT", ALL, {} },
	[COLUMN_NAME]	  = { "name", "OWNER", OWNERS | CLIENTS, {} },
	[COLUMN_ID]	  = { "id", "ID", CLIENTS, {} },
	[COLUMN_PID]	  = { "pid", "PID", CLIENTS, {} },
	[COLUMN_CLASS]	  = { "class", "CLASS", CLIENTS, {} },
	[COLUMN_CLIENTS]  = { "clients", "CLIENTS", PORTS, {} },
	[COLUMN_SENT]	  = { "sent", "SENT", ALL, { "msgs_sent" } },
	[COLUMN_RECEIVED] = { "received", "RECV", ALL, { "msgs_received" } },
	[COLUMN_RETRIES]  = { "retries", "RETRY", ALL, { "retries" } },
	[COLUMN_TIMEOUTS] = { "timeouts", "TIMEOUT", ALL, { "unanswered" } },
	[COLUMN_DROPS]	  = { "drops", "DROP", ALL, { "recv_dropped", "sends_refused" } },
	[COLUMN_ERRORS]	  = { "errors", "ERROR", ALL,
			      { "error_replies", "send_pkt_failed", "rmpp_errors" } },
	[COLUMN_ACTIVE]	  = { "active", "ACTIVE", ALL, {} },
	[COLUMN_RTT]	  = { "rtt", "RTT", ALL, {} },
	[COLUMN_P99]	  = { "p99", "P99", ALL, {} },
};

/* The directory that a row shows, now and before. */
struct source {
	const struct node *port;
	const struct node *now;
	const struct node *before;
	double seconds;		/* 0 for totals */
};

struct sort_order {
	enum column column;
	bool reverse;
};

const char *view_name(enum view view)
{
	return views[view];
}

const char *column_name(enum column column)
{
	return columns[column].name;
}

enum view view_parse(const struct argp_state *state, const char *word)
{
	for (enum view view = 0; view < VIEW_COUNT; view++)
		if (!strcasecmp(word, views[view]))
			return view;
	argp_error(state, "can show ports, owners or clients, not '%s'", text_for_terminal(word));
	return VIEW_COUNT;
}

enum column column_parse(const struct argp_state *state, const char *word)
{
	char choices[256] = "";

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

unsigned int view_parts(enum view view)
{
	return view == VIEW_OWNERS ? PART_OWNERS : view == VIEW_CLIENTS ? PART_CLIENTS : 0;
}

bool view_has_column(enum view view, enum column column)
{
	return columns[column].views & (1 << view);
}

static bool holds_names(enum column column)
{
	return column == COLUMN_PORT || column == COLUMN_NAME;
}

static double growth(const struct source *source, const char *name)
{
	const char *set = node_find(node_find(source->now, "counters"), name) ? "counters" :
										 "traffic";

	return node_growth(node_find(source->now, set), node_find(source->before, set), name);
}

static void set_number(struct row *row, enum column column, double value)
{
	row->value[column] = value;
	row->text[column] = format("%.0f", value);
}

static void set_sum(struct row *row, enum column column, const struct source *source)
{
	const char * const *totals = columns[column].totals;
	double sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(columns->totals) && totals[i]; i++)
		sum += growth(source, totals[i]);
	if (!source->seconds || !sum) {
		set_number(row, column, sum);
		return;
	}
	sum /= source->seconds;
	row->value[column] = sum;
	/* One timeout in a long interval must not read as none. */
	row->text[column] = sum < 0.05 ? format("<0.1") : format("%.*f", sum < 100, sum);
}

static void set_time(struct row *row, enum column column, const char *prefix, double us)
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
		row->text[column] = format("%s%.1fs", prefix, us / USEC_PER_SEC);
}

static void set_identity(struct row *row, enum view view, const struct source *source)
{
	const struct node *dir = source->now;

	row->text[COLUMN_PORT] = text_for_terminal(source->port->name);
	if (view == VIEW_PORTS) {
		set_number(row, COLUMN_CLIENTS,
			   node_value(node_find(source->port, "counters"), "clients_registered"));
	} else if (view == VIEW_OWNERS) {
		row->text[COLUMN_NAME] = text_for_terminal(dir->name);
	} else {
		uint64_t pid = node_value(dir, "pid"), class = node_value(dir, "mgmt_class");

		row->text[COLUMN_NAME] = text_for_terminal(node_text(dir, "name"));
		set_number(row, COLUMN_ID, strtod(dir->name, NULL));
		row->value[COLUMN_PID] = pid;
		row->text[COLUMN_PID] = pid ? format("%.0f", (double)pid) : format("kernel");
		row->value[COLUMN_CLASS] = class;
		row->text[COLUMN_CLASS] = class ? format("0x%02x", (int)class) : format("-");
	}
}

static void measure(struct table *table, const struct row *row)
{
	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		int width = row->text[column] ? text_width(row->text[column]) : 0;

		if (width > table->width[column])
			table->width[column] = width;
	}
}

static void add_row(struct table *table, enum view view, const struct source *source)
{
	const struct node *now = node_find(source->now, "traffic");
	const struct node *before = node_find(source->before, "traffic");
	struct row row = { .order = table->count };

	set_identity(&row, view, source);
	for (enum column column = 0; column < COLUMN_COUNT; column++)
		if (*columns[column].totals)
			set_sum(&row, column, source);
	set_number(&row, COLUMN_ACTIVE,
		   node_value(node_find(source->now, "counters"), "msgs_active"));
	set_time(&row, COLUMN_RTT, "", histogram_mean(now, before));
	set_time(&row, COLUMN_P99, "<", histogram_percentile(now, before, 99));

	measure(table, &row);
	table->rows = must(reallocarray(table->rows, table->count + 1, sizeof(row)));
	table->rows[table->count++] = row;
}

struct table *table_build(enum view view, const struct snapshot *now,
			  const struct snapshot *before)
{
	struct table *table = must(calloc(1, sizeof(*table)));
	struct source source = { .seconds = before ? now->time - before->time : 0 };

	table->gap = 2;
	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		const char *unit = before && *columns[column].totals ? "/s" : "";

		if (view_has_column(view, column))
			table->heading.text[column] = format("%s%s", columns[column].heading, unit);
	}
	measure(table, &table->heading);

	for (const struct port *port = now->ports; port; port = port->next) {
		const struct node *old = snapshot_find(before, port);
		const struct node *list = node_find(&port->dir, views[view]);

		if (before && !old)
			continue;
		source.port = &port->dir;
		if (view == VIEW_PORTS) {
			source.now = node_find(&port->dir, "totals");
			source.before = node_find(old, "totals");
			add_row(table, view, &source);
			continue;
		}
		for (const struct node *dir = node_first(list); dir; dir = dir->next) {
			source.now = dir;
			source.before = node_find(node_find(old, views[view]), dir->name);
			add_row(table, view, &source);
		}
	}
	return table;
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
		COLUMN_ID, COLUMN_ACTIVE, COLUMN_CLASS, COLUMN_ERRORS, COLUMN_RETRIES, COLUMN_P99,
		COLUMN_CLIENTS, COLUMN_PID, COLUMN_RECEIVED, COLUMN_DROPS, COLUMN_RTT,
		COLUMN_TIMEOUTS, COLUMN_SENT,
	};

	if (line_width(table) > width)
		table->gap = 1;
	for (size_t i = 0; i < ARRAY_SIZE(spare) && line_width(table) > width; i++)
		if (spare[i] != keep)
			table->width[spare[i]] = 0;
}

char *table_cell(const struct table *table, const struct row *row, enum column column)
{
	const char *text = row->text[column];
	int gap = column == COLUMN_PORT ? 0 : table->gap;
	int padding;

	if (!table->width[column])
		return must(strdup(""));
	padding = table->width[column] - text_width(text);
	if (holds_names(column))
		return format("%*s%s%*s", gap, "", text, padding, "");
	return format("%*s%s", gap + padding, "", text);
}
