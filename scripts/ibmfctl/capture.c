// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl capture: the packets of some ports, as lines or as pcap. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mad_decode.h"
#include "mad_names.h"
#include "query.h"

/* A port's capture, which has a socket of its own. */
struct source {
	const char *port;
	struct netlink *netlink;
	uint64_t dropped;
	bool ended;
};

static struct {
	struct query query;
	const char *path;
	uint64_t limit;

	FILE *pcap;
	bool has_header;
	uint64_t count;
} capture = { .limit = UINT64_MAX };

static volatile sig_atomic_t interrupted;

static const struct argp_option options[] = {
	{ .name = "write", .key = 'w', .arg = "FILE",
	  .doc = "Write pcap to this file, or to standard output for -" },
	{ .name = "count", .key = 'c', .arg = "N", .doc = "Stop after this many packets" },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case 'w':
		capture.path = arg;
		break;
	case 'c':
		capture.limit = arg_number(state, "--count", arg, 1, INT64_MAX);
		break;
	case ARGP_KEY_END:
		if (capture.path && capture.query.json)
			argp_error(state, "--json does not go with --write");
		if (capture.path && !strcmp(capture.path, "-") && isatty(STDOUT_FILENO))
			argp_error(state, "pcap is not for a terminal: name a file, or use a pipe");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void print_json(const struct record *record, const struct decoded_mad *mad, size_t len)
{
	struct json_object *object = json_new();
	char *tid = format("0x%016" PRIx64, mad->tid);

	json_add_real(object, "time", record->time_ns / 1e9);
	query_json_keys(&capture.query, object, record, KEYS_OF_FLOWS & ~(KEY_UID | KEY_CGROUP));
	json_add_u64(object, "pid", record->pid);
	json_add_text(object, "tid", tid);
	json_add_u64(object, "modifier", mad->modifier);
	json_add_u64(object, "status", mad->status);
	json_add_u64(object, "length", len);
	json_add_text(object, "details", mad->details);
	json_print(stdout, object);
	free(tid);
}

static void print_line(const struct record *record, const struct decoded_mad *mad)
{
	char class[NAME_SIZE], method[NAME_SIZE], attr[NAME_SIZE];
	char moment[MOMENT_SIZE];

	printf("%s.%06" PRIu64, moment_text(moment, record->time_ns, "%T"),
	       record->time_ns / 1000 % 1000000);
	print_text(" %s", record->port);
	print_text(" %s", record->owner);
	query_print_peer(&capture.query, record);
	printf(" %s %s %s", class_text(class, mad->mgmt_class), method_text(method, mad->method),
	       attr_text(attr, mad->mgmt_class, mad->attr));
	if (mad->modifier)
		printf("[%" PRIu32 "]", mad->modifier);
	printf(" tid=0x%" PRIx64, mad->tid);
	if (mad->status)
		printf(" status=\"%s\"", status_text(attr, mad->mgmt_class, mad->status));
	if (*mad->details)
		print_text(" %s", mad->details);
	putchar('\n');
}

static void take(const struct record *about, const struct captured *packet, void *context)
{
	struct source *source = context;
	struct record record = *about;
	struct decoded_mad mad;

	source->ended = !packet->pcap;
	/* Every port's stream begins with the same header. */
	if (packet->pcap && !packet->mad && capture.pcap && !capture.has_header)
		capture.has_header = fwrite(packet->pcap, packet->pcap_len, 1, capture.pcap);
	if (!packet->mad || !decode_mad(&mad, packet->mad, packet->mad_len))
		return;
	source->dropped = packet->dropped;
	record.mgmt_class = mad.mgmt_class;
	record.method = mad.method;
	record.attr = mad.attr;
	if (capture.count == capture.limit || !query_wants(&capture.query, &record))
		return;
	capture.count++;
	if (capture.pcap)
		fwrite(packet->pcap, packet->pcap_len, 1, capture.pcap);
	else if (capture.query.json)
		print_json(&record, &mad, packet->mad_len);
	else
		print_line(&record, &mad);
}

static void fail_to_write(void)
{
	error(STATUS_FAILED, errno, "cannot write %s", text_for_terminal(capture.path ?: "-"));
}

/* The file shows who talks to whom, so it is not for other users. */
static FILE *open_pcap(void)
{
	int fd;

	if (!strcmp(capture.path, "-"))
		return stdout;
	fd = open(capture.path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0)
		fail_to_write();
	return must(fdopen(fd, "w"));
}

static void begin(struct source *source, struct pollfd *poll, const char *port)
{
	int cause;

	*source = (struct source) { .port = intern(port), .netlink = netlink_open() };
	cause = source->netlink ? netlink_capture(source->netlink, port) : errno;
	if (cause)
		netlink_fail(cause);
	*poll = (struct pollfd) { .fd = netlink_fd(source->netlink), .events = POLLIN };
}

/* Returns false once the port has gone. */
static bool read_from(struct source *source)
{
	int cause = netlink_receive(source->netlink, source->port, take, source);

	if (cause && cause != ENODEV)
		netlink_fail(cause);
	if (!cause && !source->ended)
		return true;
	error(0, 0, "%s has gone", text_for_terminal(source->port));
	return false;
}

static void interrupt(int signal_number)
{
	interrupted = true;
}

/* Signals arrive only during the wait, so none is missed and no record is cut in two. */
static void listen_to(struct source *sources, struct pollfd *polls, size_t count)
{
	sigset_t stops, before;
	size_t open = count;

	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigprocmask(SIG_BLOCK, &stops, &before);
	signal(SIGINT, interrupt);
	signal(SIGTERM, interrupt);
	while (open && !interrupted && capture.count < capture.limit) {
		if (fflush(capture.pcap ?: stdout))
			fail_to_write();
		if (ppoll(polls, count, NULL, &before) < 0)
			continue;
		for (size_t i = 0; i < count; i++) {
			if (polls[i].revents && !read_from(&sources[i])) {
				polls[i].fd = -1;
				open--;
			}
		}
		/* ppoll() lets no signal in while a socket has data. */
		interrupted |= sigtimedwait(&stops, NULL, &(struct timespec) {}) > 0;
	}
}

static int run(void)
{
	struct snapshot *ports = query_ports(&capture.query);
	struct source *sources = must(calloc(ports->present, sizeof(*sources)));
	struct pollfd *polls = must(calloc(ports->present, sizeof(*polls)));
	uint64_t dropped = 0;
	size_t count = 0;

	for (const struct port *port = ports->ports; port; port = port->next) {
		/* Asking the SA later would put our own query among the packets. */
		if (!capture.path || capture.query.peers.count)
			query_learn_nodes(&capture.query, intern(port->dir.name));
	}
	for (const struct port *port = ports->ports; port; port = port->next, count++)
		begin(&sources[count], &polls[count], port->dir.name);
	snapshot_free(ports);
	capture.pcap = capture.path ? open_pcap() : NULL;
	listen_to(sources, polls, count);

	if (capture.pcap && capture.pcap != stdout && (ferror(capture.pcap) | fclose(capture.pcap)))
		fail_to_write();
	for (size_t i = 0; i < count; i++) {
		dropped += sources[i].dropped;
		netlink_close(sources[i].netlink);
	}
	if (capture.pcap || dropped)
		error(0, 0, "%" PRIu64 " packets captured, %" PRIu64 " dropped", capture.count,
		      dropped);
	free(sources);
	free(polls);
	return STATUS_OK;
}

const struct command capture_command = {
	.name = "capture",
	.summary = "Show packets as they pass, or save them as pcap",
	.details = "Keys are zeroed. For Wireshark's view: ibmfctl capture -w - | tshark -r -",
	.groups = {
		{ OPTIONS(options, parse_option) },
		{ &query_argp, &capture.query },
		{ &subject_argp, &capture.query },
	},
	.run = run,
};
