// SPDX-License-Identifier: GPL-2.0-only
/* Sending pings, one after another, in the task that writes the send parameter. */
#include <linux/inet.h>
#include <linux/random.h>
#include <net/ipv6.h>

#include "ping.h"

struct ping_job {
	char device[IB_DEVICE_NAME_MAX];
	u32 port_num;
	struct ibmf_addr addr;
	u32 count;
	u32 size;
};

/* The first packet to a RoCE peer can take a second to find it. */
static const struct ibmf_send_attr request_attr = { .timeout_ms = 2000, .retries = 2 };

static bool is_echo(const struct ibmf_msg *request, const struct ibmf_msg *reply)
{
	size_t sent_len, echo_len;
	void *sent = ibmf_msg_data(request, &sent_len), *echo = ibmf_msg_data(reply, &echo_len);

	/* A single packet comes back padded. */
	return !ibmf_msg_hdr(reply)->status && echo_len >= sent_len &&
	       !memcmp(sent, echo, sent_len);
}

static int ping_once(struct ibmf_client *client, struct ibmf_dest *dest, u32 size)
{
	struct ibmf_msg *request, *reply;
	int err;

	request = ibmf_msg_alloc_request(client, IB_MGMT_METHOD_GET, cpu_to_be16(PING_ATTR_ECHO),
					 IB_MGMT_VENDOR_HDR + size);
	if (IS_ERR(request))
		return PTR_ERR(request);
	get_random_bytes(ibmf_msg_data(request, NULL), size);

	reply = ibmf_request_wait(dest, request, &request_attr);
	if (IS_ERR(reply))
		err = PTR_ERR(reply);
	else
		err = is_echo(request, reply) ? 0 : -EBADMSG;
	ibmf_msg_free(reply);
	ibmf_msg_free(request);
	return err;
}

static int ping_from(struct ibmf_port *port, const struct ping_job *job)
{
	const struct ibmf_client_attr attr = {
		.name = "ibmf_ping_sender",
		.mgmt_class = PING_CLASS,
		.class_version = PING_VERSION,
		.oui = PING_OUI,
	};
	struct ibmf_client *client;
	struct ibmf_dest *dest;
	int err;

	client = ibmf_register(port, &attr);
	if (IS_ERR(client))
		return PTR_ERR(client);
	dest = ibmf_dest_get(client, &job->addr);
	err = PTR_ERR_OR_ZERO(dest);
	for (u32 i = 0; !err && i < job->count; i++)
		err = signal_pending(current) ? -EINTR : ping_once(client, dest, job->size);
	ibmf_dest_put(dest);
	ibmf_unregister(client);
	return err;
}

static bool parse_peer(struct ibmf_addr *addr, const char *text)
{
	__be32 ipv4;

	if (!kstrtou32(text, 0, &addr->lid))
		return true;
	addr->flags = IBMF_ADDR_GRH;
	addr->hop_limit = 64;
	if (!in4_pton(text, -1, (u8 *)&ipv4, '\0', NULL))
		return in6_pton(text, -1, addr->gid.raw, '\0', NULL);
	ipv6_addr_set_v4mapped(ipv4, (struct in6_addr *)addr->gid.raw);
	return true;
}

static int parse_job(struct ping_job *job, int argc, char **argv)
{
	if (argc < 3 || argc > 6 || strscpy(job->device, argv[0], sizeof(job->device)) < 0 ||
	    kstrtou32(argv[1], 0, &job->port_num) || !parse_peer(&job->addr, argv[2]) ||
	    (argc > 3 && kstrtou32(argv[3], 0, &job->count)) ||
	    (argc > 4 && kstrtou32(argv[4], 0, &job->size)) ||
	    (argc > 5 && kstrtou8(argv[5], 0, &job->addr.sgid_index))) {
		pr_err("send takes DEVICE PORT LID|ADDRESS [COUNT [BYTES [GID_INDEX]]]\n");
		return -EINVAL;
	}
	return job->size > IBMF_DATA_MAX ? -EMSGSIZE : 0;
}

/* Returns 0 if every ping came back intact, or the error of the first that did not. */
int ping_send(const char *command)
{
	struct ping_job job = { .count = 1, .size = IB_MGMT_VENDOR_DATA };
	struct ibmf_port *port;
	char **argv;
	int argc, err;

	argv = argv_split(GFP_KERNEL, command, &argc);
	if (!argv)
		return -ENOMEM;
	err = parse_job(&job, argc, argv);
	argv_free(argv);
	if (err)
		return err;
	port = ibmf_port_get_by_name(job.device, job.port_num);
	if (IS_ERR(port))
		return PTR_ERR(port);
	err = ping_from(port, &job);
	ibmf_port_put(port);
	return err;
}
