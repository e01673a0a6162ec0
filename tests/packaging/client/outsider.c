// SPDX-License-Identifier: GPL-2.0-only
/* Someone else's module, built from the installed files alone. It loads if ibmf_ping echoes. */
#include <linux/inet.h>
#include <linux/module.h>
#include <rdma/ibmf.h>

#define PING_CLASS	0x32
#define PING_OUI	0x001405
#define PING_ECHO	0x0010

static char *device = "";
module_param(device, charp, 0);
static char *gid = "";
module_param(gid, charp, 0);

static int echo(struct ibmf_dest *dest, struct ibmf_msg *msg)
{
	static const char text[] = "from outside the tree";
	struct ibmf_msg *reply;
	int err;

	ibmf_msg_hdr(msg)->method = IB_MGMT_METHOD_GET;
	ibmf_msg_hdr(msg)->attr_id = cpu_to_be16(PING_ECHO);
	memcpy(ibmf_msg_data(msg, NULL), text, sizeof(text));
	reply = ibmf_request_wait(dest, msg, &(struct ibmf_send_attr){ .timeout_ms = 30000 });
	if (IS_ERR(reply))
		return PTR_ERR(reply);
	err = memcmp(ibmf_msg_data(reply, NULL), text, sizeof(text)) ? -EBADMSG : 0;
	ibmf_msg_free(reply);
	return err;
}

static int __init outsider_init(void)
{
	struct ibmf_client_attr attr = {
		.name = KBUILD_MODNAME,
		.mgmt_class = PING_CLASS,
		.class_version = 1,
		.oui = PING_OUI,
	};
	struct ibmf_addr addr = { .flags = IBMF_ADDR_GRH, .hop_limit = 64 };
	struct ibmf_client *client;
	struct ibmf_port *port;
	struct ibmf_dest *dest;
	struct ibmf_msg *msg;
	int err;

	if (!in6_pton(gid, -1, addr.gid.raw, -1, NULL))
		return -EINVAL;
	port = ibmf_port_get_by_name(device, 1);
	if (IS_ERR(port))
		return PTR_ERR(port);
	client = ibmf_register(port, &attr);
	ibmf_port_put(port);
	if (IS_ERR(client))
		return PTR_ERR(client);

	dest = ibmf_dest_get(client, &addr);
	msg = ibmf_msg_alloc(client, 0);
	err = PTR_ERR_OR_ZERO(dest) ?: PTR_ERR_OR_ZERO(msg) ?: echo(dest, msg);
	ibmf_msg_free(msg);
	ibmf_dest_put(dest);
	ibmf_unregister(client);
	return err;
}

static void __exit outsider_exit(void)
{
}

module_init(outsider_init);
module_exit(outsider_exit);
MODULE_DESCRIPTION("A client of ibmf from outside its tree");
MODULE_LICENSE("GPL");
