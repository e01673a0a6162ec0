// SPDX-License-Identifier: GPL-2.0-only
/* Opening, sending, receiving and printing, in either header layout. */
#include <arpa/inet.h>
#include <stdarg.h>

#include "walk.h"

struct side near, far;

static uint8_t flat[sizeof(struct message)];

long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

void show(const char *what, long result)
{
	if (result < 0)
		printf("%s: %s\n", what, strerrorname_np(errno));
	else
		printf("%s: %ld\n", what, result);
}

int open_node(const char *kind, const struct side *side, int flags)
{
	char path[64];

	snprintf(path, sizeof(path), "/dev/infiniband/%s%d", kind, side->index);
	return open(path, O_RDWR | flags);
}

struct end open_end(const struct side *side, bool new_layout)
{
	struct end end = {
		.fd = must(open_node("umad", side, O_NONBLOCK), "open"),
		.hdr_size = new_layout ? sizeof(side->peer) : sizeof(struct ib_user_mad_hdr_old),
		.side = side,
	};

	if (new_layout)
		must(ioctl(end.fd, IB_USER_MAD_ENABLE_PKEY), "enable P_Key indices");
	return end;
}

/* With the older ioctl, which leaves the layout alone. */
uint32_t add_agent(struct end *end, int mgmt_class, int rmpp_version, uint64_t methods)
{
	struct ib_user_mad_reg_req req = {
		.qpn = mgmt_class != SMP_LID && mgmt_class != SMP_DIRECTED,
		.mgmt_class = mgmt_class,
		.mgmt_class_version = 1,
		.oui = { OUI >> 16, OUI >> 8 & 0xff, OUI & 0xff },
		.rmpp_version = rmpp_version,
	};

	memcpy(req.method_mask, &methods, sizeof(methods));
	must(ioctl(end->fd, IB_USER_MAD_REGISTER_AGENT, &req), "register");
	return req.id;
}

/* One MAD from agent 0 to the other side, expecting no reply. A pattern fills all the room. */
void compose(struct message *msg, const struct end *end, int mgmt_class, int method, uint32_t tid)
{
	msg->hdr = end->side->peer;
	msg->len = MAD_SIZE;
	msg->mad = (struct mad){
		.base_version = 1, .mgmt_class = mgmt_class, .class_version = 1, .method = method,
		.tid_high = ~0U, .tid_low = htobe32(tid), .attr = htobe16(0x10),
		.oui = { OUI >> 16, OUI >> 8 & 0xff, OUI & 0xff },
	};
	for (size_t i = 0; i < sizeof(msg->mad.data); i++)
		msg->mad.data[i] = i * 7 + (i >> 8);
}

/* Makes a received request its own reply. */
void turn_round(struct message *msg)
{
	msg->mad.method = msg->mad.method == TRAP ? TRAP_REPRESS : GET_RESP;
}

ssize_t put(const struct end *end, const struct message *msg)
{
	memcpy(flat, &msg->hdr, end->hdr_size);
	memcpy(flat + end->hdr_size, &msg->mad, msg->len);
	return write(end->fd, flat, end->hdr_size + msg->len);
}

/* Whatever a failed read leaves in the buffer ends up in @msg too. */
ssize_t get(const struct end *end, struct message *msg, size_t room)
{
	ssize_t got;

	memset(flat, 0, end->hdr_size + room);
	got = read(end->fd, flat, end->hdr_size + room);
	memset(&msg->hdr, 0, sizeof(msg->hdr));
	memcpy(&msg->hdr, flat, end->hdr_size);
	memcpy(&msg->mad, flat + end->hdr_size, room);
	msg->len = got < 0 ? room : got - end->hdr_size;
	return got;
}

void await(const struct end *end)
{
	struct pollfd fd = { .fd = end->fd, .events = POLLIN };

	if (must(poll(&fd, 1, 60000), "poll") != 1)
		errx(1, "nothing came");
}

void receive(const struct end *end, struct message *msg)
{
	await(end);
	must(get(end, msg, ROOM), "read");
}

void show_message(const char *what, const struct message *msg)
{
	const struct ib_user_mad_hdr *hdr = &msg->hdr;
	const struct mad *mad = &msg->mad;
	char gid[INET6_ADDRSTRLEN];
	uint32_t sum = 0;

	printf("%s: %zu bytes, id %u status %u timeout %u retries %u length %u\n", what, msg->len,
	       hdr->id, hdr->status, hdr->timeout_ms, hdr->retries, hdr->length);
	printf("\tqp %u qkey %#x lid %u sl %u path %u pkey %u\n", be32toh(hdr->qpn),
	       be32toh(hdr->qkey), be16toh(hdr->lid), hdr->sl, hdr->path_bits, hdr->pkey_index);
	/* On RoCE the hop limit is one of the differences. */
	printf("\tgrh %u gid %s index %u hops %u class %u flow %#x\n", hdr->grh_present,
	       inet_ntop(AF_INET6, hdr->gid, gid, sizeof(gid)), hdr->gid_index,
	       near.peer.grh_present ? 0 : hdr->hop_limit, hdr->traffic_class,
	       be32toh(hdr->flow_label));
	printf("\tclass %#x method %#x status %#x hop %u/%u tid %s:%x attr %#x\n", mad->mgmt_class,
	       mad->method, be16toh(mad->status), mad->hop_ptr, mad->hop_count,
	       mad->tid_high == ~0U ? "ours" : "kernel's", be32toh(mad->tid_low),
	       be16toh(mad->attr));
	if (msg->len < VENDOR_HDR)
		return;

	for (size_t i = offsetof(struct mad, pad); i < msg->len; i++)
		sum = sum * 31 + ((const uint8_t *)mad)[i];
	/* The response time, which shares a byte with the flags, is the sender's choice. */
	printf("\trmpp %u type %u flags %u status %u segment %u length %u sum %08x\n",
	       mad->rmpp_version, mad->rmpp_type, mad->rmpp_flags & 7, mad->rmpp_status,
	       be32toh(mad->segment), be32toh(mad->length_or_window), sum);
}

void show_next(const char *what, const struct end *end, struct message *msg)
{
	receive(end, msg);
	show_message(what, msg);
}

void show_poll(const char *what, const struct end *end)
{
	struct pollfd fd = { end->fd, POLLIN | POLLOUT | POLLRDNORM | POLLWRNORM, 0 };

	must(poll(&fd, 1, 0), "poll");
	printf("%s: poll %#x\n", what, fd.revents);
}

static const char *read_line(const char *path)
{
	static char line[128];
	FILE *file = fopen(path, "r");

	if (!file || !fgets(line, sizeof(line), file))
		err(1, "%s", path);
	fclose(file);
	line[strcspn(line, "\n")] = 0;
	return line;
}

long sysfs_number(const char *format, ...)
{
	char path[256];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return strtoul(read_line(path), NULL, 0);
}

/* Valid until the next look at sysfs. */
const char *device_of(const struct side *side)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/class/infiniband_mad/umad%d/ibdev", side->index);
	return read_line(path);
}
