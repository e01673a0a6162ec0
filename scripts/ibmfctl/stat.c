// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl stat: totals once, or rates at an interval. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "report.h"
#include "table.h"

struct settings {
	struct selection selection;
	unsigned int views;
	enum column sort;
	bool json;
	bool rates_only;
	double interval;
	uint64_t count;
};

static struct settings settings = { .count = 1 };

static const struct argp_option options[] = {
	{ .name = "show", .key = 's', .arg = "LIST",
	  .doc = "Which of ports,owners,clients to show; all by default" },
	{ .name = "sort", .key = 'S', .arg = "COLUMN", .doc = "Sort the tables, as by 'timeouts'" },
	{ .name = "rates-only", .key = 'y', .doc = "Leave out the first report, that of totals" },
	{}
};

static void parse_argument(struct settings *settings, const char *arg, struct argp_state *state)
{
	if (state->arg_num == 0) {
		settings->interval = arg_seconds(state, "INTERVAL", arg);
		settings->count = UINT64_MAX;
	} else if (state->arg_num == 1) {
		settings->count = arg_number(state, "COUNT", arg, 1, UINT32_MAX);
	} else {
		argp_error(state, "too many arguments");
	}
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct settings *settings = state->input;

	switch (key) {
	case 's':
		while (arg)
			settings->views |= 1 << view_parse(state, strsep(&arg, ","));
		break;
	case 'S':
		settings->sort = column_parse(state, arg);
		break;
	case 'y':
		settings->rates_only = true;
		break;
	case ARGP_KEY_ARG:
		parse_argument(settings, arg, state);
		break;
	case ARGP_KEY_END:
		if (settings->rates_only && !settings->interval)
			argp_error(state, "--rates-only needs an INTERVAL");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void print_row(const struct table *table, const struct row *row)
{
	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		char *cell = table_cell(table, row, column);

		fputs(cell, stdout);
		free(cell);
	}
	putchar('\n');
}

static void print_tables(const struct settings *settings, const struct snapshot *now,
			 const struct snapshot *before)
{
	const char *separator = "";
	struct winsize terminal;

	if (settings->interval) {
		time_t seconds = time(NULL);
		char stamp[32];

		strftime(stamp, sizeof(stamp), "%F %T", localtime(&seconds));
		puts(stamp);
	}
	for (enum view view = 0; view < VIEW_COUNT; view++) {
		struct table *table;

		if (!(settings->views & (1 << view)))
			continue;
		table = table_build(view, now, before);
		table_sort(table, settings->sort, false);
		if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) && terminal.ws_col)
			table_fit(table, terminal.ws_col, settings->sort);
		if (table->count) {
			fputs(separator, stdout);
			separator = "\n";
			print_row(table, &table->heading);
		}
		for (size_t i = 0; i < table->count; i++)
			print_row(table, &table->rows[i]);
		table_free(table);
	}
	if (settings->interval)
		putchar('\n');
}

static struct snapshot *take(const struct settings *settings)
{
	unsigned int parts = settings->selection.names.count ? PART_OWNERS : 0;

	for (enum view view = 0; view < VIEW_COUNT; view++)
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

/* Returns when the next report is due. A slow reader makes reports late, and not bunched. */
static double sleep_after(double due, double interval)
{
	struct timespec until;

	due += interval;
	if (due < monotonic_seconds())
		due = monotonic_seconds() + interval;
	until.tv_sec = due;
	until.tv_nsec = (due - until.tv_sec) * 1e9;
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
	return due;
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
	/* With an interval, the program may be yet to start. */
	if (settings.selection.names.count && !settings.interval && !found_a_name(now))
		error(STATUS_NO_MATCH, 0, "no name matches; 'ibmfctl stat' lists them");
	if (!settings.rates_only) {
		report(&settings, now, NULL);
		settings.count--;
	}

	/* Ports may go and come back, as when a driver is reloaded. */
	for (due = now->time; settings.count; settings.count--) {
		struct snapshot *before = now;

		due = sleep_after(due, settings.interval);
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
	},
	.run = run,
};
