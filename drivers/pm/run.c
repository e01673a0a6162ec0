// SPDX-License-Identifier: GPL-2.0-only
/*
 * A run: one call's way through its list.
 *
 * Targets are grouped by LID into nodes. A node is first asked for its
 * capabilities, unless they are remembered; then each of its targets takes a
 * step, which is one request, for each port and attribute. Replies are added
 * into the target, so that a sum over ports needs nothing more.
 *
 * Requests are made only as the windows have room, so a run's messages and
 * destinations do not grow with its list. A node gets a single one until it has
 * answered, and when one goes unanswered with nothing heard from the node
 * meanwhile, the node is given up. So a dead node holds one place in the window
 * for one set of tries.
 *
 * Everything here runs in the calling task. The callbacks only hand requests
 * back to it.
 */
#include <linux/slab.h>

#include "pm.h"

#define MAX_REDIRECTS		4
#define NODE_RECORD_LID		IB_SA_COMP_MASK(0)

struct pm_slot {
	struct ibmf_pm_target *target;
	/* The node's next target. */
	struct pm_slot *next;
	/* Requests in flight, and one more until all have been made. */
	unsigned int holds;
};

struct pm_node {
	/* On the run's @ready list, or empty. */
	struct list_head ready;
	struct pm_agent agent;
	u16 lid;
	/* The next request to make. */
	struct pm_slot *slot;
	unsigned int step;
	unsigned int in_flight;
	unsigned int answers;
	/* The next step depends on a reply. */
	bool blocked;
	bool ports_asked;
	/* Why the node was given up. */
	int error;
	u16 mad_status;
};

struct pm_request {
	struct list_head flying;
	struct list_head landed;
	struct pm_run *run;
	struct pm_node *node;
	/* NULL when asking about the node itself. */
	struct pm_slot *slot;
	int status;

	/* To the PMA. */
	struct ibmf_msg *msg;
	struct ibmf_msg *reply;
	enum pm_attribute attribute;
	unsigned int answers_before;
	unsigned int redirects;

	/* To the SA. */
	int sa_id;
	struct ibmf_sa_reply *sa_reply;
};

struct pm_run {
	struct ibmf_pm *pm;
	struct pm_job job;
	size_t count;
	size_t done;
	struct xarray nodes;
	struct list_head ready;
	struct list_head flying;
	unsigned int in_flight;
	bool sa_dead;
	/* Why the run ends early. */
	int error;

	/* Guards @landed. Each entry completes @landing once. */
	spinlock_t lock;
	struct list_head landed;
	struct completion landing;
};

static void set_status(struct ibmf_pm_target *target, int status, u16 mad_status)
{
	if (target->status)
		return;
	target->status = status;
	target->mad_status = mad_status;
}

static void finish_target(struct pm_run *run, struct ibmf_pm_target *target)
{
	struct ibmf_pm *pm = run->pm;

	if (target->status) {
		/* Half a result would pass a narrow counter, or part of a sum, for the whole. */
		memset(&target->counters, 0, sizeof(target->counters));
		pm_count(pm->stats, PM_STAT_FAILURES);
	} else {
		pm_count(pm->stats, run->job.clear ? PM_STAT_CLEARS : PM_STAT_READS);
	}
	run->done++;
	if (pm->attr.progress)
		pm->attr.progress(run->done, run->count, pm->attr.context);
}

static void release_slot(struct pm_run *run, struct pm_slot *slot)
{
	if (!--slot->holds)
		finish_target(run, slot->target);
}

/* Makes no more requests for the node's current target. */
static void next_target(struct pm_run *run, struct pm_node *node, int status)
{
	struct pm_slot *slot = node->slot;

	if (status)
		set_status(slot->target, status, node->mad_status);
	node->slot = slot->next;
	node->step = 0;
	release_slot(run, slot);
}

static void cancel(struct pm_request *request)
{
	if (request->msg)
		ibmf_cancel(request->msg);
	else
		ibmf_sa_cancel(request->run->pm->sa, request->sa_id);
}

static void stop_run(struct pm_run *run, int error)
{
	struct pm_request *request;

	if (run->error)
		return;
	run->error = error;
	list_for_each_entry_reverse(request, &run->flying, flying)
		cancel(request);
}

static void give_up(struct pm_run *run, struct pm_node *node, int error, u16 mad_status)
{
	struct pm_request *request;

	if (error == -ENODEV || error == -ENOMEM)
		stop_run(run, error);
	if (node->error)
		return;
	node->error = error;
	node->mad_status = mad_status;
	pm_forget(run->pm, node->lid);
	list_for_each_entry(request, &run->flying, flying)
		if (request->node == node)
			cancel(request);
}

