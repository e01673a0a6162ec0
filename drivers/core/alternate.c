// SPDX-License-Identifier: GPL-2.0-only
/*
 * The life of an alternate QP: making it, keeping it alive, and closing it.
 *
 * A UD QP takes a new P_Key index only on its way up from RESET, and a receive
 * error leaves it in ERR, so both are met by a restart that keeps its number.
 * Closing frees the hardware; the struct lasts until its owner frees it.
 */
#include <rdma/ib_cache.h>

#include "alternate.h"
#include "transaction.h"
#include "transfer.h"

#define DEFAULT_SEND_DEPTH	256
#define DEFAULT_RECV_DEPTH	512
#define MAX_DEPTH		32768
#define DRAIN_TIMEOUT		(5 * HZ)
#define RESTART_INTERVAL	HZ

static int set_state(struct ibmf_alternate *alt, enum ib_qp_state state, int mask)
{
	struct ib_qp_attr attr = {
		.qp_state = state,
		.port_num = alt->qp.client->port->num,
		.pkey_index = alt->qp.pkey_index,
		.qkey = READ_ONCE(alt->qp.qkey),
	};

	return ib_modify_qp(alt->ib_qp, &attr, IB_QP_STATE | mask);
}

static int leave_reset(struct ibmf_alternate *alt)
{
	int index = ibmf_port_find_pkey(alt->qp.client->port, READ_ONCE(alt->pkey));

	if (index < 0)
		return index;
	WRITE_ONCE(alt->qp.pkey_index, index);
	return set_state(alt, IB_QPS_INIT, IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_QKEY);
}

static int make_ready(struct ibmf_alternate *alt)
{
	return set_state(alt, IB_QPS_RTR, 0) ?: set_state(alt, IB_QPS_RTS, IB_QP_SQ_PSN);
}

/* rdmavt's count of receives outlives a reset, so a packet must not find the queue empty. */
static int bring_back(struct ibmf_alternate *alt)
{
	struct ibmf_client *client = alt->qp.client;
	int err = leave_reset(alt);

	if (err)
		return err;
	mutex_lock(&client->lock);
	ibmf_datagram_post_recvs(alt);
	mutex_unlock(&client->lock);
	return make_ready(alt);
}

static int drain(struct ibmf_alternate *alt, struct ibmf_ring *ring)
{
	/* bnxt_re flushes in software, and only when it is polled. */
	ibmf_datagram_interrupt(alt->cq, alt);
	wait_event_timeout(alt->qp.client->quiet,
			   !READ_ONCE(ring->out) || READ_ONCE(alt->qp.closed), DRAIN_TIMEOUT);
	return READ_ONCE(ring->out) ? -EIO : 0;
}

/*
 * irdma takes RESET for ERR, bnxt_re keeps its old place in the rings, and
 * hns allows no way out of SQE once it has been asked for the state.
 */
static bool can_reuse_qps(const struct ibmf_alternate *alt)
{
	enum rdma_driver_id driver = alt->qp.client->port->device->ops.driver_id;

	return driver != RDMA_DRIVER_IRDMA && driver != RDMA_DRIVER_BNXT_RE &&
	       driver != RDMA_DRIVER_HNS;
}

static struct ib_qp *create_qp(struct ibmf_alternate *alt)
{
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_UD,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.send_cq = alt->cq,
		.recv_cq = alt->cq,
		.cap = {
			.max_send_wr = alt->sends.depth,
			.max_recv_wr = alt->recvs.depth,
			.max_send_sge = 1,
			.max_recv_sge = 1,
		},
	};

	return ib_create_qp(ibmf_agent_pd(alt->qp.client), &init);
}

static int replace_qp(struct ibmf_alternate *alt)
{
	struct ibmf_client *client = alt->qp.client;
	struct ib_qp *ib_qp = create_qp(alt);

	if (IS_ERR(ib_qp))
		return PTR_ERR(ib_qp);
	mutex_lock(&client->lock);
	alt->qp.qpn = ib_qp->qp_num;
	swap(alt->ib_qp, ib_qp);
	mutex_unlock(&client->lock);
	ib_destroy_qp(ib_qp);
	return 0;
}

/* A QP with nothing posted may be in RESET already, and from there ERR cannot be reached. */
static int bring_down(struct ibmf_alternate *alt)
{
	int err = 0;

	if (READ_ONCE(alt->sends.out) || READ_ONCE(alt->recvs.out))
		err = set_state(alt, IB_QPS_ERR, 0) ?: drain(alt, &alt->sends) ?:
		      drain(alt, &alt->recvs);
	if (err)
		return err;
	return can_reuse_qps(alt) ? set_state(alt, IB_QPS_RESET, 0) : replace_qp(alt);
}

