// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl log: what has gone wrong, and when. */
#include <inttypes.h>

#include "cli/cli.h"
#include "ib/names.h"
#include "view/view.h"

#define POLL_SECONDS 0.5

/* How far a port's log has been read. */
struct cursor {
	uint64_t sequence;
	uint64_t lost;
};

static struct {
	double since;
	bool follow;
	struct map cursors;	/* by the address of the port's interned name */
} settings;

/* Scripts rely on these names. */
static const char * const event_names[] = {
	[IBMF_LOG_UNANSWERED] = "unanswered",
	[IBMF_LOG_ERROR_REPLY] = "error_reply",
	[IBMF_LOG_REJECTED] = "rejected",
	[IBMF_LOG_RMPP_ABORT] = "rmpp_abort",
	[IBMF_LOG_DROPPED] = "dropped",
	[IBMF_LOG_SEND_FAILED] = "send_failed",
	[IBMF_LOG_IGNORED] = "ignored",
	[IBMF_LOG_PORT_UP] = "port_up",
	[IBMF_LOG_PORT_DOWN] = "port_down",
	[IBMF_LOG_LID_CHANGE] = "lid_change",
	[IBMF_LOG_GID_CHANGE] = "gid_change",
	[IBMF_LOG_PKEY_CHANGE] = "pkey_change",
	[IBMF_LOG_SM_CHANGE] = "sm_change",
	[IBMF_LOG_REREGISTER] = "reregister",
	[IBMF_LOG_REMOVED] = "removed",
};

static void set_since(char *text)
{
	if (!parse_moment(text, epoch_seconds(), &settings.since))
		usage_error("--since takes a time such as 90m, 03:00, '2030-01-31 03:00' or "
			    "@1896058800, not '%s'", printable(text));
}

static const struct cli_option options[] = {
	{ "since", 's', "TIME",
	  "Only what has happened since then: 90m, 03:00 or '2030-01-31 03:00'",
	  .parse = set_since },
	{ "follow", 'f', NULL, "Go on printing what happens", .flag = &settings.follow },
	{ .include = filter_options },
	{ .include = mad_options },
	{}
};

static const char *event_name(const struct log_entry *entry)
{
	if (entry->key.other)
		return "lost";
	if ((size_t)entry->event < ARRAY_SIZE(event_names) && event_names[entry->event])
		return event_names[entry->event];
	return subnet_event_name(entry) ?: "unknown";
}

/* Returns NULL for an event that has no reason. */
static const char *reason(const struct log_entry *entry)
{
	switch (entry->key.owner ? entry->event : 0) {
	case IBMF_LOG_ERROR_REPLY:
		return status_text(entry->key.mgmt_class, entry->detail);
	case IBMF_LOG_REJECTED:
		return reject_text(entry->detail);
	case IBMF_LOG_RMPP_ABORT:
		return rmpp_status_text(entry->detail);
	}
	return NULL;
}

static void fill_event(struct cell *cell, const void *row)
{
	cell_text(cell, event_name(row));
}

static void fill_code(struct cell *cell, const void *row)
{
	const struct log_entry *entry = row;

	if (reason(entry))
		cell_number(cell, entry->detail);
}

static void fill_reason(struct cell *cell, const void *row)
{
	if (reason(row))
		cell_text(cell, reason(row));
}

/* These are for JSON. As text, an entry is a sentence. */
static const struct column columns[] = {
	{ .json = "time", COLUMN_TIME, .offset = IN_LOG_ENTRY(time_ns) },
	{ .json = "last", COLUMN_TIME, .offset = IN_LOG_ENTRY(last_ns) },
	{ .json = "event", .fill = fill_event },
	{ .include = key_columns },
	{ .json = "pid", COLUMN_NUMBER, .offset = IN_LOG_ENTRY(pid) },
	{ .json = "count", COLUMN_TOTAL, .offset = IN_LOG_ENTRY(count) },
	{ .json = "id", COLUMN_NUMBER, .offset = IN_LOG_ENTRY(id) },
	{ .json = "code", .fill = fill_code },
	{ .json = "reason", .fill = fill_reason },
	{ .include = subnet_event_columns },
	{}
};

static void print_json(const struct log_entry *entry)
{
	struct report report = { KEYS_OF_MADS | (entry->key.has_service ? KEY_SERVICE : 0) };

	columns_print_json(columns, &report, entry);
}

