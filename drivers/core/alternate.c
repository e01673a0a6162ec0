// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client's alternate QPs: opening, finding and closing them. Closing frees
 * the hardware; the struct lasts until its owner frees it.
 */
#include <rdma/ib_cache.h>

#include "alternate.h"
#include "transaction.h"
#include "transfer.h"

#define DEFAULT_SEND_DEPTH	256
#define DEFAULT_RECV_DEPTH	512
#define MAX_DEPTH		32768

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
	err = ibmf_datagram_alloc(alt);
	if (err)
		goto free_alt;
	err = ibmf_verbs_create(alt);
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
	static atomic_t last_id = ATOMIC_INIT(IBMF_AGENT_ID);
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
	alt->qp.id = atomic_inc_return(&last_id);
	list_add_tail(&alt->node, &client->alternates);
	ibmf_client_inc(client, alt_qps_alloced);
	ibmf_datagram_resume(alt, 0);
	/* Until now it was on no list that an event walks. */
	ibmf_verbs_follow_pkey(alt);
	return &alt->qp;
}

void ibmf_alternates_follow_pkeys(struct ibmf_client *client)
{
	struct ibmf_alternate *alt;

	lockdep_assert_held(&client->lock);
	list_for_each_entry(alt, &client->alternates, node)
		ibmf_verbs_follow_pkey(alt);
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

	ibmf_verbs_destroy(alt);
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
		ibmf_verbs_change_keys(alt, attr->pkey, attr->qkey);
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
		ibmf_verbs_change_keys(alt, pkey, qkey);
	mutex_unlock(&client->lock);
	return err ?: ibmf_verbs_restart(alt);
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
