// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl log: what has gone wrong, and when. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "mad_names.h"
#include "query.h"
#include "subnet_event.h"

#define POLL_SECONDS 0.5

/* How far a port's log has been read. */
struct cursor {
	const char *port;
	uint64_t sequence;
	uint64_t lost;
	struct cursor *next;
};

static struct {
	struct query query;
	double since;
	bool follow;
	struct cursor *cursors;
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

static const struct argp_option options[] = {
	{ .name = "since", .key = 's', .arg = "TIME",
	  .doc = "Only what has happened since then: 90m, 03:00 or '2030-01-31 03:00'" },
	{ .name = "follow", .key = 'f', .doc = "Go on printing what happens" },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	if (key == 's')
		settings.since = arg_moment(state, "--since", arg);
	else if (key == 'f')
		settings.follow = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const char *event_name(const struct record *entry)
{
	if (entry->other)
		return "lost";
	if (subnet_event_name(entry))
		return subnet_event_name(entry);
	return (size_t)entry->event < ARRAY_SIZE(event_names) && event_names[entry->event] ?
	       event_names[entry->event] : "unknown";
}

/* NULL for an event that has no reason. */
static const char *reason(char buffer[NAME_SIZE], const struct record *entry)
{
	switch (entry->owner ? entry->event : 0) {
	case IBMF_LOG_ERROR_REPLY:
		return status_text(buffer, entry->mgmt_class, entry->detail);
	case IBMF_LOG_REJECTED:
		return reject_text(buffer, entry->detail);
	case IBMF_LOG_RMPP_ABORT:
		return rmpp_status_text(buffer, entry->detail);
	}
	return NULL;
}

static void print_json(const struct record *entry)
{
	struct json_object *object = json_new();
	char buffer[NAME_SIZE];

	json_add_real(object, "time", entry->time_ns / 1e9);
	json_add_real(object, "last", entry->last_ns / 1e9);
	json_add_text(object, "event", event_name(entry));
	query_json_keys(&settings.query, object, entry,
			KEYS_OF_FLOWS | (entry->has_service ? KEY_SERVICE : 0));
	if (entry->pid == ABSENT)
		json_add_null(object, "pid");
	else
		json_add_u64(object, "pid", entry->pid);
	json_add_u64(object, "count", entry->figure[FIGURE_COUNT]);
	json_add_u64(object, "id", entry->id);
	if (reason(buffer, entry)) {
		json_add_u64(object, "code", entry->detail);
		json_add_text(object, "reason", reason(buffer, entry));
	}
	if (subnet_event_name(entry))
		subnet_event_json(object, entry);
	json_print(stdout, object);
}

static void print_exchange(const struct record *entry)
{
	char class[NAME_SIZE], method[NAME_SIZE], attr[NAME_SIZE], buffer[NAME_SIZE];

	print_text(" %s", entry->owner);
	if (entry->pid > 0)
		printf("[%d]", entry->pid);
	if (entry->uid > 0)
		print_text(" (%s)", query_user(entry));
	query_print_peer(&settings.query, entry);
	printf(" %s %s %s", class_text(class, entry->mgmt_class),
	       method_text(method, entry->method), attr_text(attr, entry->mgmt_class, entry->attr));
	if (entry->has_service)
		printf(" service %s", service_text(buffer, entry->service));
	if (reason(buffer, entry))
		printf(": %s", reason(buffer, entry));
}

static void print_line(const struct record *entry)
{
	uint64_t count = entry->figure[FIGURE_COUNT];
	char moment[MOMENT_SIZE];

	if (entry->other) {
		print_text("%s:", entry->port);
		printf(" the log was full, and has lost %" PRIu64 " older events\n", count);
		return;
	}
	fputs(moment_text(moment, entry->time_ns, "%F %T"), stdout);
	print_text(" %s", entry->port);
	printf(" %s", event_name(entry));
	if (entry->owner)
		print_exchange(entry);
	else if (subnet_event_name(entry))
		subnet_event_print(&settings.query, entry);
	else if (entry->event < IBMF_LOG_PORT_UP)
		print_text(" by %s, with too many peers to list: see 'ibmfctl flows'",
			   query_user(entry));
	if (count > 1)
		printf(" (%" PRIu64 " times, until %s)", count,
		       moment_text(moment, entry->last_ns, "%F %T"));
	putchar('\n');
}

static struct cursor *cursor_of(const char *port)
{
	struct cursor *cursor = settings.cursors;

	port = intern(port);
	while (cursor && cursor->port != port)
		cursor = cursor->next;
	if (cursor)
		return cursor;
	cursor = must(calloc(1, sizeof(*cursor)));
	cursor->port = port;
	cursor->next = settings.cursors;
	settings.cursors = cursor;
	return cursor;
}

/* Losses are told once, whatever the selection, since nobody knows whose they were. */
static bool is_news(struct cursor *cursor, const struct record *entry)
{
	bool more_lost = entry->other && entry->figure[FIGURE_COUNT] > cursor->lost;

	if (entry->other)
		cursor->lost = entry->figure[FIGURE_COUNT];
	else
		cursor->sequence = entry->sequence;
	return more_lost || (!entry->other && entry->last_ns / 1e9 >= settings.since &&
			     query_wants(&settings.query, entry));
}

static int read_port(struct netlink *netlink, const char *port, struct records *news)
{
	struct cursor *cursor = cursor_of(port);
	struct records entries = {};
	int cause = netlink_dump(netlink, port, IBMF_CMD_GET_LOG, false, cursor->sequence,
				 &entries);

	for (size_t i = 0; i < entries.count; i++)
		if (is_news(cursor, &entries.items[i]))
			records_add(news, &entries.items[i]);
	records_free(&entries);
	return cause;
}

/* An entry that changes during a dump comes twice, and the later copy is then next to it. */
static int by_beginning(const void *first, const void *second)
{
	const struct record *a = first, *b = second;

	return compare_unsigned(a->time_ns, b->time_ns) ?: compare_unsigned(a->id, b->id) ?:
	       compare_unsigned(a->sequence, b->sequence);
}

/* Frees @ports. */
static void print_news(struct snapshot *ports)
{
	struct netlink *netlink = ports->ports ? netlink_open() : NULL;
	int cause = netlink || !ports->ports ? 0 : errno;
	struct records news = {};

	for (const struct port *port = ports->ports; port && !cause; port = port->next)
		cause = read_port(netlink, port->dir.name, &news);
	if (cause)
		netlink_fail(cause);
	if (news.count)
		qsort(news.items, news.count, sizeof(*news.items), by_beginning);
	for (size_t i = 0; i < news.count; i++) {
		const struct record *entry = &news.items[i];

		if (entry->other || i + 1 == news.count || entry[1].id != entry->id)
			(settings.query.json ? print_json : print_line)(entry);
	}
	records_free(&news);
	netlink_close(netlink);
	snapshot_free(ports);
}

static int run(void)
{
	double due = monotonic_seconds();

	print_news(query_ports(&settings.query));
	while (settings.follow && !fflush(stdout)) {
		due = sleep_after(due, POLL_SECONDS);
		print_news(snapshot_take(&settings.query.selection, PART_NAMES_ONLY));
	}
	return STATUS_OK;
}

const struct command log_command = {
	.name = "log",
	.summary = "Show what has gone wrong, and when",
	.details = "The kernel keeps the log, so nothing has to be listening. Repeats add to one "
		   "entry, which --follow prints again with its new count.",
	.groups = {
		{ OPTIONS(options, parse_option) },
		{ &query_argp, &settings.query },
		{ &subject_argp, &settings.query },
	},
	.run = run,
};