static void land(struct pm_request *request, int status)
{
	struct pm_run *run = request->run;

	request->status = status;
	spin_lock(&run->lock);
	list_add_tail(&request->landed, &run->landed);
	spin_unlock(&run->lock);
	complete(&run->landing);
}

static void pma_done(struct ibmf_msg *msg, struct ibmf_msg *reply, int status, void *context)
{
	struct pm_request *request = context;

	request->reply = reply;
	land(request, status);
}

static void sa_done(struct ibmf_sa_reply *reply, int status, void *context)
{
	struct pm_request *request = context;

	request->sa_reply = reply;
	land(request, status);
}

static int send_to_pma(struct pm_request *request)
{
	const struct pm_address *address = &request->node->agent.address;
	struct ibmf_pm *pm = request->run->pm;
	struct ibmf_dest *dest;
	int err;

	dest = ibmf_dest_get(pm->client, &(struct ibmf_addr){
		.lid = address->lid,
		.qpn = address->qpn,
		.qkey = address->qkey,
		.pkey = address->pkey,
		.sl = address->sl,
	});
	if (IS_ERR(dest))
		return PTR_ERR(dest);
	request->answers_before = request->node->answers;
	err = ibmf_request(dest, request->msg, &(struct ibmf_send_attr){
		.flags = IBMF_SEND_RETRY_BUSY,
		.timeout_ms = pm->attr.timeout_ms,
		.retries = pm->attr.tries - 1,
		.done = pma_done,
		.context = request,
	});
	ibmf_dest_put(dest);
	return err;
}

/* Once made, a request always lands, even if it cannot be sent. */
static struct pm_request *new_request(struct pm_run *run, struct pm_node *node,
				      struct pm_slot *slot)
{
	struct pm_request *request = kzalloc(sizeof(*request), GFP_KERNEL);

	if (!request) {
		stop_run(run, -ENOMEM);
		return NULL;
	}
	request->run = run;
	request->node = node;
	request->slot = slot;
	list_add_tail(&request->flying, &run->flying);
	run->in_flight++;
	node->in_flight++;
	if (slot)
		slot->holds++;
	else
		node->blocked = true;
	return request;
}

static void free_request(struct pm_run *run, struct pm_request *request)
{
	list_del(&request->flying);
	run->in_flight--;
	request->node->in_flight--;
	if (request->slot)
		release_slot(run, request->slot);
	else
		request->node->blocked = false;
	ibmf_sa_reply_free(request->sa_reply);
	ibmf_msg_free(request->reply);
	ibmf_msg_free(request->msg);
	kfree(request);
}

/* The counters that the job reads from, or clears in, one of a node's attributes. */
static u64 wanted(const struct pm_run *run, const struct pm_node *node, enum pm_attribute set)
{
	const u64 *has = node->agent.caps.counters;
	u64 extended = run->job.sets & IBMF_PM_SET_EXTENDED ? has[PM_EXTENDED] : 0;

	if (run->job.clear)
		return has[set] & run->job.clear;
	if (set == PM_EXTENDED)
		return extended;
	return run->job.sets & IBMF_PM_SET_BASIC ? has[PM_BASIC] & ~extended : 0;
}

static void ask_pma(struct pm_run *run, struct pm_node *node, enum pm_attribute attribute, u8 port)
{
	struct pm_slot *slot = attribute == PM_CLASS_PORT_INFO ? NULL : node->slot;
	struct ibmf_msg *msg = ibmf_msg_alloc(run->pm->client, 0);
	struct pm_request *request;
	int err;

	if (IS_ERR(msg)) {
		stop_run(run, PTR_ERR(msg));
		return;
	}
	request = new_request(run, node, slot);
	if (!request) {
		ibmf_msg_free(msg);
		return;
	}
	request->msg = msg;
	request->attribute = attribute;
	pm_build((u8 *)ibmf_msg_hdr(msg), attribute, port,
		 slot && run->job.clear ? wanted(run, node, attribute) : 0);
	err = send_to_pma(request);
	if (err)
		land(request, err);
}

/* The node's SMA could tell too, but only with its M_Key, and only through QP0. */
static void ask_sa_for_ports(struct pm_run *run, struct pm_node *node)
{
	struct pm_request *request = new_request(run, node, NULL);
	__be16 lid = cpu_to_be16(node->lid);

	if (!request)
		return;
	node->ports_asked = true;
	request->sa_id = ibmf_sa_submit(run->pm->sa, &(struct ibmf_sa_query){
		.method = IB_MGMT_METHOD_GET,
		.attr_id = IB_SA_ATTR_NODE_REC,
		.comp_mask = NODE_RECORD_LID,
		.template = &lid,
		.template_len = sizeof(lid),
		.min_record_size = PM_NODE_RECORD_SIZE,
	}, sa_done, request);
	if (request->sa_id < 0)
		land(request, request->sa_id);
}

