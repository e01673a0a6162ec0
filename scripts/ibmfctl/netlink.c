// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <stdlib.h>
#include <string.h>

#include "netlink.h"
#include "port_name.h"

/* The largest datagram that the kernel makes of a dump. */
#define BUFFER_SIZE	32768
/* Room for a burst of about ten thousand packets. */
#define CAPTURE_BYTES	(8 << 20)
#define MAX_HOPS	64

struct netlink {
	struct mnl_socket *socket;
	uint16_t family;
	uint32_t sequence;
	char buffer[BUFFER_SIZE] __attribute__((aligned(8)));
};

/* One message from the kernel, by attribute. */
struct message {
	const struct nlattr *attr[IBMF_A_MAX + 1];
};

struct reader {
	const char *port;
	struct records *records;
	captured_fn *handle;
	void *context;
};

static struct nlmsghdr *begin_request(struct netlink *netlink, uint16_t family, uint8_t command,
				      uint16_t flags)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(netlink->buffer);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	request->nlmsg_type = family;
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	request->nlmsg_seq = ++netlink->sequence;
	header->cmd = command;
	header->version = IBMF_GENL_VERSION;
	return request;
}

static struct nlmsghdr *begin_port_request(struct netlink *netlink, const char *port,
					   uint8_t command, uint16_t flags)
{
	struct nlmsghdr *request = begin_request(netlink, netlink->family, command, flags);
	char device[DEVICE_NAME_SIZE];

	mnl_attr_put_u32(request, IBMF_A_PORT, atoi(port_name_split(port, device)));
	mnl_attr_put_strz(request, IBMF_A_DEVICE, device);
	return request;
}

/* Returns as mnl_cb_run() does. */
static int receive(struct netlink *netlink, mnl_cb_t handle, void *context)
{
	ssize_t len = mnl_socket_recvfrom(netlink->socket, netlink->buffer, BUFFER_SIZE);

	return len < 0 ? MNL_CB_ERROR : mnl_cb_run(netlink->buffer, len, 0, 0, handle, context);
}

static int converse(struct netlink *netlink, const struct nlmsghdr *request, mnl_cb_t handle,
		    void *context)
{
	int result = mnl_socket_sendto(netlink->socket, request, request->nlmsg_len);

	while (result > 0)
		result = receive(netlink, handle, context);
	return result ? errno : 0;
}

static int note_family(const struct nlmsghdr *reply, void *context)
{
	struct netlink *netlink = context;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, sizeof(struct genlmsghdr))
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
			netlink->family = mnl_attr_get_u16(attr);
	return MNL_CB_OK;
}

struct netlink *netlink_open(void)
{
	struct netlink *netlink = must(calloc(1, sizeof(*netlink)));
	struct nlmsghdr *request;
	int cause;

	netlink->socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	if (!netlink->socket || mnl_socket_bind(netlink->socket, 0, MNL_SOCKET_AUTOPID)) {
		cause = errno;
	} else {
		request = begin_request(netlink, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_ACK);
		mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, IBMF_GENL_NAME);
		cause = converse(netlink, request, note_family, netlink);
	}
	if (!cause)
		return netlink;
	netlink_close(netlink);
	errno = cause;
	return NULL;
}

void netlink_close(struct netlink *netlink)
{
	if (netlink && netlink->socket)
		mnl_socket_close(netlink->socket);
	free(netlink);
}

int netlink_fd(const struct netlink *netlink)
{
	return mnl_socket_get_fd(netlink->socket);
}

const char *netlink_complaint(int cause)
{
	if (cause == EPERM)
		return "this shows who talks to whom, so it needs root or CAP_NET_ADMIN";
	if (cause == ENOENT)
		return "the ibmf that is loaded is too old for this: unload it and load it again";
	if (cause == EBUSY)
		return "the port has too many captures already";
	return strerror(cause);
}

