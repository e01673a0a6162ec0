// SPDX-License-Identifier: GPL-2.0-only
/*
 * Queries to the subnet administrator, wherever it is.
 *
 * The core does the window, the retries and the backoff. This file adds the
 * move: when the subnet manager's address changes, every query that the core
 * holds is recalled. New ones are held back until the last of those has
 * returned, and then all are posted in their first order, so that a Delete
 * never overtakes its Set.
 *
 * The caller's callbacks run from a work item, and not from the ibmf client's
 * own, so that one of them can wait for another query.
 */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "reply.h"

#define DEFAULT_TIMEOUT_MS	1000
#define DEFAULT_BACKOFF		8
#define DEFAULT_TRIES		4
#define DEFAULT_WINDOW		16
/* Asking the port can cost a firmware command, and timeouts come in bursts. */
#define RECHECK_INTERVAL	(HZ / 10)
#define RETRY_INTERVAL		HZ

enum sa_state {
	SA_HELD,
	SA_POSTED,
	SA_RECALLED,
};

struct sa_request {
	struct list_head node;
	struct ibmf_sa *sa;
	struct ibmf_msg *msg;
	struct sa_expected expected;
	enum sa_state state;
	bool canceled;
	u32 id;
	/* A reply or an error pointer. */
	struct ibmf_sa_reply *outcome;
	/* Without a callback, a task waits for @finished. */
	ibmf_sa_done_t done;
	void *context;
	struct completion finished;
};

struct ibmf_sa {
	struct ib_device *device;
	u32 port_num;
	struct ibmf_send_attr send;
	struct work_struct deliver;
	struct delayed_work retry;
	void (*changed)(struct ibmf_sa *sa, const struct ibmf_addr *sm, void *context);
	void *context;

	/*
	 * Guards all that follows, and the requests on @pending. ibmf's callbacks take it, so
	 * it is not held across ibmf_unregister(), which waits for them.
	 */
	struct mutex lock;
	/* NULL before binding is complete, and once release has begun. */
	struct ibmf_client *client;
	struct ibmf_dest *dest;
	struct ibmf_addr addr;
	unsigned long checked;
	bool forgotten;			/* @changed is owed, once the SA can be found */
	bool change_due;
	struct list_head pending;
	struct list_head finished;
	unsigned int recalled;
	struct xarray ids;
	u32 next_id;
};

static struct workqueue_struct *callback_wq;

static void finish(struct sa_request *request, struct ibmf_sa_reply *outcome)
{
	struct ibmf_sa *sa = request->sa;

	lockdep_assert_held(&sa->lock);
	xa_erase(&sa->ids, request->id);
	ibmf_msg_free(request->msg);
	request->outcome = outcome;
	if (request->done) {
		list_move_tail(&request->node, &sa->finished);
		queue_work(callback_wq, &sa->deliver);
	} else {
		list_del(&request->node);
		complete(&request->finished);
	}
}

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
	struct sa_request *request, *next;
	LIST_HEAD(finished);

	mutex_lock(&sa->lock);
	list_splice_init(&sa->finished, &finished);
	mutex_unlock(&sa->lock);

	list_for_each_entry_safe(request, next, &finished, node) {
		int status = PTR_ERR_OR_ZERO(request->outcome);

		request->done(status ? NULL : request->outcome, status, request->context);
		kfree(request);
		cond_resched();
	}
	deliver_change(sa);
}

static int post(struct sa_request *request)
{
	struct ibmf_send_attr attr = request->sa->send;

	if (request->expected.method == IB_SA_METHOD_GET_MULTI)
		attr.flags |= IBMF_SEND_RMPP;
	attr.context = request;
	request->state = SA_POSTED;
	return ibmf_request(request->sa->dest, request->msg, &attr);
}

static void post_held(struct ibmf_sa *sa)
{
	struct sa_request *request, *next;
	int err;

	list_for_each_entry_safe(request, next, &sa->pending, node) {
		err = sa->client ? post(request) : -ECANCELED;
		if (err)
			finish(request, ERR_PTR(err));
	}
}

static void recall_all(struct ibmf_sa *sa)
{
	struct sa_request *request;

	/* From the back, or each cancel would let the next one out to the old address. */
	list_for_each_entry_reverse(request, &sa->pending, node) {
		if (request->state != SA_POSTED)
			continue;
		request->state = SA_RECALLED;
		sa->recalled++;
		ibmf_cancel(request->msg);
	}
}

