// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl flows: who asks whom for what. */
#include <stdlib.h>

#include "record_table.h"

/* A table is for reading, and a subnet manager's host has a flow for every node. */
#define DEFAULT_LINES 40

static struct flows {
	struct query query;
	struct interval interval;
	unsigned int keys;
	enum figure sort;
	size_t lines;
} flows;

static const struct argp_option options[] = {
	{ .name = "by", .key = 'b', .arg = "KEYS",
	  .doc = "Keep these of port,owner,uid,cgroup,direction,peer,class,method,attr, and sum "
		 "over the rest" },
	{ .name = "sort", .key = 'S', .arg = "COLUMN",
	  .doc = "By requests (the default), replies, retries, timeouts or errors" },
	{ .name = "lines", .key = 'l', .arg = "N",
	  .doc = "Only the first N, or 0 for all; a table has 40 by default" },
	{}
};

static enum figure figure_parse(const struct argp_state *state, const char *word)
{
	switch (column_parse(state, word)) {
	case COLUMN_REQUESTS:
		return FIGURE_COUNT;
	case COLUMN_REPLIES:
		return FIGURE_REPLIES;
	case COLUMN_RETRIES:
		return FIGURE_RETRIES;
	case COLUMN_TIMEOUTS:
		return FIGURE_UNANSWERED;
	case COLUMN_ERRORS:
		return FIGURE_ERROR_REPLIES;
	default:
		argp_error(state, "flows sort by requests, replies, retries, timeouts or errors");
		return FIGURE_COUNT;
	}
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case 'b':
		flows.keys |= keys_parse(state, arg, KEYS_OF_FLOWS);
		break;
	case 'S':
		flows.sort = figure_parse(state, arg);
		break;
	case 'l':
		flows.lines = arg_number(state, "--lines", arg, 0, UINT32_MAX) ?: SIZE_MAX;
		break;
	case ARGP_KEY_END:
		if (flows.query.json) {
			flows.keys = flows.keys ?: KEYS_OF_FLOWS;
			flows.lines = flows.lines ?: SIZE_MAX;
		} else {
			/* A cgroup's path would fill the line by itself. */
			flows.keys = keys_for_people(flows.keys ?: KEYS_OF_FLOWS & ~KEY_CGROUP);
			flows.lines = flows.lines ?: DEFAULT_LINES;
		}
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void print_table(const struct records *list, double seconds)
{
	struct table *table = flow_table(&flows.query, list, flows.lines, flows.keys, seconds);

	if (flows.interval.seconds)
		print_time_stamp();
	table_print(table, COLUMN_REQUESTS);
	if (list->count > table->count)
		printf("and %zu more: --lines 0 shows all, and --by sums them\n",
		       list->count - table->count);
	else if (!list->count)
		puts("no requests");
	if (flows.interval.seconds)
		putchar('\n');
	table_free(table);
}

/* Totals, or with @seconds what has risen since @before. */
static void report(const struct records *now, const struct records *before, double seconds)
{
	struct records list = records_rise(now, before);

	records_rank(&list, flows.sort);
	if (flows.query.json)
		flows_print_json(&flows.query, &list, flows.lines, flows.keys, seconds);
	else
		print_table(&list, seconds);
	records_free(&list);
	if (fflush(stdout))
		exit(STATUS_FAILED);
}

/* Frees @ports, and returns when they were read. */
static double fetch(struct records *list, struct snapshot *ports)
{
	double time = ports->time;

	*list = (struct records) {};
	query_fetch(&flows.query, ports, IBMF_CMD_GET_FLOWS, list);
	records_sum(list, flows.keys);
	snapshot_free(ports);
	return time;
}

static int run(void)
{
	struct records now, before = {};
	double time = fetch(&now, query_ports(&flows.query)), due = time;
	uint64_t left = flows.interval.count;

	if (!flows.interval.rates_only) {
		report(&now, &before, 0);
		left--;
	}
	for (; left; left--) {
		double then = time;

		before = now;
		due = sleep_after(due, flows.interval.seconds);
		time = fetch(&now, snapshot_take(&flows.query.selection, PART_NAMES_ONLY));
		report(&now, &before, time - then);
		records_free(&before);
	}
	records_free(&now);
	return STATUS_OK;
}

const struct command flows_command = {
	.name = "flows",
	.arguments = "[INTERVAL [COUNT]]",
	.summary = "Show who asks whom for what",
	.details = "The first report has totals, busiest first. With an INTERVAL in seconds, "
		   "reports of rates follow. To find the node that floods the SA, and its query:\n"
		   "  ibmfctl flows --class SA --by peer,attr",
	.groups = {
		{ OPTIONS(options, parse_option) },
		{ &query_argp, &flows.query },
		{ &subject_argp, &flows.query },
		{ &interval_argp, &flows.interval },
	},
	.run = run,
};