static void print_exchange(const struct log_entry *entry)
{
	const struct row_key *key = &entry->key;
	char buffer[SERVICE_TEXT_SIZE];

	print_text(" %s", key->owner);
	if (entry->pid > 0)
		printf("[%" PRId64 "]", entry->pid);
	if (key->uid > 0)
		print_text(" (%s)", user_name(key));
	print_directed_peer(key);
	print_mad_kind(key);
	if (key->has_service)
		printf(" service %s", service_text(buffer, key->service));
	if (reason(entry))
		printf(": %s", reason(entry));
}

static void print_line(const struct log_entry *entry)
{
	char moment[MOMENT_SIZE];

	if (entry->key.other) {
		print_text("%s:", entry->key.port);
		printf(" the log was full, and has lost %" PRIu64 " older events\n", entry->count);
		return;
	}
	fputs(moment_text(moment, entry->time_ns, "%F %T"), stdout);
	print_text(" %s", entry->key.port);
	printf(" %s", event_name(entry));
	if (entry->key.owner)
		print_exchange(entry);
	else if (subnet_event_name(entry))
		subnet_event_print(entry);
	else if (entry->event < IBMF_LOG_PORT_UP)
		print_text(" by %s, with too many peers to list: see 'ibmfctl flows'",
			   user_name(&entry->key));
	if (entry->count > 1)
		printf(" (%" PRIu64 " times, until %s)", entry->count,
		       moment_text(moment, entry->last_ns, "%F %T"));
	putchar('\n');
}

static struct cursor *cursor_of(const char *port)
{
	void **slot = map_slot(&settings.cursors, (uintptr_t)intern(port));

	*slot = *slot ?: must(calloc(1, sizeof(struct cursor)));
	return *slot;
}

/* Moves the cursor past @entry, and returns whether to show it. */
static bool is_news(struct cursor *cursor, const struct log_entry *entry)
{
	uint64_t lost_before = cursor->lost;

	/* Losses are told once, whatever the filter, since nobody knows whose they were. */
	if (entry->key.other) {
		cursor->lost = entry->count;
		return cursor->lost > lost_before;
	}
	cursor->sequence = entry->sequence;
	return entry->last_ns / NSEC_PER_SEC >= settings.since &&
	       filter_passes(&chosen, &entry->key);
}

static void add_news(struct rows *news, const char *port)
{
	struct cursor *cursor = cursor_of(port);
	struct rows entries = { &log_table };
	struct dump_options changes = { .sequence = cursor->sequence };
	int cause = rows_dump(&entries, port, changes);

	if (cause)
		netlink_fail(cause);
	for (size_t i = 0; i < entries.count; i++)
		if (is_news(cursor, rows_at(&entries, i)))
			rows_add(news, rows_at(&entries, i));
	rows_free(&entries);
}

/* An entry that changes during a dump comes twice. This order puts its later copy next to it. */
static int by_beginning(const void *first, const void *second)
{
	const struct log_entry *a = first, *b = second;

	return compare_unsigned(a->time_ns, b->time_ns) ?: compare_unsigned(a->id, b->id) ?:
	       compare_unsigned(a->sequence, b->sequence);
}

/* Frees @ports. */
static void print_news(struct snapshot *ports)
{
	struct rows news = { &log_table };

	for (const struct snapshot_port *port = ports->ports; port; port = port->next)
		add_news(&news, port->dir.name);
	if (news.count)
		qsort(news.items, news.count, sizeof(struct log_entry), by_beginning);
	for (size_t i = 0; i < news.count; i++) {
		const struct log_entry *entry = rows_at(&news, i);

		if (entry->key.other || i + 1 == news.count || entry[1].id != entry->id)
			(output_is_json ? print_json : print_line)(entry);
	}
	rows_free(&news);
	snapshot_free(ports);
}

static int run(void)
{
	double due = monotonic_seconds();

	print_news(snapshot_require_ports(&chosen.selection));
	while (settings.follow && !fflush(stdout)) {
		due = sleep_after(due, POLL_SECONDS);
		print_news(snapshot_take(&chosen.selection, PART_NAMES_ONLY));
	}
	return STATUS_OK;
}

static const struct command command = {
	.name = "log",
	.summary = "Show what has gone wrong, and when",
	.details = "The kernel keeps the log, so nothing has to be listening. Repeats add to one "
		   "entry, which --follow prints again with its new count.",
	.options = options,
	.run = run,
};

REGISTER_COMMAND(command);