static int find_sm(struct ibmf_sa *sa, struct ibmf_addr *addr)
{
	struct ib_port_attr port;
	int err;

	if (!ib_device_try_get(sa->device))
		return -ENODEV;
	err = ib_query_port(sa->device, sa->port_num, &port);
	ib_device_put(sa->device);
	if (err)
		return err;
	if (port.state < IB_PORT_ACTIVE)
		return -ENETDOWN;
	if (!port.sm_lid)
		return -ENXIO;

	memset(addr, 0, sizeof(*addr));
	addr->lid = port.sm_lid;
	addr->sl = port.sm_sl;
	if (rdma_is_grh_required(sa->device, sa->port_num)) {
		addr->flags = IBMF_ADDR_GRH;
		addr->gid.global.subnet_prefix = cpu_to_be64(port.subnet_prefix);
		addr->gid.global.interface_id = cpu_to_be64(IB_SA_WELL_KNOWN_GUID);
	}
	return 0;
}

static int move_to(struct ibmf_sa *sa, const struct ibmf_addr *addr)
{
	struct ibmf_dest *dest = ibmf_dest_get(sa->client, addr);

	if (IS_ERR(dest))
		return PTR_ERR(dest);
	ibmf_dest_put(sa->dest);
	sa->dest = dest;
	memcpy(&sa->addr, addr, sizeof(*addr));
	sa->forgotten = true;
	recall_all(sa);
	return 0;
}

/* On failure the old address stays: it is the best guess there is. */
static int follow_sm(struct ibmf_sa *sa)
{
	struct ibmf_addr addr;
	int err;

	lockdep_assert_held(&sa->lock);
	if (!sa->client)
		return -ESHUTDOWN;
	sa->checked = jiffies;
	err = find_sm(sa, &addr);
	if (!err && memcmp(&addr, &sa->addr, sizeof(addr)))
		err = move_to(sa, &addr);
	if (!sa->changed)
		return err;
	if (!err && sa->forgotten) {
		sa->forgotten = false;
		sa->change_due = true;
		queue_work(callback_wq, &sa->deliver);
	} else if (err && err != -ENETDOWN && err != -ENXIO && err != -ENODEV) {
		/* No event will say when this has passed, and the caller may never ask again. */
		queue_delayed_work(callback_wq, &sa->retry, RETRY_INTERVAL);
	}
	return err;
}

static void retry_following(struct work_struct *work)
{
	struct ibmf_sa *sa = container_of(work, struct ibmf_sa, retry.work);

	mutex_lock(&sa->lock);
	follow_sm(sa);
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
	follow_sm(sa);
	mutex_unlock(&sa->lock);
}

static void request_done(struct ibmf_msg *msg, struct ibmf_msg *reply, int status, void *context)
{
	struct sa_request *request = context;
	struct ibmf_sa *sa = request->sa;
	bool recalled;

	mutex_lock(&sa->lock);
	/* A move may cause no event at all. */
	if (status == -ETIMEDOUT && !time_in_range(jiffies, sa->checked,
						   sa->checked + RECHECK_INTERVAL))
		follow_sm(sa);

	recalled = request->state == SA_RECALLED;
	if (request->canceled) {
		ibmf_msg_free(reply);
		finish(request, ERR_PTR(-ECANCELED));
	} else if (!status) {
		finish(request, ibmf_sa_reply_make(reply, &request->expected));
	} else if (recalled) {
		request->state = SA_HELD;
	} else {
		finish(request, ERR_PTR(status));
	}
	if (recalled && !--sa->recalled)
		post_held(sa);
	mutex_unlock(&sa->lock);
}

static int check_query(const struct ibmf_sa_query *query)
{
	if (query->template_len && !query->template)
		return -EINVAL;

	switch (query->method) {
	case IB_MGMT_METHOD_GET:
	case IB_MGMT_METHOD_SET:
	case IB_SA_METHOD_GET_TABLE:
	case IB_SA_METHOD_DELETE:
		return query->template_len > IB_MGMT_SA_DATA ? -EMSGSIZE : 0;
	case IB_SA_METHOD_GET_MULTI:
		/* Its header gives the length in 16 bits, as 8-byte words. */
		return query->template_len > U16_MAX * 8 ? -EMSGSIZE : 0;
	default:
		return -EINVAL;
	}
}

static struct ibmf_msg *build(struct ibmf_sa *sa, const struct ibmf_sa_query *query)
{
	size_t words = DIV_ROUND_UP(query->template_len, 8);
	bool multi = query->method == IB_SA_METHOD_GET_MULTI;
	struct ib_sa_mad *mad;
	struct ibmf_msg *msg;

