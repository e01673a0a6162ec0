// SPDX-License-Identifier: GPL-2.0-only
/* Answering pings: one client on each port. */
#include <linux/utsname.h>

#include "ping.h"

/* A large echo goes back by RMPP. Linux resends only every 2 s, so allow for a slow peer. */
static const struct ibmf_send_attr reply_attr = { .timeout_ms = 10000 };

/* Without a callback, ibmf frees a reply that it accepts. */
static void reply(const struct ibmf_msg *request, struct ibmf_msg *msg)
{
	if (ibmf_reply(request, msg, &reply_attr))
		ibmf_msg_free(msg);
}

static void reply_with_name(const struct ibmf_msg *request)
{
	struct ibmf_msg *msg = ibmf_msg_alloc_reply(request, 0);
	size_t len;
	char *name;

	if (IS_ERR(msg))
		return;
	name = ibmf_msg_data(msg, &len);
	strscpy(name, init_utsname()->nodename, len);
	reply(request, msg);
}

static void ping_recv(struct ibmf_msg *msg, void *context)
{
	struct ib_mad_hdr *hdr = ibmf_msg_hdr(msg);

	if (hdr->attr_id == cpu_to_be16(PING_ATTR_NAME)) {
		reply_with_name(msg);
		ibmf_msg_free(msg);
		return;
	}
	if (hdr->attr_id == cpu_to_be16(PING_ATTR_ECHO))
		hdr->status = 0;
	else
		hdr->status = cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	/* A request can go back as its own reply, whatever its size. */
	reply(msg, msg);
}

void *ping_responder_add(struct ibmf_port *port, void *context)
{
	static const struct ibmf_client_attr attr = {
		.name = KBUILD_MODNAME,
		.mgmt_class = PING_CLASS,
		.class_version = PING_VERSION,
		.oui = PING_OUI,
		.methods = { BIT(IB_MGMT_METHOD_GET) },
		.recv = ping_recv,
	};
	struct ibmf_client *client = ibmf_register(port, &attr);

	/* A port that has only QP0 is nothing to complain of. */
	if (IS_ERR(client) && PTR_ERR(client) != -EPROTONOSUPPORT)
		pr_warn("cannot answer on %s: %pe\n", dev_name(ibmf_port_sysfs(port)), client);
	return client;
}

void ping_responder_remove(struct ibmf_port *port, void *data)
{
	ibmf_unregister(data);
}
