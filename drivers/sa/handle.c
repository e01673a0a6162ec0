// SPDX-License-Identifier: GPL-2.0-only
/*
 * A handle, and the events that make it look for the subnet manager.
 *
 * The caller's callbacks run from a work item, and not from the ibmf client's
 * own, so that one of them can wait for another query.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "sa.h"

#define DEFAULT_TIMEOUT_MS	1000
#define DEFAULT_BACKOFF		8
#define DEFAULT_TRIES		4
#define DEFAULT_WINDOW		16

static struct workqueue_struct *callback_wq;

static void deliver_change(struct ibmf_sa *sa)
{
	struct ibmf_addr sm;
	bool due;

	mutex_lock(&sa->lock);
	due = sa->change_due && sa->client;
	sa->change_due = false;
	sm = sa->addr;
	mutex_unlock(&sa->lock);
	if (due)
		sa->changed(sa, &sm, sa->context);
}

static void deliver(struct work_struct *work)
{
	struct ibmf_sa *sa = container_of(work, struct ibmf_sa, deliver);

	sa_deliver_outcomes(sa);
	deliver_change(sa);
}

static void retry_following(struct work_struct *work)
{
	struct ibmf_sa *sa = container_of(work, struct ibmf_sa, retry.work);

	mutex_lock(&sa->lock);
	sa_follow_sm(sa);
	mutex_unlock(&sa->lock);
}

/* Drivers differ in which event a new subnet manager causes, so any will do. */
static void port_event(struct ibmf_client *client, enum ibmf_event event, void *context)
{
	struct ibmf_sa *sa = context;

	mutex_lock(&sa->lock);
	if (event == IBMF_EVENT_PORT_UP || event == IBMF_EVENT_LID_CHANGE ||
	    event == IBMF_EVENT_SM_CHANGE || event == IBMF_EVENT_REREGISTER)
		sa->forgotten = true;
	sa_follow_sm(sa);
	mutex_unlock(&sa->lock);
}

struct ibmf_sa *ibmf_sa_bind(struct ibmf_port *port, const struct ibmf_sa_attr *attr)
{
	struct ib_device *device = ibmf_port_device(port);
	u32 timeout_ms = attr->timeout_ms ?: DEFAULT_TIMEOUT_MS;
	struct ibmf_client_attr client_attr = {
		.name = attr->name,
		.pid = attr->pid,
		.mgmt_class = IB_MGMT_CLASS_SUBN_ADM,
		.class_version = IB_SA_CLASS_VERSION,
		.window = attr->window ?: DEFAULT_WINDOW,
		.dest_window = attr->window ?: DEFAULT_WINDOW,
		.event = port_event,
	};
	u32 port_num = ibmf_port_num(port);
	struct ibmf_client *client;
	struct ibmf_sa *sa;

	/* Omni-Path has an SA too, but with another class version and other records. */
	if (!rdma_cap_ib_sa(device, port_num) || rdma_cap_opa_mad(device, port_num))
		return ERR_PTR(-EPROTONOSUPPORT);

	sa = kzalloc(sizeof(*sa), GFP_KERNEL);
	if (!sa)
		return ERR_PTR(-ENOMEM);
	sa->device = device;
	sa->port_num = port_num;
	sa->sm_key = attr->sm_key;
	sa->wq = callback_wq;
	sa->changed = attr->changed;
	sa->context = attr->context;
	sa->send = (struct ibmf_send_attr){
		.flags = IBMF_SEND_RETRY_BUSY,
		.timeout_ms = timeout_ms,
		.max_timeout_ms = attr->max_timeout_ms ?:
				  min_t(u64, (u64)timeout_ms * DEFAULT_BACKOFF, U32_MAX),
		.retries = (attr->tries ?: DEFAULT_TRIES) - 1,
		.done = sa_request_done,
	};
	INIT_WORK(&sa->deliver, deliver);
	INIT_DELAYED_WORK(&sa->retry, retry_following);
	mutex_init(&sa->lock);
	INIT_LIST_HEAD(&sa->pending);
	INIT_LIST_HEAD(&sa->finished);
	xa_init_flags(&sa->ids, XA_FLAGS_ALLOC);

	client_attr.context = sa;
	client = ibmf_register(port, &client_attr);
	if (IS_ERR(client)) {
		kfree(sa);
		return ERR_CAST(client);
	}
	mutex_lock(&sa->lock);
	sa->client = client;
	if (sa->changed)
		sa_follow_sm(sa);
	mutex_unlock(&sa->lock);
	return sa;
}
EXPORT_SYMBOL_GPL(ibmf_sa_bind);

int ibmf_sa_release(struct ibmf_sa *sa)
{
	struct ibmf_client *client;

	if (IS_ERR_OR_NULL(sa))
		return 0;
	if (current_work() == &sa->deliver)
		return -EDEADLK;

	/* From here on nothing is posted, and no query is accepted. */
	mutex_lock(&sa->lock);
	client = sa->client;
	sa->client = NULL;
	mutex_unlock(&sa->lock);

	/* This finishes every posted query, and the last recalled one finishes the held ones. */
	ibmf_unregister(client);
	cancel_delayed_work_sync(&sa->retry);
	flush_work(&sa->deliver);

	ibmf_dest_put(sa->dest);
	xa_destroy(&sa->ids);
	mutex_destroy(&sa->lock);
	kfree(sa);
	return 0;
}
EXPORT_SYMBOL_GPL(ibmf_sa_release);

static int __init ibmf_sa_init(void)
{
	callback_wq = alloc_workqueue("ibmf_sa", WQ_UNBOUND, 0);
	return callback_wq ? 0 : -ENOMEM;
}
module_init(ibmf_sa_init);

static void __exit ibmf_sa_exit(void)
{
	destroy_workqueue(callback_wq);
}
module_exit(ibmf_sa_exit);

MODULE_DESCRIPTION("InfiniBand subnet administration queries through ibmf");
MODULE_LICENSE("GPL");