	msg = ibmf_msg_alloc(sa->client, multi ? IB_MGMT_SA_HDR + words * 8 : 0);
	if (IS_ERR(msg))
		return msg;

	mad = (struct ib_sa_mad *)ibmf_msg_hdr(msg);
	mad->mad_hdr.method = query->method;
	mad->mad_hdr.attr_id = cpu_to_be16(query->attr_id);
	mad->mad_hdr.attr_mod = cpu_to_be32(query->attr_mod);
	mad->sa_hdr.sm_key = cpu_to_be64(query->sm_key);
	mad->sa_hdr.attr_offset = cpu_to_be16(words);
	mad->sa_hdr.comp_mask = query->comp_mask;
	if (query->template_len)
		memcpy(ibmf_msg_data(msg, NULL), query->template, query->template_len);
	return msg;
}

static int start_locked(struct ibmf_sa *sa, struct sa_request *request,
			const struct ibmf_sa_query *query)
{
	int err;

	if (!sa->client)
		return -ESHUTDOWN;
	err = sa->dest ? 0 : follow_sm(sa);
	if (err)
		return err;

	request->msg = build(sa, query);
	if (IS_ERR(request->msg))
		return PTR_ERR(request->msg);
	err = xa_alloc_cyclic(&sa->ids, &request->id, request, XA_LIMIT(1, INT_MAX), &sa->next_id,
			      GFP_KERNEL);
	if (err < 0)
		goto free_msg;
	err = sa->recalled ? 0 : post(request);
	if (err)
		goto free_id;
	list_add_tail(&request->node, &sa->pending);
	return request->id;

free_id:
	xa_erase(&sa->ids, request->id);
free_msg:
	ibmf_msg_free(request->msg);
	return err;
}

static int start(struct ibmf_sa *sa, struct sa_request *request, const struct ibmf_sa_query *query)
{
	int ret = check_query(query);

	if (ret)
		return ret;
	request->sa = sa;
	request->state = SA_HELD;
	request->expected = (struct sa_expected){
		.method = query->method,
		.attr_id = query->attr_id,
		.min_record_size = query->min_record_size,
	};

	mutex_lock(&sa->lock);
	ret = start_locked(sa, request, query);
	mutex_unlock(&sa->lock);
	return ret;
}

int ibmf_sa_submit(struct ibmf_sa *sa, const struct ibmf_sa_query *query, ibmf_sa_done_t done,
		   void *context)
{
	struct sa_request *request;
	int id;

	if (!done)
		return -EINVAL;
	request = kzalloc(sizeof(*request), GFP_KERNEL);
	if (!request)
		return -ENOMEM;
	request->done = done;
	request->context = context;
	id = start(sa, request, query);
	if (id < 0)
		kfree(request);
	return id;
}
EXPORT_SYMBOL_GPL(ibmf_sa_submit);

int ibmf_sa_cancel(struct ibmf_sa *sa, int id)
{
	struct sa_request *request;
	int err = -EALREADY;

	mutex_lock(&sa->lock);
	request = xa_load(&sa->ids, id);
	if (request && !request->canceled) {
		request->canceled = true;
		if (request->state == SA_HELD)
			finish(request, ERR_PTR(-ECANCELED));
		else
			ibmf_cancel(request->msg);
		err = 0;
	}
	mutex_unlock(&sa->lock);
	return err;
}
EXPORT_SYMBOL_GPL(ibmf_sa_cancel);

struct ibmf_sa_reply *ibmf_sa_query_wait(struct ibmf_sa *sa, const struct ibmf_sa_query *query)
{
	struct sa_request request = {
		.finished = COMPLETION_INITIALIZER_ONSTACK(request.finished),
	};
	int id = start(sa, &request, query);

	if (id < 0)
		return ERR_PTR(id);
	if (!wait_for_completion_killable(&request.finished))
		return request.outcome;

	ibmf_sa_cancel(sa, id);
	wait_for_completion(&request.finished);
	ibmf_sa_reply_free(request.outcome);
	return ERR_PTR(-EINTR);
}
EXPORT_SYMBOL_GPL(ibmf_sa_query_wait);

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
	sa->changed = attr->changed;
	sa->context = attr->context;
	sa->send = (struct ibmf_send_attr){
		.flags = IBMF_SEND_RETRY_BUSY,
		.timeout_ms = timeout_ms,
		.max_timeout_ms = attr->max_timeout_ms ?:
				  min_t(u64, (u64)timeout_ms * DEFAULT_BACKOFF, U32_MAX),
		.retries = (attr->tries ?: DEFAULT_TRIES) - 1,
		.done = request_done,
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
		follow_sm(sa);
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