static bool only_sends_stopped(struct ibmf_alternate *alt)
{
	struct ib_qp_init_attr init = {};
	struct ib_qp_attr attr = {};

	return !ib_query_qp(alt->ib_qp, &attr, IB_QP_STATE, &init) && attr.qp_state == IB_QPS_SQE;
}

static int restart(struct ibmf_alternate *alt)
{
	struct ibmf_client *client = alt->qp.client;
	bool keys_changed;
	int err;

	lockdep_assert_held(&alt->restart_lock);
	mutex_lock(&client->lock);
	ibmf_datagram_pause(alt);
	keys_changed = alt->keys_changed;
	alt->keys_changed = false;
	mutex_unlock(&client->lock);

	/* After a send error the QP still receives, and no reply need be lost. */
	if (!keys_changed && can_reuse_qps(alt) && only_sends_stopped(alt))
		err = drain(alt, &alt->sends) ?: set_state(alt, IB_QPS_RTS, 0);
	else
		err = bring_down(alt) ?: bring_back(alt);

	mutex_lock(&client->lock);
	/* If the keys or the table have changed meanwhile, the run that is queued decides. */
	if (alt->keys_changed) {
		ibmf_client_unlock(client);
		return err;
	}
	ibmf_datagram_resume(alt, err);
	if (err) {
		alt->keys_changed = keys_changed;
		/* A missing P_Key comes back with an event. */
		if (err != -ENOKEY && !alt->qp.closed)
			queue_delayed_work(ibmf_setup_wq, &alt->restart_work, RESTART_INTERVAL);
	}
	ibmf_client_unlock(client);
	return err;
}

static void restart_worker(struct work_struct *work)
{
	struct ibmf_alternate *alt = container_of(work, struct ibmf_alternate, restart_work.work);

	mutex_lock(&alt->restart_lock);
	restart(alt);
	mutex_unlock(&alt->restart_lock);
}

/* Nothing more is posted under the old keys. The caller sees to the restart. */
static void change_keys(struct ibmf_alternate *alt, u16 pkey, u32 qkey)
{
	lockdep_assert_held(&alt->qp.client->lock);
	ibmf_datagram_pause(alt);
	alt->old_arrivals |= pkey != alt->pkey || qkey != alt->qp.qkey;
	WRITE_ONCE(alt->pkey, pkey);
	WRITE_ONCE(alt->qp.qkey, qkey);
	alt->keys_changed = true;
}

static void follow_pkey(struct ibmf_alternate *alt)
{
	if (!alt->paused &&
	    ibmf_port_find_pkey(alt->qp.client->port, alt->pkey) == READ_ONCE(alt->qp.pkey_index))
		return;
	/* The old index may now name another partition. */
	change_keys(alt, alt->pkey, alt->qp.qkey);
	mod_delayed_work(ibmf_setup_wq, &alt->restart_work, 0);
}

void ibmf_alternates_follow_pkeys(struct ibmf_client *client)
{
	struct ibmf_alternate *alt;

	lockdep_assert_held(&client->lock);
	list_for_each_entry(alt, &client->alternates, node)
		follow_pkey(alt);
}

/* Successive QPs get successive completion vectors. */
static struct ib_cq *create_cq(struct ibmf_alternate *alt)
{
	struct ib_device *device = alt->qp.client->port->device;
	u32 vectors = clamp_t(u32, device->num_comp_vectors, 1, num_online_cpus());
	static atomic_t turn;
	struct ib_cq_init_attr attr = {
		.cqe = alt->sends.depth + alt->recvs.depth,
		.comp_vector = (u32)atomic_inc_return(&turn) % vectors,
	};

	return ib_create_cq(device, ibmf_datagram_interrupt, NULL, alt, &attr);
}

static int create_verbs(struct ibmf_alternate *alt)
{
	int err;

	alt->cq = create_cq(alt);
	if (IS_ERR(alt->cq))
		return PTR_ERR(alt->cq);
	alt->ib_qp = create_qp(alt);
	err = PTR_ERR_OR_ZERO(alt->ib_qp);
	if (err)
		goto free_cq;
	alt->qp.qpn = alt->ib_qp->qp_num;
	err = leave_reset(alt) ?: make_ready(alt) ?: ib_req_notify_cq(alt->cq, IB_CQ_NEXT_COMP);
	if (err)
		goto destroy_qp;
	return 0;

destroy_qp:
	ib_destroy_qp(alt->ib_qp);
free_cq:
	ib_destroy_cq(alt->cq);
	return err;
}