void netlink_fail(int cause)
{
	error(0, 0, "%s", netlink_complaint(cause));
	exit(cause == ENOENT ? STATUS_UNAVAILABLE : STATUS_FAILED);
}

static void index_attrs(struct message *message, const struct nlmsghdr *header)
{
	const struct nlattr *attr;

	*message = (struct message) {};
	mnl_attr_for_each(attr, header, sizeof(struct genlmsghdr))
		if (mnl_attr_get_type(attr) <= IBMF_A_MAX)
			message->attr[mnl_attr_get_type(attr)] = attr;
}

static int64_t number(const struct message *message, int type, int64_t otherwise)
{
	const struct nlattr *attr = message->attr[type];

	switch (attr ? mnl_attr_get_payload_len(attr) : 0) {
	case sizeof(uint8_t):
		return mnl_attr_get_u8(attr);
	case sizeof(uint16_t):
		return mnl_attr_get_u16(attr);
	case sizeof(uint32_t):
		return mnl_attr_get_u32(attr);
	case sizeof(uint64_t):
		return mnl_attr_get_u64(attr);
	}
	return otherwise;
}

static const char *string(const struct message *message, int type)
{
	return message->attr[type] ? intern(mnl_attr_get_str(message->attr[type])) : NULL;
}

static const char *peer(const struct message *message)
{
	const struct nlattr *gid = message->attr[IBMF_A_PEER_GID];
	const struct nlattr *route = message->attr[IBMF_A_PEER_ROUTE];
	char text[MAX_HOPS * sizeof(",255")] = "0", *end = text + 1;

	if (message->attr[IBMF_A_PEER_LID]) {
		sprintf(text, "%u", mnl_attr_get_u32(message->attr[IBMF_A_PEER_LID]));
	} else if (gid) {
		const struct in6_addr *address = mnl_attr_get_payload(gid);

		if (IN6_IS_ADDR_V4MAPPED(address))
			inet_ntop(AF_INET, &address->s6_addr32[3], text, sizeof(text));
		else
			inet_ntop(AF_INET6, address, text, sizeof(text));
	} else if (route) {
		const uint8_t *ports = mnl_attr_get_payload(route);
		int hops = mnl_attr_get_payload_len(route);

		for (int i = 0; i < hops && i < MAX_HOPS; i++)
			end += sprintf(end, ",%u", ports[i]);
		if (number(message, IBMF_A_PEER_HOPS, 0) > hops)
			strcpy(end, ",..");
	} else {
		return NULL;
	}
	return intern(text);
}

static struct record read_record(const struct message *message, const char *port)
{
	static const int types[FIGURES] = {
		[FIGURE_COUNT] = IBMF_A_COUNT,
		[FIGURE_UNDERCOUNT] = IBMF_A_UNDERCOUNT,
		[FIGURE_RETRIES] = IBMF_A_RETRIES,
		[FIGURE_UNANSWERED] = IBMF_A_UNANSWERED,
		[FIGURE_REPLIES] = IBMF_A_REPLIES,
		[FIGURE_ERROR_REPLIES] = IBMF_A_ERROR_REPLIES,
		[FIGURE_ESTABLISHED] = IBMF_A_ESTABLISHED,
		[FIGURE_DISCONNECTS] = IBMF_A_DISCONNECTS,
		[FIGURE_TIME_SUM_US] = IBMF_A_TIME_SUM_US,
		[FIGURE_RECENT_COUNT] = IBMF_A_RECENT_COUNT,
		[FIGURE_RECENT_UNANSWERED] = IBMF_A_RECENT_UNANSWERED,
	};
	struct record record = {
		.port = port,
		.via = port,
		.other = message->attr[IBMF_A_OTHER],
		.owner = string(message, IBMF_A_OWNER),
		.cgroup = string(message, IBMF_A_CGROUP),
		.peer = peer(message),
		.uid = number(message, IBMF_A_UID, ABSENT),
		.pid = number(message, IBMF_A_PID, ABSENT),
		.inbound = number(message, IBMF_A_INBOUND, ABSENT),
		.mgmt_class = number(message, IBMF_A_CLASS, ABSENT),
		.method = number(message, IBMF_A_METHOD, ABSENT),
		.attr = number(message, IBMF_A_ATTRIBUTE, ABSENT),
		.detail = number(message, IBMF_A_DETAIL, ABSENT),
		.has_service = message->attr[IBMF_A_SERVICE],
		.service = number(message, IBMF_A_SERVICE, 0),
		.event = number(message, IBMF_A_EVENT, ABSENT),
		.id = number(message, IBMF_A_ID, 0),
		.sequence = number(message, IBMF_A_SEQUENCE, 0),
		.time_ns = number(message, IBMF_A_TIME, 0),
		.last_ns = number(message, IBMF_A_LAST_TIME, 0),
	};

