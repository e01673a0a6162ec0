// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl cm: how attempts to connect have ended. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "mad_names.h"
#include "record_table.h"

static struct cm {
	struct query query;
	unsigned int keys;
} cm;

/* The attempts with one set of keys, and a record for each reason that some were rejected for. */
struct outcome {
	struct record attempts;
	const struct record *reasons;
	size_t reason_count;
	uint64_t rejected;
};

static const struct {
	enum figure figure;
	enum column column;
	const char *json;
} figures[] = {
	{ FIGURE_COUNT, COLUMN_ATTEMPTS, "attempts" },
	{ FIGURE_ESTABLISHED, COLUMN_ESTABLISHED, "established" },
	{ FIGURE_UNANSWERED, COLUMN_TIMEOUTS, "unanswered" },
	{ FIGURE_RETRIES, COLUMN_RETRIES, "retries" },
	{ FIGURE_DISCONNECTS, COLUMN_DISCONNECTS, "disconnects" },
};

static const struct argp_option options[] = {
	{ .name = "by", .key = 'b', .arg = "KEYS",
	  .doc = "Keep these of port,owner,uid,cgroup,direction,peer,service, and sum over the "
		 "rest" },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	if (key != 'b')
		return ARGP_ERR_UNKNOWN;
	cm.keys |= keys_parse(state, arg, KEYS_OF_CM);
	return 0;
}

/* Takes the records that differ only in their reason, from @first on. Returns how many. */
static size_t gather(struct outcome *outcome, const struct record *first, size_t left)
{
	size_t count = first->detail == ABSENT;

	*outcome = (struct outcome) { .attempts = *first, .reasons = first + count };
	outcome->attempts.detail = ABSENT;
	/* The kernel may have evicted the attempts and kept their rejections. */
	if (!count)
		outcome->attempts.figure[FIGURE_COUNT] = 0;
	for (; count < left; count++) {
		struct record same = first[count];

		same.detail = ABSENT;
		if (record_compare(&same, &outcome->attempts))
			break;
		outcome->rejected += same.figure[FIGURE_COUNT];
		outcome->reason_count++;
	}
	return count;
}

static void print_json(const struct outcome *outcome)
{
	const struct record *attempts = &outcome->attempts;
	struct json_object *object = json_new(), *rejected;

	query_json_keys(&cm.query, object, attempts, cm.keys);
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		json_add_u64(object, figures[i].json, attempts->figure[figures[i].figure]);
	rejected = json_add_object(object, "rejected");
	for (size_t i = 0; i < outcome->reason_count; i++) {
		char *code = format("%d", outcome->reasons[i].detail);

		json_add_u64(rejected, code, outcome->reasons[i].figure[FIGURE_COUNT]);
		free(code);
	}
	json_add_u64(object, "setup_sum_us", attempts->figure[FIGURE_TIME_SUM_US]);
	if (attempts->figure[FIGURE_UNDERCOUNT])
		json_add_u64(object, "undercount", attempts->figure[FIGURE_UNDERCOUNT]);
	json_print(stdout, object);
}

static char *reasons_in_words(const struct outcome *outcome)
{
	char buffer[NAME_SIZE];
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t i = 0; i < outcome->reason_count; i++) {
		const struct record *reason = &outcome->reasons[i];

		fputs(i ? ", " : "", out);
		if (outcome->reason_count > 1)
			fprintf(out, "%" PRIu64 " ", reason->figure[FIGURE_COUNT]);
		fputs(reason->other ? "not kept" : reject_text(buffer, reason->detail), out);
	}
	fputs(outcome->reason_count ? "" : "-", out);
	return must(fclose(out) ? NULL : text);
}

static void add_row(struct table *table, const struct outcome *outcome)
{
	const struct record *attempts = &outcome->attempts;
	double established = attempts->figure[FIGURE_ESTABLISHED];
	struct row row = {};

	row_set_keys(&row, &cm.query, attempts, cm.keys);
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		row_set_number(&row, figures[i].column, attempts->figure[figures[i].figure]);
	row_set_number(&row, COLUMN_REJECTED, outcome->rejected);
	row_set_time(&row, COLUMN_SETUP, "",
		     established ? attempts->figure[FIGURE_TIME_SUM_US] / established : NAN);
	row.text[COLUMN_REASON] = reasons_in_words(outcome);
	/* The table is sorted by this, so that failures come first. */
	row.value[COLUMN_REJECTED] += attempts->figure[FIGURE_UNANSWERED];
	table_add(table, &row);
}

static void fetch(struct records *list)
{
	struct snapshot *ports = query_ports(&cm.query);
	size_t attempts;

	query_fetch(&cm.query, ports, IBMF_CMD_GET_CONNECTIONS, list);
	attempts = list->count;
	query_fetch(&cm.query, ports, IBMF_CMD_GET_REJECTIONS, list);
	/* The row of the other rejections has no reason, and no REJ has this one. */
	for (size_t i = attempts; i < list->count; i++)
		if (list->items[i].other)
			list->items[i].detail = 0;
	records_sum(list, cm.keys | KEY_DETAIL);
	snapshot_free(ports);
}

static int run(void)
{
	uint64_t columns = COLUMN_BIT(COLUMN_REJECTED) | COLUMN_BIT(COLUMN_SETUP) |
			   COLUMN_BIT(COLUMN_REASON);
	struct records list = {};
	struct outcome outcome;
	struct table *table;

	if (!cm.keys)
		cm.keys = cm.query.json ? KEYS_OF_CM : KEYS_OF_CM & ~(KEY_UID | KEY_CGROUP);
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		columns |= COLUMN_BIT(figures[i].column);
	table = table_new(columns | key_columns(cm.keys), false);
	fetch(&list);
	for (size_t i = 0; i < list.count;) {
		i += gather(&outcome, &list.items[i], list.count - i);
		if (cm.query.json)
			print_json(&outcome);
		else
			add_row(table, &outcome);
	}
	table_sort(table, COLUMN_REJECTED, false);
	table_print(table, COLUMN_REJECTED);
	if (!list.count && !cm.query.json)
		puts("no connections have been tried");
	table_free(table);
	records_free(&list);
	return STATUS_OK;
}

const struct command cm_command = {
	.name = "cm",
	.summary = "Show how attempts to connect have ended",
	.details = "Failures come first. A SERVICE is rdma_cm's port number, or else a service ID. "
		   "'ibmfctl log --class CM' says when they happened.",
	.groups = { { OPTIONS(options, parse_option) }, { &query_argp, &cm.query } },
	.run = run,
};