static struct ibmf_alternate *alternate_new(struct ibmf_client *client,
					    const struct ibmf_qp_attr *attr)
{
	u32 max_depth = min_t(u32, client->port->device->attrs.max_qp_wr, MAX_DEPTH);
	struct ibmf_alternate *alt;
	int err;

	if (!client->qpn || attr->send_depth > max_depth || attr->recv_depth > max_depth)
		return ERR_PTR(-EINVAL);
	alt = kzalloc(sizeof(*alt), GFP_KERNEL);
	if (!alt)
		return ERR_PTR(-ENOMEM);
	ibmf_qp_init(&alt->qp, client, &ibmf_datagram_ops);
	alt->qp.qkey = attr->qkey ?: IB_QP1_QKEY;
	alt->pkey = attr->pkey ?: IB_DEFAULT_PKEY_FULL;
	alt->sends.depth = attr->send_depth ?: min_t(u32, DEFAULT_SEND_DEPTH, max_depth);
	alt->recvs.depth = attr->recv_depth ?: min_t(u32, DEFAULT_RECV_DEPTH, max_depth);
	mutex_init(&alt->restart_lock);
	INIT_DELAYED_WORK(&alt->restart_work, restart_worker);
	err = ibmf_datagram_alloc(alt);
	if (err)
		goto free_alt;
	err = create_verbs(alt);
	if (err)
		goto free_wqes;
	return alt;

free_wqes:
	ibmf_datagram_free(alt);
free_alt:
	kfree(alt);
	return ERR_PTR(err);
}

/* Drops the lock. Should the client close meanwhile, detaching it closes this QP too. */
static struct ibmf_qp *alternate_open(struct ibmf_client *client, const struct ibmf_qp_attr *attr)
{
	struct ibmf_alternate *alt;

	lockdep_assert_held(&client->lock);
	if (client->closed || client->alternate_count >= ibmf_limits.max_qps) {
		ibmf_client_inc(client, alt_qp_allocs_failed);
		return ERR_PTR(client->closed ?: -ENOSPC);
	}
	client->alternate_count++;
	ibmf_client_enter_verbs(client);
	ibmf_client_unlock(client);
	alt = alternate_new(client, attr);
	mutex_lock(&client->lock);
	ibmf_client_leave_verbs(client);
	if (IS_ERR(alt)) {
		client->alternate_count--;
		ibmf_client_inc(client, alt_qp_allocs_failed);
		return ERR_CAST(alt);
	}
	alt->qp.id = ++client->last_qp_id;
	list_add_tail(&alt->node, &client->alternates);
	ibmf_client_inc(client, alt_qps_alloced);
	ibmf_datagram_resume(alt, 0);
	/* Until now it was on no list that an event walks. */
	follow_pkey(alt);
	return &alt->qp;
}

static void alternate_close(struct ibmf_alternate *alt)
{
	struct ibmf_client *client = alt->qp.client;

	lockdep_assert_held(&client->teardown_lock);
	mutex_lock(&client->lock);
	ibmf_inbound_drop_all(client, &alt->qp);
	ibmf_txn_fail_all(client, &alt->qp, -ECANCELED);
	WRITE_ONCE(alt->qp.closed, true);
	list_del(&alt->node);
	client->alternate_count--;
	wake_up_all(&client->quiet);
	ibmf_client_unlock(client);

	cancel_delayed_work_sync(&alt->restart_work);
	ib_destroy_qp(alt->ib_qp);
	ib_destroy_cq(alt->cq);
	ibmf_datagram_free(alt);
	ibmf_client_dec(client, alt_qps_alloced);
}

/* For a closed client, whose list only the holder of teardown_lock still changes. */
void ibmf_alternates_close(struct ibmf_client *client)
{
	struct ibmf_alternate *alt, *next;

	list_for_each_entry_safe(alt, next, &client->alternates, node) {
		alternate_close(alt);
		if (alt->qp.automatic)
			kfree(alt);
	}
}

struct ibmf_qp *ibmf_alternate_by_id(struct ibmf_client *client, u32 id)
{
	struct ibmf_alternate *alt;

	list_for_each_entry(alt, &client->alternates, node)
		if (alt->qp.id == id)
			return &alt->qp;
	return ERR_PTR(-ESHUTDOWN);
}

/* Peers choose keys, by redirection, and must not be able to use up a client's QPs for good. */
static struct ibmf_qp *rekey_idle_automatic(struct ibmf_client *client,
					    const struct ibmf_qp_attr *attr)
{
	struct ibmf_alternate *alt;

	list_for_each_entry(alt, &client->alternates, node) {
		if (!alt->qp.automatic || alt->qp.sends)
			continue;
		if (ibmf_port_find_pkey(client->port, attr->pkey) < 0)
			return ERR_PTR(-ENOKEY);
		alt->error = 0;
		change_keys(alt, attr->pkey, attr->qkey);
		mod_delayed_work(ibmf_setup_wq, &alt->restart_work, 0);
		list_move_tail(&alt->node, &client->alternates);
		return &alt->qp;
	}
	return NULL;
}

