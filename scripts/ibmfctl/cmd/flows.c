// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl flows: who asks whom for what. */
#include "cli/cli.h"
#include "view/view.h"

/* A table is for reading, and a subnet manager's host has a flow for every node. */
#define DEFAULT_LINES 40

static struct {
	unsigned int keys;
	size_t sort;		/* the offset of a total in struct flow */
	size_t lines;
} flows = { .sort = IN_FLOW(requests) };

static void add_key(char *word)
{
	flows.keys |= arg_key(word, KEYS_OF_MADS);
}

/* The flows are ranked before the first lines are picked, so the column must be one of totals. */
static void set_sort(char *word)
{
	struct table *table = table_new(&flow_layout, 0, 0);
	int index = table_find(table, arg_column(word));

	if (index < 0 || table->columns[index]->type != COLUMN_TOTAL)
		usage_error("flows sort by requests, replies, retries, timeouts or errors");
	flows.sort = table->columns[index]->offset;
	table_free(table);
}

static void set_lines(char *text)
{
	flows.lines = arg_number("--lines", text, 0, UINT32_MAX) ?: SIZE_MAX;
}

static const struct cli_option options[] = {
	{ "by", 'b', "KEYS",
	  "Keep these of port,owner,uid,cgroup,direction,peer,class,method,attr, and sum over the "
	  "rest", .parse = add_key, .is_list = true },
	{ "sort", 'S', "COLUMN", "By requests (the default), replies, retries, timeouts or errors",
	  .parse = set_sort },
	{ "lines", 'l', "N", "Only the first N, or 0 for all; a table has 40 by default",
	  .parse = set_lines },
	{ .include = filter_options },
	{ .include = mad_options },
	{ .include = interval_options },
	{}
};

static void choose_defaults(void)
{
	if (output_is_json) {
		flows.keys = flows.keys ?: KEYS_OF_MADS;
		flows.lines = flows.lines ?: SIZE_MAX;
		return;
	}
	/* A cgroup's path would fill the line by itself. */
	flows.keys = flows.keys ?: KEYS_OF_MADS & ~KEY_CGROUP;
	flows.lines = flows.lines ?: DEFAULT_LINES;
	/* An attribute's name depends on its class. */
	if (flows.keys & KEY_ATTR)
		flows.keys |= KEY_CLASS;
}

static void print_table(struct table *table, size_t flow_count)
{
	if (interval.seconds)
		print_time_stamp();
	table_print(table, "requests");
	if (flow_count > table->count)
		printf("and %zu more: --lines 0 shows all, and --by sums them\n",
		       flow_count - table->count);
	else if (!flow_count)
		puts("no requests");
	if (interval.seconds)
		putchar('\n');
}

/* Shows what has risen since @before in @seconds. For totals, @before is empty and @seconds 0. */
static void report(const struct rows *now, const struct rows *before, double seconds)
{
	struct table *table = table_new(&flow_layout, flows.keys, seconds);
	struct rows rises = rows_rise(now, before);

	rows_rank(&rises, flows.sort);
	for (size_t i = 0; i < rises.count && i < flows.lines; i++)
		table_add(table, rows_at(&rises, i));
	if (!output_is_json)
		print_table(table, rises.count);
	table_free(table);
	rows_free(&rises);
	if (fflush(stdout))
		exit(STATUS_FAILED);
}

/* Frees @ports, and returns when they were read. */
static double fetch(struct rows *rows, struct snapshot *ports)
{
	double time = ports->time;

	*rows = (struct rows) { &flow_table };
	filter_fetch(&chosen, ports, rows);
	rows_sum(rows, flows.keys);
	snapshot_free(ports);
	return time;
}

static int run(void)
{
	struct rows now, before = { &flow_table };
	double time, due;

	check_interval();
	choose_defaults();
	time = fetch(&now, snapshot_require_ports(&chosen.selection));
	if (!interval.rates_only) {
		report(&now, &before, 0);
		interval.count--;
	}
	for (due = time; interval.count; interval.count--) {
		double then = time;

		before = now;
		due = sleep_after(due, interval.seconds);
		time = fetch(&now, snapshot_take(&chosen.selection, PART_NAMES_ONLY));
		report(&now, &before, time - then);
		rows_free(&before);
	}
	rows_free(&now);
	return STATUS_OK;
}

static const struct command command = {
	.name = "flows",
	.arguments = "[INTERVAL [COUNT]]",
	.summary = "Show who asks whom for what",
	.details = "The first report has totals, busiest first. With an INTERVAL in seconds, "
		   "reports of rates follow. To find the node that floods the SA, and its query:\n"
		   "  ibmfctl flows --class SA --by peer,attr",
	.options = options,
	.parse_argument = parse_interval,
	.layouts = { &flow_layout },
	.run = run,
};

REGISTER_COMMAND(command);
