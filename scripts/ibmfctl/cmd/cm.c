// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl cm: how attempts to connect have ended. */
#include <inttypes.h>
#include <math.h>

#include "cli/cli.h"
#include "ib/names.h"
#include "kernel/connections.h"
#include "view/view.h"

/* A row: the attempts with one set of keys, and the reasons for which some were rejected. */
struct outcome {
	struct connection connection;
	const struct rejection *rejections;
	size_t rejection_count;
};

static unsigned int keys;

static void add_key(char *word)
{
	keys |= arg_key(word, KEYS_OF_CONNECTIONS);
}

static const struct cli_option options[] = {
	{ "by", 'b', "KEYS",
	  "Keep these of port,owner,uid,cgroup,direction,peer,service, and sum over the rest",
	  .parse = add_key, .is_list = true },
	{ .include = filter_options },
	{}
};

static void fill_rejected(struct cell *cell, const void *row)
{
	const struct outcome *outcome = row;
	uint64_t sum = 0;

	for (size_t i = 0; i < outcome->rejection_count; i++)
		sum += outcome->rejections[i].count;
	cell_total(cell, sum);
	/* The table is sorted by this column, and both kinds of failure should come first. */
	cell->value += outcome->connection.unanswered;
}

static void fill_codes(struct cell *cell, const void *row)
{
	const struct outcome *outcome = row;

	json_begin_object(cell->column->json);
	for (size_t i = 0; i < outcome->rejection_count; i++) {
		const struct rejection *rejection = &outcome->rejections[i];

		/* The row of the others has no reason, and no REJ has the reason 0. */
		json_u64(phrase("%" PRId64, rejection->key.other ? 0 : rejection->reason),
			 rejection->count);
	}
	json_end_object();
}

static void fill_setup(struct cell *cell, const void *row)
{
	const struct connection *connection = row;
	double established = connection->established;

	cell_duration(cell, established ? connection->setup_sum_us / established : NAN);
}

static void fill_reasons(struct cell *cell, const void *row)
{
	const struct outcome *outcome = row;
	struct strbuf text = {};

	for (size_t i = 0; i < outcome->rejection_count; i++) {
		const struct rejection *rejection = &outcome->rejections[i];

		if (outcome->rejection_count > 1)
			strbuf_add(&text, "%s%" PRIu64 " ", i ? ", " : "", rejection->count);
		strbuf_add(&text, "%s",
			   rejection->key.other ? "not kept" : reject_text(rejection->reason));
	}
	cell_text(cell, text.len ? strbuf_finish(&text) : NULL);
}

/* Timeouts are listed twice, because tables and JSON have them in different places. */
static const struct column columns[] = {
	{ .include = key_columns },
	{ "attempts", "TRIED", "attempts", COLUMN_TOTAL, "Attempts to connect",
	  .offset = IN_CONNECTION(attempts) },
	{ "established", "OK", "established", COLUMN_TOTAL, "Attempts that succeeded",
	  .offset = IN_CONNECTION(established) },
	{ "rejected", "REJECT", NULL, COLUMN_TOTAL, "Attempts that were rejected",
	  .fill = fill_rejected },
	{ .json = "unanswered", COLUMN_TOTAL, .offset = IN_CONNECTION(unanswered) },
	{ "retries", "RETRY", "retries", COLUMN_TOTAL, "Messages that were repeated",
	  .offset = IN_CONNECTION(retries) },
	{ "timeouts", "TIMEOUT", NULL, COLUMN_TOTAL, "Attempts that ended in silence",
	  .offset = IN_CONNECTION(unanswered) },
	{ "disconnects", "CLOSED", "disconnects", COLUMN_TOTAL, "Connections that were ended",
	  .offset = IN_CONNECTION(disconnects) },
	{ .json = "rejected", .fill = fill_codes },
	{ "setup", "SETUP", NULL, COLUMN_NUMBER, "The mean time that a success took",
	  .fill = fill_setup },
	{ .json = "setup_sum_us", COLUMN_TOTAL, .offset = IN_CONNECTION(setup_sum_us) },
	{ "reason", "REASON", NULL, COLUMN_TEXT, "Why they were rejected", .fill = fill_reasons },
	{ .json = "undercount", COLUMN_TOTAL, .offset = IN_CONNECTION(undercount),
	  .optional = true },
	{}
};

static const char *const spare[] = { "disconnects", "setup", "retries", NULL };
static const struct layout layout = { columns, KEYS_OF_CONNECTIONS, spare };

/* Joins the two lists, which are both in the order of their keys. */
static void add_outcomes(struct table *table, const struct rows *connection_rows,
			 const struct rows *rejection_rows)
{
	const struct connection *connections = connection_rows->items;
	const struct rejection *rejections = rejection_rows->items;
	size_t c = 0, r = 0;

	while (c < connection_rows->count || r < rejection_rows->count) {
		struct outcome outcome = {};

		/* The kernel may have evicted the attempts, and kept their rejections. */
		if (c == connection_rows->count ||
		    (r < rejection_rows->count &&
		     row_key_compare(&rejections[r].key, &connections[c].key) < 0))
			outcome.connection.key = rejections[r].key;
		else
			outcome.connection = connections[c++];
		for (; r < rejection_rows->count; r++) {
			if (row_key_compare(&rejections[r].key, &outcome.connection.key))
				break;
			if (!outcome.rejection_count++)
				outcome.rejections = &rejections[r];
		}
		table_add(table, &outcome);
	}
}

static int run(void)
{
	struct rows connections = { &connection_table }, rejections = { &rejection_table };
	struct snapshot *ports = snapshot_require_ports(&chosen.selection);
	struct table *table;

	if (!keys)
		keys = KEYS_OF_CONNECTIONS & ~(output_is_json ? 0 : KEY_UID | KEY_CGROUP);
	filter_fetch(&chosen, ports, &connections);
	filter_fetch(&chosen, ports, &rejections);
	snapshot_free(ports);
	rows_sum(&connections, keys);
	rows_sum(&rejections, keys);

	table = table_new(&layout, keys, 0);
	add_outcomes(table, &connections, &rejections);
	table_sort(table, "rejected", false);
	table_print(table, "rejected");
	if (!table->count && !output_is_json)
		puts("no connections have been tried");
	table_free(table);
	rows_free(&connections);
	rows_free(&rejections);
	return STATUS_OK;
}

static const struct command command = {
	.name = "cm",
	.summary = "Show how attempts to connect have ended",
	.details = "Failures come first. A SERVICE is rdma_cm's port number, or else a service ID. "
		   "'ibmfctl log --class CM' says when they happened.",
	.options = options,
	.layouts = { &layout },
	.run = run,
};

REGISTER_COMMAND(command);