	for (enum figure figure = 0; figure < FIGURES; figure++)
		record.figure[figure] = number(message, types[figure], 0);
	return record;
}

static int add_record(const struct nlmsghdr *header, void *context)
{
	const struct reader *reader = context;
	struct message message;
	struct record record;

	index_attrs(&message, header);
	record = read_record(&message, reader->port);
	if (!record.other || record.figure[FIGURE_COUNT])
		records_add(reader->records, &record);
	return MNL_CB_OK;
}

int netlink_dump(struct netlink *netlink, const char *port, enum ibmf_genl_command command,
		 bool summary, uint64_t sequence, struct records *records)
{
	struct nlmsghdr *request = begin_port_request(netlink, port, command, NLM_F_DUMP);
	struct reader reader = { .port = intern(port), .records = records };
	int cause;

	if (summary)
		mnl_attr_put(request, IBMF_A_SUMMARY, 0, "");
	mnl_attr_put_u64(request, IBMF_A_SEQUENCE, sequence);
	cause = converse(netlink, request, add_record, &reader);
	return cause == ENODEV ? 0 : cause;
}

int netlink_capture(struct netlink *netlink, const char *port)
{
	struct nlmsghdr *request = begin_port_request(netlink, port, IBMF_CMD_CAPTURE, 0);
	int size = CAPTURE_BYTES, on = 1;

	/* A user namespace may not have the larger buffer. The kernel counts what does not fit. */
	setsockopt(netlink_fd(netlink), SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size));
	if (mnl_socket_setsockopt(netlink->socket, NETLINK_NO_ENOBUFS, &on, sizeof(on)) ||
	    mnl_socket_sendto(netlink->socket, request, request->nlmsg_len) < 0)
		return errno;
	return 0;
}

static int pass_packet(const struct nlmsghdr *header, void *context)
{
	const struct reader *reader = context;
	struct captured packet = {};
	struct message message;
	struct record record;
	size_t offset;

	index_attrs(&message, header);
	record = read_record(&message, reader->port);
	if (message.attr[IBMF_A_PCAP]) {
		packet.pcap = mnl_attr_get_payload(message.attr[IBMF_A_PCAP]);
		packet.pcap_len = mnl_attr_get_payload_len(message.attr[IBMF_A_PCAP]);
	}
	offset = number(&message, IBMF_A_MAD_OFFSET, 0);
	packet.mad_len = number(&message, IBMF_A_MAD_LENGTH, 0);
	if (offset && offset + packet.mad_len <= packet.pcap_len)
		packet.mad = packet.pcap + offset;
	packet.dropped = number(&message, IBMF_A_DROPPED, 0);
	reader->handle(&record, &packet, reader->context);
	return MNL_CB_OK;
}

int netlink_receive(struct netlink *netlink, const char *port, captured_fn *handle, void *context)
{
	struct reader reader = { .port = intern(port), .handle = handle, .context = context };

	return receive(netlink, pass_packet, &reader) < 0 ? errno : 0;
}
