// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl events: what the subnet administrator reports, as it comes. */
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <rdma/ibmf_user_sa.h>

#include "fabric_keys.h"
#include "port_name.h"
#include "subnet_event.h"

#define OPTION_KEY_FILE	0x400
/* Between two requests for the nodes' names, the SA rests this many times as long as one took. */
#define REST_FACTOR	4
#define MIN_REST	1.0

/* A port that is being listened to. */
struct source {
	const char *port;
	double named;		/* when its names were last asked for, on the real-time clock */
	double rested;		/* when they may be asked for again, on the monotonic clock */
};

static struct {
	struct query query;
	struct ibmf_sa_ioc_subscribe wish;
	struct keys keys;
	uint64_t limit;

	uint64_t count;
} events = { .limit = UINT64_MAX };

static const struct argp_option options[] = {
	{ .name = "trap", .key = 't', .arg = "LIST",
	  .doc = "Only these traps, by number or as gid_out_of_service" },
	{ .name = "key-file", .key = OPTION_KEY_FILE, .arg = "FILE",
	  .doc = "Take sa_key from this file, for traps 256 to 259" },
	{ .name = "count", .key = 'c', .arg = "N", .doc = "Stop after this many traps" },
	{}
};

static void add_trap(const struct argp_state *state, const char *word)
{
	int trap = subnet_trap_called(word);

	if (isdigit((unsigned char)*word))
		trap = arg_number(state, "--trap", word, 0, UINT16_MAX - 1);
	if (trap < 0)
		argp_error(state, "--trap takes a number or a name like gid_in_service, not '%s'",
			   text_for_terminal(word));
	if (events.wish.trap_count == IBMF_SA_MAX_TRAPS)
		argp_error(state, "--trap takes at most %d traps", IBMF_SA_MAX_TRAPS);
	events.wish.traps[events.wish.trap_count++] = trap;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	static const uint16_t defaults[] = {
		IBMF_SA_TRAP_GID_IN_SERVICE, IBMF_SA_TRAP_GID_OUT_OF_SERVICE,
		IBMF_SA_TRAP_GROUP_CREATED, IBMF_SA_TRAP_GROUP_DELETED,
		IBMF_SA_TRAP_CAPABILITIES, IBMF_SA_TRAP_SYSTEM_IMAGE,
	};

	switch (key) {
	case 't':
		while (arg)
			add_trap(state, strsep(&arg, ","));
		break;
	case OPTION_KEY_FILE:
		keys_read(&events.keys, arg);
		break;
	case 'c':
		events.limit = arg_number(state, "--count", arg, 1, INT64_MAX);
		break;
	case ARGP_KEY_END:
		events.wish.sm_key = keys_common(&events.keys, KEY_SA, 0);
		keys_free(&events.keys);
		if (!events.wish.trap_count) {
			memcpy(events.wish.traps, defaults, sizeof(defaults));
			events.wish.trap_count = ARRAY_SIZE(defaults);
		}
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static bool is_trap(const struct ibmf_sa_user_event *event)
{
	return event->type <= IBMF_SA_EVENT_TRAP;
}

/* The record's peer is written to @peer. */
static struct record as_record(const char *port, const struct ibmf_sa_user_event *event,
			       char peer[INET6_ADDRSTRLEN])
{
	if (event->type <= IBMF_SA_EVENT_GROUP_DELETED)
		inet_ntop(AF_INET6, event->gid, peer, INET6_ADDRSTRLEN);
	else
		sprintf(peer, "%u", event->lid ?: event->issuer_lid);
	return (struct record) {
		.port = port,
		.via = port,
		.peer = is_trap(event) ? peer : NULL,
		.event = IBMF_LOG_GID_IN_SERVICE + event->type,
		.detail = is_trap(event) ? event->trap : -event->status,
	};
}

/* The SA forgets a node as it leaves, so the names have to be known beforehand. */
static bool needs_names(const struct ibmf_sa_user_event *event, const struct record *record)
{
	switch (event->type) {
	case IBMF_SA_EVENT_SUBSCRIBED:
	case IBMF_SA_EVENT_GID_IN_SERVICE:
		return true;
	case IBMF_SA_EVENT_CAPABILITIES:
		/* One of those changes is a new description. */
		return event->changes || !query_node(&events.query, record);
	default:
		return false;
	}
}

/* One answer serves all the events that came before it, so a rack that boots costs only a few. */
static void learn_names(struct source *source, uint64_t time_ns)
{
	double start, end;

	if (events.query.numeric || (time_ns / 1e9 < source->named &&
				     source->named <= epoch_seconds()))
		return;
	sleep_after(source->rested, 0);
	source->named = epoch_seconds();
	start = monotonic_seconds();
	query_relearn_nodes(&events.query, source->port);
	end = monotonic_seconds();
	source->rested = end + fmax(MIN_REST, REST_FACTOR * (end - start));
}

static void add_hex(struct json_object *object, const char *key, int digits, uint64_t value)
{
	char *text = format("0x%0*" PRIx64, digits, value);

	json_add_text(object, key, text);
	free(text);
}

static void print_json(const struct ibmf_sa_user_event *event, const struct record *record)
{
	struct json_object *object = json_new();

	json_add_real(object, "time", event->time_ns / 1e9);
	json_add_text(object, "event", subnet_event_name(record) ?: "missed");
	query_json_keys(&events.query, object, record, KEY_PORT | KEY_PEER);
	if (event->type == IBMF_SA_EVENT_MISSED) {
		json_add_u64(object, "count", event->missed);
		json_add_bool(object, "subscribed", !event->status);
	} else {
		subnet_event_json(object, record);
	}
	if (is_trap(event))
		json_add_u64(object, "issuer", event->issuer_lid);
	if (event->port)
		json_add_u64(object, "node_port", event->port);
	if (event->type == IBMF_SA_EVENT_CAPABILITIES) {
		add_hex(object, "capabilities", 8, event->capabilities);
		add_hex(object, "changes", 4, event->changes);
	}
	if (event->type == IBMF_SA_EVENT_SYSTEM_IMAGE)
		add_hex(object, "system_image_guid", 16, event->system_image_guid);
	json_print(stdout, object);
}

static void print_line(const struct ibmf_sa_user_event *event, const struct record *record)
{
	char moment[MOMENT_SIZE];

	fputs(moment_text(moment, event->time_ns, "%F %T"), stdout);
	print_text(" %s", record->port);
	if (event->type == IBMF_SA_EVENT_MISSED) {
		printf(" missed %" PRIu64 " events", (uint64_t)event->missed);
		if (event->status)
			printf(", and now %s", subscription_problem(-event->status));
	} else {
		printf(" %s", subnet_event_name(record));
		subnet_event_print(&events.query, record);
	}
	if (event->port)
		printf(" at port %u", event->port);
	if (event->type == IBMF_SA_EVENT_CAPABILITIES)
		printf(" mask=0x%08x", event->capabilities);
	if (event->changes)
		printf(" changes=0x%04x", event->changes);
	if (event->type == IBMF_SA_EVENT_SYSTEM_IMAGE)
		printf(" guid=0x%016" PRIx64, (uint64_t)event->system_image_guid);
	putchar('\n');
}

/* Returns false once the port has gone. */
static bool read_from(struct source *source, int fd)
{
	struct ibmf_sa_user_event event;
	ssize_t len = read(fd, &event, sizeof(event));
	char peer[INET6_ADDRSTRLEN];
	struct record record;

	if (len < 0)
		error(STATUS_FAILED, errno, "cannot read %s", IBMF_SA_DEVICE);
	if (!len || event.type > IBMF_SA_EVENT_MISSED)
		return len;
	record = as_record(source->port, &event, peer);
	if (needs_names(&event, &record))
		learn_names(source, event.time_ns);
	(events.query.json ? print_json : print_line)(&event, &record);
	events.count += is_trap(&event);
	return true;
}

/* Returns a file, or a negative errno. */
static int subscribe(const char *port)
{
	int fd = open(IBMF_SA_DEVICE, O_RDONLY | O_CLOEXEC), cause;
	struct ibmf_sa_ioc_subscribe wish = events.wish;

	if (fd < 0 && (errno == ENOENT || errno == ENODEV))
		error(STATUS_UNAVAILABLE, 0, "there is no %s: run 'modprobe ibmf_sa'",
		      IBMF_SA_DEVICE);
	if (fd < 0)
		error(STATUS_FAILED, errno, "cannot open %s%s", IBMF_SA_DEVICE,
		      errno == EACCES || errno == EPERM ? ", which is for root" : "");
	wish.port = atoi(port_name_split(port, wish.device));
	if (!ioctl(fd, IBMF_SA_IOC_SUBSCRIBE, &wish))
		return fd;
	cause = errno;
	close(fd);
	return -cause;
}

static void complain(const char *port, int cause)
{
	char *name = text_for_terminal(port);

	if (cause == EACCES && !events.wish.sm_key)
		error(STATUS_USAGE, 0, "traps 256 to 259 need an sa_key from --key-file");
	if (cause == EADDRINUSE)
		error(0, 0, "%s: another agent, such as srp_daemon, has the SA's Reports", name);
	else
		error(0, cause, "cannot listen on %s", name);
	free(name);
}

static void listen_to(struct source *sources, struct pollfd *polls, size_t count)
{
	size_t open = count;

	while (open && events.count < events.limit && !fflush(stdout)) {
		if (poll(polls, count, -1) < 0 && errno != EINTR)
			error(STATUS_FAILED, errno, "cannot wait for events");
		for (size_t i = 0; i < count && events.count < events.limit; i++) {
			if (polls[i].revents && !read_from(&sources[i], polls[i].fd)) {
				close(polls[i].fd);
				polls[i].fd = -1;
				open--;
			}
			polls[i].revents = 0;
		}
	}
}

static int run(void)
{
	struct snapshot *ports = snapshot_take(&events.query.selection, PART_NAMES_ONLY);
	enum status status = snapshot_complain(ports);
	struct source *sources = must(calloc(ports->present + 1, sizeof(*sources)));
	struct pollfd *polls = must(calloc(ports->present + 1, sizeof(*polls)));
	size_t count = 0;

	for (const struct port *port = ports->ports; port; port = port->next) {
		int fd = subscribe(port->dir.name);

		if (fd >= 0) {
			sources[count].port = intern(port->dir.name);
			polls[count++] = (struct pollfd) { .fd = fd, .events = POLLIN };
		} else if (fd != -EPROTONOSUPPORT) {
			complain(port->dir.name, -fd);
			status = STATUS_FAILED;
		}
	}
	snapshot_free(ports);
	if (!count && !status)
		error(STATUS_UNAVAILABLE, 0, "only InfiniBand ports have a subnet administrator");
	listen_to(sources, polls, count);
	free(sources);
	free(polls);
	return status;
}

const struct command events_command = {
	.name = "events",
	.summary = "Show what the subnet administrator reports, as it comes",
	.details = "The default traps are gid_in_service, gid_out_of_service, group_created, "
		   "group_deleted, capabilities and system_image. What is heard also goes into "
		   "'ibmfctl log'.",
	.groups = {
		{ OPTIONS(options, parse_option) },
		{ &port_argp, &events.query.selection },
		{ &naming_argp, &events.query },
		{ &json_argp, &events.query.json },
	},
	.run = run,
};
