// SPDX-License-Identifier: GPL-2.0-only
/* ibmf_ping: answers pings on every port, and sends them on request. An example client. */
#include <linux/module.h>

#include "ping.h"

static struct ibmf_watcher *watcher;

static int set_send(const char *command, const struct kernel_param *param)
{
	return ping_send(command);
}

static const struct kernel_param_ops send_ops = { .set = set_send };

module_param_cb(send, &send_ops, NULL, 0200);
MODULE_PARM_DESC(send, "Send pings: DEVICE PORT LID|ADDRESS [COUNT [BYTES [GID_INDEX]]]");

static int __init ping_init(void)
{
	static const struct ibmf_watcher_attr attr = {
		.add = ping_responder_add,
		.remove = ping_responder_remove,
	};

	watcher = ibmf_watch(&attr);
	return PTR_ERR_OR_ZERO(watcher);
}

static void __exit ping_exit(void)
{
	ibmf_unwatch(watcher);
}

module_init(ping_init);
module_exit(ping_exit);
MODULE_DESCRIPTION("Example ibmf client that answers and sends pings");
MODULE_LICENSE("GPL");