/* The look-up in the port's table ignores the membership bit, so these get the same entry. */
static bool same_partition(u16 pkey, u16 other)
{
	return !((pkey ^ other) & GENMASK(14, 0));
}

/* The QP with @addr's keys, so that the peer can answer with its own. May drop the lock. */
struct ibmf_qp *ibmf_alternate_automatic(struct ibmf_client *client, const struct ibmf_addr *addr)
{
	struct ibmf_qp_attr attr = { .qkey = addr->qkey, .pkey = addr->pkey };
	struct ibmf_port *port = client->port;
	struct ibmf_alternate *alt;
	struct ibmf_qp *qp;

	if (addr->flags & IBMF_ADDR_PKEY_INDEX &&
	    (ib_get_cached_pkey(port->device, port->num, addr->pkey_index, &attr.pkey) ||
	     !attr.pkey))
		return ERR_PTR(-ENOKEY);
	/* Senders that come at once must not make one each. */
	while (client->opening_automatic) {
		ibmf_client_unlock(client);
		wait_event(client->quiet, !READ_ONCE(client->opening_automatic));
		mutex_lock(&client->lock);
	}
	list_for_each_entry(alt, &client->alternates, node)
		if (alt->qp.automatic && alt->qp.qkey == attr.qkey &&
		    same_partition(alt->pkey, attr.pkey))
			return &alt->qp;
	if (client->alternate_count >= ibmf_limits.max_qps && !client->closed) {
		qp = rekey_idle_automatic(client, &attr);
		if (qp)
			return qp;
	}
	WRITE_ONCE(client->opening_automatic, true);
	qp = alternate_open(client, &attr);
	WRITE_ONCE(client->opening_automatic, false);
	wake_up_all(&client->quiet);
	if (!IS_ERR(qp))
		qp->automatic = true;
	return qp;
}

struct ibmf_qp *ibmf_qp_alloc(struct ibmf_client *client, const struct ibmf_qp_attr *attr)
{
	static const struct ibmf_qp_attr defaults;
	struct ibmf_qp *qp;

	mutex_lock(&client->lock);
	qp = alternate_open(client, attr ?: &defaults);
	if (!IS_ERR(qp))
		ibmf_client_hold(client);
	ibmf_client_unlock(client);
	return qp;
}
EXPORT_SYMBOL_GPL(ibmf_qp_alloc);

void ibmf_qp_query(struct ibmf_qp *qp, struct ibmf_qp_attr *attr)
{
	struct ibmf_alternate *alt = ibmf_to_alternate(qp);

	mutex_lock(&qp->client->lock);
	*attr = (struct ibmf_qp_attr){
		.qpn = qp->qpn,
		.qkey = qp->qkey,
		.pkey = alt->pkey,
		.send_depth = alt->sends.depth,
		.recv_depth = alt->recvs.depth,
	};
	mutex_unlock(&qp->client->lock);
}
EXPORT_SYMBOL_GPL(ibmf_qp_query);

static int rekey(struct ibmf_alternate *alt, u16 pkey, u32 qkey)
{
	struct ibmf_client *client = alt->qp.client;
	int err;

	mutex_lock(&client->lock);
	err = client->closed;
	if (!err)
		change_keys(alt, pkey, qkey);
	mutex_unlock(&client->lock);
	return err ?: restart(alt);
}

int ibmf_qp_modify(struct ibmf_qp *qp, const struct ibmf_qp_attr *attr)
{
	struct ibmf_alternate *alt = ibmf_to_alternate(qp);
	struct ibmf_client *client = qp->client;
	struct ibmf_qp_attr old;
	int err = -ENOKEY;

	mutex_lock(&client->teardown_lock);
	mutex_lock(&alt->restart_lock);
	ibmf_qp_query(qp, &old);
	if (qp->closed || !attr->pkey || ibmf_port_find_pkey(client->port, attr->pkey) >= 0) {
		err = rekey(alt, attr->pkey ?: old.pkey, attr->qkey ?: old.qkey);
		if (err)
			rekey(alt, old.pkey, old.qkey);
	}
	mutex_unlock(&alt->restart_lock);
	mutex_unlock(&client->teardown_lock);
	return err;
}
EXPORT_SYMBOL_GPL(ibmf_qp_modify);

void ibmf_qp_free(struct ibmf_qp *qp)
{
	struct ibmf_client *client;

	if (IS_ERR_OR_NULL(qp))
		return;
	client = qp->client;
	mutex_lock(&client->teardown_lock);
	if (!qp->closed)
		alternate_close(ibmf_to_alternate(qp));
	mutex_unlock(&client->teardown_lock);
	kfree(ibmf_to_alternate(qp));
	ibmf_client_put(client);
}
EXPORT_SYMBOL_GPL(ibmf_qp_free);