/* Makes the node's next request, or moves on to the one after. */
static void take_step(struct pm_run *run, struct pm_node *node)
{
	const struct ibmf_pm_target *target = node->slot->target;
	struct pm_port_range ports = { target->port, target->port };
	enum pm_attribute set = node->step % PM_SETS;
	unsigned int port;

	if (!node->agent.caps.counters[PM_BASIC]) {
		ask_pma(run, node, PM_CLASS_PORT_INFO, 0);
		return;
	}
	if (!wanted(run, node, PM_BASIC) && !wanted(run, node, PM_EXTENDED)) {
		next_target(run, node, -EOPNOTSUPP);
		return;
	}
	if (target->port == IBMF_PM_ALL_PORTS && !node->agent.caps.all_ports) {
		ports = node->agent.ports;
		if (!ports.last) {
			if (node->ports_asked || run->sa_dead)
				next_target(run, node, -ENODATA);
			else
				ask_sa_for_ports(run, node);
			return;
		}
	}

	port = ports.first + node->step++ / PM_SETS;
	if (wanted(run, node, set))
		ask_pma(run, node, set, port);
	if (port == ports.last && set == PM_SETS - 1)
		next_target(run, node, run->error);
}

static bool can_step(const struct pm_run *run, const struct pm_node *node)
{
	return node->slot && !node->blocked && !node->error &&
	       node->in_flight < (node->answers ? run->pm->attr.node_window : 1);
}

static void fill_window(struct pm_run *run)
{
	struct pm_node *node;

	while (!run->error && run->in_flight < run->pm->attr.window && !list_empty(&run->ready)) {
		node = list_first_entry(&run->ready, struct pm_node, ready);
		if (can_step(run, node))
			take_step(run, node);
		else
			list_del_init(&node->ready);
		cond_resched();
	}
}

static void handle_ports(struct pm_run *run, struct pm_request *request)
{
	struct pm_node *node = request->node;
	struct pm_port_range ports;
	struct pm_request *other;

	if (!request->status) {
		if (pm_parse_ports(ibmf_sa_next_record(request->sa_reply, NULL), &ports))
			return;
		node->agent.ports = ports;
		pm_remember(run->pm, node->lid, &node->agent);
	} else if (request->status == -ENODEV || request->status == -ENOMEM) {
		stop_run(run, request->status);
	} else if (request->status == -ETIMEDOUT && !run->sa_dead) {
		/* Like a node, a dead SA is waited for once. From the back, so none gets out. */
		run->sa_dead = true;
		list_for_each_entry_reverse(other, &run->flying, flying)
			if (!other->msg)
				cancel(other);
	}
}

static int follow_redirect(struct pm_run *run, struct pm_request *request)
{
	struct pm_node *node = request->node;
	struct pm_address address;
	int err;

	if (++request->redirects > MAX_REDIRECTS)
		return -ELOOP;
	err = pm_parse_redirect((const u8 *)ibmf_msg_hdr(request->reply), &address);
	if (err)
		return err;

	node->agent.address = address;
	pm_remember(run->pm, node->lid, &node->agent);
	ibmf_msg_free(request->reply);
	request->reply = NULL;
	err = send_to_pma(request);
	if (err)
		return err == -ENOKEY || err == -EINVAL ? -EDESTADDRREQ : err;
	pm_count(run->pm->stats, PM_STAT_REDIRECTS);
	return 0;
}

static void take_result(struct pm_run *run, struct pm_request *request, const u8 *mad)
{
	struct pm_node *node = request->node;
	struct ibmf_pm_counters *counters;
	u64 mask;

	if (!request->slot) {
		pm_parse_caps(mad, &node->agent.caps);
		pm_remember(run->pm, node->lid, &node->agent);
		return;
	}
	counters = &request->slot->target->counters;
	mask = wanted(run, node, request->attribute);
	if (run->job.clear)
		counters->present |= mask;
	else
		pm_add_counters(mad, request->attribute, mask, counters);
}

