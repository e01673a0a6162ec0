// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl capture: the packets of some ports, as lines or as pcap. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "cli/cli.h"
#include "ib/decode.h"
#include "ib/names.h"
#include "kernel/capture.h"
#include "kernel/peers.h"
#include "view/view.h"

struct packet_row {
	struct packet packet;
	struct decoded_mad mad;
};

/* A port's capture, which has a socket of its own. */
struct source {
	const char *port;
	struct mnl_socket *socket;
	uint64_t dropped;
	bool ended;
};

static struct {
	const char *path;
	uint64_t limit;

	FILE *pcap;
	bool has_header;
	uint64_t count;
} capture = { .limit = UINT64_MAX };

static volatile sig_atomic_t interrupted;

static void set_path(char *path)
{
	capture.path = path;
}

static const struct cli_option options[] = {
	{ "write", 'w', "FILE", "Write pcap to this file, or to standard output for -",
	  .parse = set_path },
	{ "count", 'c', "N", "Stop after this many packets",
	  .number = &capture.limit, 1, INT64_MAX },
	{ .include = filter_options },
	{ .include = mad_options },
	{}
};

static void fill_tid(struct cell *cell, const void *data)
{
	const struct packet_row *row = data;

	json_hex(cell->column->json, 16, row->mad.tid);
}

static void fill_details(struct cell *cell, const void *data)
{
	const struct packet_row *row = data;

	cell_text(cell, row->mad.details);
}

#define IN_ROW(member) offsetof(struct packet_row, member)

/* These are for JSON. As text, a packet is a sentence. */
static const struct column columns[] = {
	{ .json = "time", COLUMN_TIME, .offset = IN_ROW(packet.time_ns) },
	{ .include = key_columns },
	{ .json = "pid", COLUMN_NUMBER, .offset = IN_ROW(packet.pid) },
	{ .json = "tid", .fill = fill_tid },
	{ .json = "modifier", COLUMN_NUMBER, .offset = IN_ROW(mad.modifier) },
	{ .json = "status", COLUMN_NUMBER, .offset = IN_ROW(mad.status) },
	{ .json = "length", COLUMN_NUMBER, .offset = IN_ROW(packet.mad_len) },
	{ .json = "details", .fill = fill_details },
	{}
};

static void print_line(const struct packet *packet, const struct decoded_mad *mad)
{
	char moment[MOMENT_SIZE];

	printf("%s.%06" PRIu64, moment_text(moment, packet->time_ns, "%T"),
	       packet->time_ns / 1000 % 1000000);
	print_text(" %s", packet->key.port);
	print_text(" %s", packet->key.owner ?: "?");
	print_directed_peer(&packet->key);
	print_mad_kind(&packet->key);
	if (mad->modifier)
		printf("[%" PRId64 "]", mad->modifier);
	printf(" tid=0x%" PRIx64, mad->tid);
	if (mad->status)
		printf(" status=\"%s\"", status_text(mad->mgmt_class, mad->status));
	if (*mad->details)
		print_text(" %s", mad->details);
	putchar('\n');
}

static void show_packet(struct packet_row *row)
{
	static const struct report report = { KEYS_OF_MADS & ~(KEY_UID | KEY_CGROUP) };
	struct packet *packet = &row->packet;

	packet->key.mgmt_class = row->mad.mgmt_class;
	packet->key.method = row->mad.method;
	packet->key.attr = row->mad.attr;
	if (capture.count == capture.limit || !filter_passes(&chosen, &packet->key))
		return;
	capture.count++;
	if (capture.pcap)
		fwrite(packet->pcap, packet->pcap_len, 1, capture.pcap);
	else if (output_is_json)
		columns_print_json(columns, &report, row);
	else
		print_line(packet, &row->mad);
}

static bool handle_message(const struct nlmsghdr *message, void *context)
{
	struct source *source = context;
	struct packet_row row;
	struct packet *packet = &row.packet;

	if (!packet_parse(message, source->port, packet))
		return false;
	source->ended = !packet->pcap;
	/* Every port's stream begins with the same header, and the file needs it once. */
	if (packet->pcap && !packet->mad && capture.pcap && !capture.has_header)
		capture.has_header = fwrite(packet->pcap, packet->pcap_len, 1, capture.pcap);
	if (packet->mad && decode_mad(&row.mad, packet->mad, packet->mad_len)) {
		source->dropped = packet->dropped;
		show_packet(&row);
	}
	return true;
}

static void fail_to_write(void)
{
	error(STATUS_FAILED, errno, "cannot write %s", printable(capture.path ?: "-"));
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

	*source = (struct source) { .port = intern(port) };
	cause = netlink_capture(port, &source->socket);
	if (cause)
		netlink_fail(cause);
	*poll = (struct pollfd) { .fd = mnl_socket_get_fd(source->socket), .events = POLLIN };
}

/* Returns false once the port has gone. */
static bool read_from(struct source *source)
{
	int cause = netlink_receive(source->socket, handle_message, source);

	if (cause && cause != ENODEV)
		netlink_fail(cause);
	if (!cause && !source->ended)
		return true;
	error(0, 0, "%s has gone", printable(source->port));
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
	struct snapshot *ports;
	struct source *sources;
	struct pollfd *polls;
	uint64_t dropped = 0;
	size_t count = 0;

	if (capture.path && output_is_json)
		usage_error("--json does not go with --write");
	if (capture.path && !strcmp(capture.path, "-") && isatty(STDOUT_FILENO))
		usage_error("pcap is not for a terminal: name a file, or use a pipe");
	ports = snapshot_require_ports(&chosen.selection);
	sources = must(calloc(ports->present, sizeof(*sources)));
	polls = must(calloc(ports->present, sizeof(*polls)));
	for (const struct snapshot_port *port = ports->ports; port; port = port->next) {
		/* Asking the SA later would put our own query among the packets. */
		if (!capture.path || chosen.peers.count)
			peers_learn(port->dir.name, false);
	}
	for (const struct snapshot_port *port = ports->ports; port; port = port->next, count++)
		begin(&sources[count], &polls[count], port->dir.name);
	snapshot_free(ports);
	capture.pcap = capture.path ? open_pcap() : NULL;
	listen_to(sources, polls, count);

	if (capture.pcap && capture.pcap != stdout && (ferror(capture.pcap) | fclose(capture.pcap)))
		fail_to_write();
	for (size_t i = 0; i < count; i++) {
		dropped += sources[i].dropped;
		mnl_socket_close(sources[i].socket);
	}
	if (capture.pcap || dropped)
		error(0, 0, "%" PRIu64 " packets captured, %" PRIu64 " dropped", capture.count,
		      dropped);
	free(sources);
	free(polls);
	return STATUS_OK;
}

static const struct command command = {
	.name = "capture",
	.summary = "Show packets as they pass, or save them as pcap",
	.details = "Keys are zeroed. For Wireshark's view: ibmfctl capture -w - | tshark -r -",
	.options = options,
	.run = run,
};

REGISTER_COMMAND(command);
