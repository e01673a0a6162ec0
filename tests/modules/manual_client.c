// SPDX-License-Identifier: GPL-2.0-only
/* The listener that Documentation/clients.rst shows, with what the page leaves to its reader. */
#include <linux/module.h>
#include <rdma/ibmf_sa.h>

#include "manual_example.h"

static struct ibmf_watcher *watcher;

static void stop_listening(struct ibmf_port *port, void *data)
{
	ibmf_sa_release(data);
}

static int __init manual_client_init(void)
{
	struct ibmf_watcher_attr attr = { .add = listen_on, .remove = stop_listening };

	watcher = ibmf_watch(&attr);
	return PTR_ERR_OR_ZERO(watcher);
}
module_init(manual_client_init);

static void __exit manual_client_exit(void)
{
	ibmf_unwatch(watcher);
}
module_exit(manual_client_exit);

MODULE_DESCRIPTION("The manual's listener to the subnet's events");
MODULE_LICENSE("GPL");