/* Returns whether the request is in flight again. */
static bool handle_pma(struct pm_run *run, struct pm_request *request)
{
	struct pm_node *node = request->node;
	int err = request->status;
	const u8 *mad = NULL;
	u16 mad_status = 0;
	bool whole_node;

	if (!err) {
		mad = (const u8 *)ibmf_msg_hdr(request->reply);
		err = pm_check_reply(mad, ibmf_msg_len(request->reply), request->attribute,
				     &mad_status);
		node->answers += err != -EBUSY;
	}
	/* ClassPortInfo is mandatory, yet PortCounters can be read without it. */
	if (!err || (err == -EOPNOTSUPP && mad && !request->slot)) {
		take_result(run, request, err ? NULL : mad);
		return false;
	}

	if (run->error || node->error) {
		err = node->error ?: run->error;
		mad_status = node->mad_status;
		whole_node = false;
	} else if (err == -EREMCHG) {
		err = follow_redirect(run, request);
		if (!err)
			return true;
		whole_node = true;
	} else if (err == -ETIMEDOUT || err == -EBUSY) {
		whole_node = !request->slot || node->answers == request->answers_before;
	} else {
		whole_node = !request->slot || !mad;
	}

	if (request->slot)
		set_status(request->slot->target, err, mad_status);
	if (whole_node)
		give_up(run, node, err, mad_status);
	else if (!run->error)
		pm_forget(run->pm, node->lid);
	return false;
}

static void handle_landing(struct pm_run *run)
{
	struct pm_request *request;
	struct pm_node *node;

	if (run->error) {
		wait_for_completion(&run->landing);
	} else if (fatal_signal_pending(current) || wait_for_completion_killable(&run->landing)) {
		stop_run(run, -EINTR);
		return;
	}
	spin_lock(&run->lock);
	request = list_first_entry(&run->landed, struct pm_request, landed);
	list_del(&request->landed);
	spin_unlock(&run->lock);

	node = request->node;
	if (!request->msg)
		handle_ports(run, request);
	else if (handle_pma(run, request))
		return;
	free_request(run, request);

	while (node->error && node->slot)
		next_target(run, node, node->error);
	/* At the front, so that the place in the window stays with this node. */
	list_move(&node->ready, &run->ready);
}

static int add_target(struct pm_run *run, struct pm_slot *slot, struct ibmf_pm_target *target)
{
	struct pm_node *node;

	if (!target->lid || target->lid > PM_MAX_UNICAST_LID || target->reserved2 ||
	    memchr_inv(target->reserved, 0, sizeof(target->reserved)))
		return -EINVAL;

	node = xa_load(&run->nodes, target->lid);
	if (!node) {
		node = kzalloc(sizeof(*node), GFP_KERNEL);
		if (!node || xa_insert(&run->nodes, target->lid, node, GFP_KERNEL)) {
			kfree(node);
			stop_run(run, -ENOMEM);
			return -ENOMEM;
		}
		node->lid = target->lid;
		pm_recall(run->pm, node->lid, &node->agent);
		list_add(&node->ready, &run->ready);
	}
	*slot = (struct pm_slot){ .target = target, .next = node->slot, .holds = 1 };
	node->slot = slot;
	return 0;
}

int pm_run(struct ibmf_pm *pm, struct pm_job job, struct ibmf_pm_target *targets, size_t count)
{
	struct pm_run run = {
		.pm = pm,
		.job = job,
		.count = count,
		.ready = LIST_HEAD_INIT(run.ready),
		.flying = LIST_HEAD_INIT(run.flying),
		.landed = LIST_HEAD_INIT(run.landed),
		.landing = COMPLETION_INITIALIZER_ONSTACK(run.landing),
	};
	struct pm_slot *slots;
	struct pm_node *node;
	unsigned long lid;

	xa_init(&run.nodes);
	spin_lock_init(&run.lock);
	slots = kvmalloc_array(count, sizeof(*slots), GFP_KERNEL | __GFP_NOWARN);
	if (!slots)
		run.error = -ENOMEM;

	/* Backwards, since each goes to the front of its node. */
	for (size_t i = count; i--;) {
		struct ibmf_pm_target *target = &targets[i];

		memset(&target->counters, 0, sizeof(target->counters));
		target->mad_status = 0;
		target->status = run.error ?: add_target(&run, &slots[i], target);
		if (target->status)
			finish_target(&run, target);
		cond_resched();
	}

	for (fill_window(&run); run.in_flight; fill_window(&run))
		handle_landing(&run);

	xa_for_each(&run.nodes, lid, node) {
		while (node->slot)
			next_target(&run, node, run.error);
		kfree(node);
		cond_resched();
	}
	xa_destroy(&run.nodes);
	kvfree(slots);
	return run.error;
}
