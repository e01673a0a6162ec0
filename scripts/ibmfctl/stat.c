// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl stat: totals once, or rates at an interval. */
#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "view.h"

struct settings {
	struct selection selection;
	unsigned int views;
	enum column sort;
	bool json;
	struct interval interval;
};

static struct settings settings;

static const struct argp_option options[] = {
	{ .name = "show", .key = 's', .arg = "LIST",
	  .doc = "Which of ports,owners,clients to show; all by default" },
	{ .name = "sort", .key = 'S', .arg = "COLUMN", .doc = "Sort the tables, as by 'timeouts'" },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct settings *settings = state->input;

	switch (key) {
	case 's':
		while (arg)
			settings->views |= 1 << view_parse(state, strsep(&arg, ","), COUNTER_VIEWS);
		break;
	case 'S':
		settings->sort = column_parse(state, arg);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void print_tables(const struct settings *settings, const struct snapshot *now,
			 const struct snapshot *before)
{
	const char *separator = "";

	if (settings->interval.seconds)
		print_time_stamp();
	for (enum view view = 0; view < COUNTER_VIEWS; view++) {
		struct table *table;

		if (!(settings->views & (1 << view)))
			continue;
		table = counter_table(view, now, before);
		table_sort(table, settings->sort, false);
		if (table->count) {
			fputs(separator, stdout);
			separator = "\n";
		}
		table_print(table, settings->sort);
		table_free(table);
	}
	if (settings->interval.seconds)
		putchar('\n');
}

static struct snapshot *take(const struct settings *settings)
{
	unsigned int parts = settings->selection.names.count ? PART_OWNERS : 0;

	for (enum view view = 0; view < COUNTER_VIEWS; view++)
		if (settings->views & (1 << view))
			parts |= view_parts(view);
	if (settings->json)
		parts |= PART_SETS | (parts & PART_CLIENTS ? PART_CHANNELS : 0);
	return snapshot_take(&settings->selection, parts);
}

static bool found_a_name(const struct snapshot *snapshot)
{
	for (const struct port *port = snapshot->ports; port; port = port->next)
		if (node_first(node_find(&port->dir, "owners")) ||
		    node_first(node_find(&port->dir, "clients")))
			return true;
	return false;
}

static void report(const struct settings *settings, const struct snapshot *now,
		   const struct snapshot *before)
{
	if (settings->json)
		report_json(now, before);
	else
		print_tables(settings, now, before);
	if (fflush(stdout))
		exit(STATUS_FAILED);
}

static int run(void)
{
	struct snapshot *now;
	enum status status;
	double due;

	if (!settings.views) {
		settings.views = 1 << VIEW_OWNERS | 1 << VIEW_CLIENTS;
		/* A port's row counts every name's traffic. */
		if (!settings.selection.names.count)
			settings.views |= 1 << VIEW_PORTS;
	}

	now = take(&settings);
	status = snapshot_complain(now);
	if (status)
		return status;
	if (!settings.json)
		snapshot_warn_if_blind(now);
	/* With an interval, the program may be yet to start. */
	if (settings.selection.names.count && !settings.interval.seconds && !found_a_name(now))
		error(STATUS_NO_MATCH, 0, "no name matches; 'ibmfctl stat' lists them");
	if (!settings.interval.rates_only) {
		report(&settings, now, NULL);
		settings.interval.count--;
	}

	/* Ports may go and come back, as when a driver is reloaded. */
	for (due = now->time; settings.interval.count; settings.interval.count--) {
		struct snapshot *before = now;

		due = sleep_after(due, settings.interval.seconds);
		now = take(&settings);
		status = snapshot_complain(now);
		report(&settings, now, before);
		snapshot_free(before);
	}
	snapshot_free(now);
	return status;
}

const struct command stat_command = {
	.name = "stat",
	.arguments = "[INTERVAL [COUNT]]",
	.summary = "Show the counters of ports, owners and clients",
	.details = "The first report has totals. With an INTERVAL in seconds, reports of rates "
		   "follow, until there have been COUNT in all. An owner is the sum of all clients "
		   "of one name, past and present.",
	.groups = {
		{ OPTIONS(options, parse_option), &settings },
		{ &port_argp, &settings.selection },
		{ &name_argp, &settings.selection },
		{ &json_argp, &settings.json },
		{ &interval_argp, &settings.interval },
	},
	.run = run,
};
