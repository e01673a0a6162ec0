// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <endian.h>
#include <errno.h>
#include <string.h>

#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sm.h>

#include "check_query.h"

#define MAD_SIZE	256
/* Omni-Path's MADs are this long. */
#define REPLY_SIZE	2048
#define PERMISSIVE_LID	0xffff
#define FULL_MEMBER	0xffff
#define LIMITED_MEMBER	0x7fff
#define NODE_RECORD_LID	1
#define HOP_LIMIT	64
/* For the kernel to report a timeout. It reports nothing for a send that failed. */
#define GRACE_MS	2000

static const struct {
	uint8_t mgmt_class;
	uint8_t version;
	uint8_t rmpp;
	uint8_t method;
	uint16_t attr_id;
} kinds[QUERY_KINDS] = {
	[QUERY_SMA] = { UMAD_CLASS_SUBN_DIRECTED_ROUTE, 1, 0, UMAD_METHOD_GET,
			UMAD_SM_ATTR_NODE_INFO },
	[QUERY_PMA] = { UMAD_CLASS_PERF_MGMT, 1, 0, UMAD_METHOD_GET, UMAD_ATTR_CLASS_PORT_INFO },
	[QUERY_SA] = { UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, UMAD_RMPP_VERSION,
		       UMAD_SA_METHOD_GET_TABLE, UMAD_SA_ATTR_NODE_REC },
};

/* libibumad returns one code for every failure, and leaves the kernel's in errno. */
int asker_open(struct asker *asker, const struct checked_port *port, enum query_kind kind)
{
	int cause;

	*asker = (struct asker) { .port = port, .kind = kind };
	errno = 0;
	asker->fd = umad_open_port(port->device, port->number);
	if (asker->fd < 0)
		return errno ?: -asker->fd;
	asker->agent = umad_register(asker->fd, kinds[kind].mgmt_class, kinds[kind].version,
				     kinds[kind].rmpp, NULL);
	if (asker->agent >= 0)
		return 0;
	cause = errno;
	umad_close_port(asker->fd);
	return cause;
}

void asker_close(struct asker *asker)
{
	umad_close_port(asker->fd);
}

/* Managers listen in the default partition, which need not come first in the table. */
static int default_pkey_index(const struct checked_port *port)
{
	int limited = -1;

	for (int index = 0; ; index++) {
		const char *text = port_text(port, phrase("pkeys/%d", index));
		unsigned long pkey = strtoul(text, NULL, 0);

		if (pkey == FULL_MEMBER)
			return index;
		if (pkey == LIMITED_MEMBER && limited < 0)
			limited = index;
		if (!*text)
			return limited < 0 ? 0 : limited;
	}
}

static void address_own_gid(const struct checked_port *port, ib_mad_addr_t *address)
{
	address->grh_present = 1;
	address->hop_limit = HOP_LIMIT;
	inet_pton(AF_INET6, port_text(port, "gids/0"), address->gid);
}

static void address_query(const struct asker *asker, void *umad)
{
	const struct checked_port *port = asker->port;
	struct umad_sa_packet *sa = umad_get_mad(umad);
	struct umad_smp *smp = umad_get_mad(umad);
	uint16_t lid = port_number(port, "lid"), wire_lid = htobe16(lid);

	if (asker->kind == QUERY_SMA) {
		smp->dr_slid = htobe16(PERMISSIVE_LID);
		smp->dr_dlid = htobe16(PERMISSIVE_LID);
		umad_set_addr(umad, PERMISSIVE_LID, 0, 0, 0);
		return;
	}
	umad_set_pkey(umad, default_pkey_index(port));
	if (asker->kind == QUERY_SA) {
		sa->comp_mask = htobe64(NODE_RECORD_LID);
		memcpy(sa->data, &wire_lid, sizeof(wire_lid));
		lid = port_number(port, "sm_lid");
	}
	umad_set_addr(umad, lid, 1, port_number(port, "sm_sl"), UMAD_QKEY);
	if (!port->infiniband)
		address_own_gid(port, umad_get_mad_addr(umad));
}

static int await_reply(struct asker *asker, void *umad, int wait_ms)
{
	const struct umad_hdr *hdr = umad_get_mad(umad);
	int len = REPLY_SIZE, ret = umad_recv(asker->fd, umad, &len, wait_ms);

	if (ret < 0)
		return -ret;
	/* The kernel's only status is ETIMEDOUT. */
	if (umad_status(umad)) {
		asker->timed_out++;
		return umad_status(umad);
	}
	asker->answered++;
	if (be16toh(hdr->status) & ~(asker->kind == QUERY_SMA ? UMAD_SMP_DIRECTION : 0))
		asker->refused++;
	return 0;
}

int asker_ask(struct asker *asker, int timeout_ms, int tries)
{
	void *umad = must(umad_alloc(1, umad_size() + REPLY_SIZE));
	int cause;

	*(struct umad_hdr *)umad_get_mad(umad) = (struct umad_hdr) {
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = kinds[asker->kind].mgmt_class,
		.class_version = kinds[asker->kind].version,
		.method = kinds[asker->kind].method,
		.tid = htobe64(asker->sent + 1),
		.attr_id = htobe16(kinds[asker->kind].attr_id),
	};
	address_query(asker, umad);
	if (umad_send(asker->fd, asker->agent, umad, MAD_SIZE, timeout_ms, tries - 1)) {
		/* A GID that cannot be resolved gives ETIMEDOUT, though nothing has been sent. */
		cause = errno == ETIMEDOUT ? EHOSTUNREACH : errno;
	} else {
		asker->sent++;
		cause = await_reply(asker, umad, timeout_ms * tries + GRACE_MS);
	}
	umad_free(umad);
	return cause;
}
