// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "histogram.h"
#include "mad_names.h"
#include "record_table.h"
#include "view.h"

#define FIGURE_COLUMNS (COLUMN_BIT(COLUMN_ACTIVE) | COLUMN_BIT(COLUMN_RTT) | COLUMN_BIT(COLUMN_P99))

static const struct {
	const char *name;
	unsigned int parts;
	unsigned int keys;
	uint64_t columns;	/* besides the port and the figures */
} views[VIEW_COUNT] = {
	[VIEW_PORTS] = { "ports", .columns = COLUMN_BIT(COLUMN_CLIENTS) },
	[VIEW_OWNERS] = { "owners", PART_OWNERS, .columns = COLUMN_BIT(COLUMN_NAME) },
	[VIEW_CLIENTS] = { "clients", PART_CLIENTS,
			   .columns = COLUMN_BIT(COLUMN_NAME) | COLUMN_BIT(COLUMN_ID) |
				      COLUMN_BIT(COLUMN_PID) | COLUMN_BIT(COLUMN_CLASS) },
	[VIEW_PEERS] = { "peers", PART_NAMES_ONLY, .keys = KEY_PORT | KEY_DIRECTION | KEY_PEER },
	[VIEW_ATTRIBUTES] = { "attributes", PART_NAMES_ONLY,
			      .keys = KEY_PORT | KEY_DIRECTION | KEY_CLASS | KEY_ATTR },
	[VIEW_USERS] = { "users", PART_NAMES_ONLY, .keys = KEY_UID | KEY_OWNER | KEY_CGROUP },
};

/* The totals that add up to a column. */
static const char * const totals[COLUMN_COUNT][3] = {
	[COLUMN_SENT] = { "msgs_sent" },
	[COLUMN_RECEIVED] = { "msgs_received" },
	[COLUMN_RETRIES] = { "retries" },
	[COLUMN_TIMEOUTS] = { "unanswered" },
	[COLUMN_DROPS] = { "recv_dropped", "sends_refused" },
	[COLUMN_ERRORS] = { "error_replies", "send_pkt_failed", "rmpp_errors" },
};

/* The directory that a row shows, now and before. */
struct source {
	const struct node *port;
	const struct node *now;
	const struct node *before;
	double seconds;		/* 0 for totals */
};

const char *view_name(enum view view)
{
	return views[view].name;
}

/* The singular, and "attr", will do as well. */
enum view view_parse(const struct argp_state *state, const char *word, enum view count)
{
	for (enum view view = 0; view < count; view++)
		if (strlen(word) >= strlen("attr") &&
		    !strncasecmp(word, views[view].name, strlen(word)))
			return view;
	argp_error(state, "can show ports, owners%s, not '%s'",
		   count == VIEW_COUNT ? ", clients, peers, attributes or users" : " or clients",
		   text_for_terminal(word));
	return VIEW_COUNT;
}

unsigned int view_parts(enum view view)
{
	return views[view].parts;
}

unsigned int view_keys(enum view view)
{
	return views[view].keys;
}

static uint64_t view_columns(enum view view)
{
	uint64_t columns = views[view].columns | COLUMN_BIT(COLUMN_PORT) | FIGURE_COLUMNS;

	if (views[view].keys)
		return flow_columns(views[view].keys);
	for (enum column column = 0; column < COLUMN_COUNT; column++)
		if (*totals[column])
			columns |= COLUMN_BIT(column);
	return columns | COLUMN_BIT(COLUMN_BACKLOG) | COLUMN_BIT(COLUMN_ANSWER);
}

bool view_has_column(enum view view, enum column column)
{
	return view_columns(view) & COLUMN_BIT(column);
}

static double growth(const struct source *source, const char *name)
{
	const char *set = node_find(node_find(source->now, "counters"), name) ? "counters" :
										 "traffic";

	return node_growth(node_find(source->now, set), node_find(source->before, set), name);
}

static void set_sum(struct row *row, enum column column, const struct source *source)
{
	double sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(*totals) && totals[column][i]; i++)
		sum += growth(source, totals[column][i]);
	row_set_rate(row, column, sum, source->seconds);
}

static void set_identity(struct row *row, enum view view, const struct source *source)
{
	const struct node *dir = source->now;

	row->text[COLUMN_PORT] = text_for_terminal(source->port->name);
	if (view == VIEW_PORTS) {
		row_set_number(row, COLUMN_CLIENTS,
			       node_value(node_find(source->port, "counters"),
					  "clients_registered"));
	} else if (view == VIEW_OWNERS) {
		row->text[COLUMN_NAME] = text_for_terminal(dir->name);
	} else {
		uint64_t pid = node_value(dir, "pid"), class = node_value(dir, "mgmt_class");
		char buffer[NAME_SIZE];

		row->text[COLUMN_NAME] = text_for_terminal(node_text(dir, "name"));
		row_set_number(row, COLUMN_ID, strtod(dir->name, NULL));
		row->value[COLUMN_PID] = pid;
		row->text[COLUMN_PID] = pid ? format("%.0f", (double)pid) : format("kernel");
		row->value[COLUMN_CLASS] = class;
		row->text[COLUMN_CLASS] = format("%s", class ? class_text(buffer, class) : "-");
	}
}

static void add_row(struct table *table, enum view view, const struct source *source)
{
	const struct node *now = node_find(source->now, "traffic");
	const struct node *before = node_find(source->before, "traffic");
	double answered = growth(source, "requests_answered");
	struct row row = {};

	set_identity(&row, view, source);
	for (enum column column = 0; column < COLUMN_COUNT; column++)
		if (*totals[column])
			set_sum(&row, column, source);
	row_set_number(&row, COLUMN_ACTIVE,
		       node_value(node_find(source->now, "counters"), "msgs_active"));
	row_set_time(&row, COLUMN_RTT, "", histogram_mean(now, before));
	row_set_time(&row, COLUMN_P99, "<", histogram_percentile(now, before, 99));

	row_set_number(&row, COLUMN_BACKLOG, node_value(now, "requests_pending"));
	row_set_time(&row, COLUMN_ANSWER, "",
		     answered ? growth(source, "answer_sum_us") / answered : NAN);
	table_add(table, &row);
}

struct table *counter_table(enum view view, const struct snapshot *now,
			    const struct snapshot *before)
{
	struct table *table = table_new(view_columns(view), before);
	struct source source = { .seconds = before ? now->time - before->time : 0 };

	for (const struct port *port = now->ports; port; port = port->next) {
		const struct node *old = snapshot_find(before, port);
		const struct node *list = node_find(&port->dir, views[view].name);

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
			source.before = node_find(node_find(old, views[view].name), dir->name);
			add_row(table, view, &source);
		}
	}
	return table;
}
