// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client's alternate QPs: opening, finding and closing them. Closing frees
 * the hardware; the struct lasts until its owner frees it.
 */
#include "alternate.h"

#define DEFAULT_SEND_DEPTH	256
#define DEFAULT_RECV_DEPTH	512
#define MAX_DEPTH		32768

static struct ibmf_alternate *alternate_new(struct ibmf_client *client,
					    const struct ibmf_qp_attr *attr)
{
	u32 max_depth = min_t(u32, client->port->device->attrs.max_qp_wr, MAX_DEPTH);
	u32 batch = min_not_zero(attr->recv_depth, (u32)IBMF_POLL_BATCH);
	struct ibmf_alternate *alt;
	int err;

	if (!client->qpn || attr->send_depth > max_depth || attr->recv_depth > max_depth)
		return ERR_PTR(-EINVAL);
	alt = kzalloc(struct_size(alt, polled, batch), GFP_KERNEL_ACCOUNT);
	if (!alt)
		return ERR_PTR(-ENOMEM);
	ibmf_qp_init(&alt->qp, client, &ibmf_datagram_ops);
	alt->poll_batch = batch;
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
struct ibmf_alternate *ibmf_alternate_open(struct ibmf_client *client,
					   const struct ibmf_qp_attr *attr)
{
	static atomic64_t last_id = ATOMIC64_INIT(IBMF_AGENT_ID);
	struct ibmf_alternate *alt;

	lockdep_assert_held(&client->lock);
	if (client->closed || client->wire->alternate_count >= ibmf_limits.max_qps) {
		ibmf_client_inc(client, alt_qp_allocs_failed);
		return ERR_PTR(client->closed ?: -ENOSPC);
	}
	client->wire->alternate_count++;
	ibmf_client_enter_verbs(client);
	ibmf_client_unlock(client);
	alt = alternate_new(client, attr);
	ibmf_client_lock(client);
	ibmf_client_leave_verbs(client);
	if (IS_ERR(alt)) {
		client->wire->alternate_count--;
		ibmf_client_inc(client, alt_qp_allocs_failed);
		return alt;
	}
	alt->qp.id = atomic64_inc_return(&last_id);
	list_add_tail(&alt->node, &client->wire->alternates);
	ibmf_client_inc(client, alt_qps_alloced);
	ibmf_datagram_resume(alt, 0);
	/* Until now it was on no list that an event walks. */
	ibmf_verbs_follow_pkey(alt);
	return alt;
}

/* The first half of closing, under the client's lock. Nothing uses or finds the QP after it. */
void ibmf_alternate_retire(struct ibmf_alternate *alt)
{
	struct ibmf_client *client = alt->qp.client;

	lockdep_assert_held(&client->teardown_lock);
	lockdep_assert_held(&client->lock);
	client->wire->ops->closing(&alt->qp);
	/* That may have sent ABORTs. Those that are posted still leave. */
	ibmf_controls_drop(client, &alt->qp);
	ibmf_alternates_flush(client);
	WRITE_ONCE(alt->qp.closed, true);
	list_del(&alt->node);
	client->wire->alternate_count--;
	wake_up_all(&client->quiet);
}

/* The second half, without that lock. */
void ibmf_alternate_destroy(struct ibmf_alternate *alt)
{
	ibmf_verbs_destroy(alt);
	ibmf_datagram_free(alt);
	ibmf_client_dec(alt->qp.client, alt_qps_alloced);
}

void ibmf_alternate_close(struct ibmf_alternate *alt)
{
	ibmf_client_lock(alt->qp.client);
	ibmf_alternate_retire(alt);
	ibmf_client_unlock(alt->qp.client);
	ibmf_alternate_destroy(alt);
}

struct ibmf_qp *ibmf_alternate_by_id(struct ibmf_client *client, u64 id)
{
	struct ibmf_alternate *alt;

	list_for_each_entry(alt, &client->wire->alternates, node)
		if (alt->qp.id == id)
			return &alt->qp;
	return ERR_PTR(-ESHUTDOWN);
}

struct ibmf_qp *ibmf_qp_alloc(struct ibmf_client *client, const struct ibmf_qp_attr *attr)
{
	static const struct ibmf_qp_attr defaults;
	struct ibmf_alternate *alt;

	ibmf_client_lock(client);
	alt = ibmf_alternate_open(client, attr ?: &defaults);
	if (!IS_ERR(alt))
		ibmf_client_hold(client);
	ibmf_client_unlock(client);
	return IS_ERR(alt) ? ERR_CAST(alt) : &alt->qp;
}
EXPORT_SYMBOL_GPL(ibmf_qp_alloc);

void ibmf_qp_query(struct ibmf_qp *qp, struct ibmf_qp_attr *attr)
{
	struct ibmf_alternate *alt = ibmf_to_alternate(qp);

	ibmf_client_lock(qp->client);
	*attr = (struct ibmf_qp_attr){
		.qpn = qp->qpn,
		.qkey = qp->qkey,
		.pkey = alt->pkey,
		.send_depth = alt->sends.depth,
		.recv_depth = alt->recvs.depth,
	};
	ibmf_client_unlock(qp->client);
}
EXPORT_SYMBOL_GPL(ibmf_qp_query);

static int rekey(struct ibmf_alternate *alt, u16 pkey, u32 qkey)
{
	struct ibmf_client *client = alt->qp.client;
	int err;

	ibmf_client_lock(client);
	err = client->closed;
	if (!err)
		ibmf_verbs_change_keys(alt, pkey, qkey);
	ibmf_client_unlock(client);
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

static void close_and_free(struct ibmf_alternate *alt)
{
	struct ibmf_client *client = alt->qp.client;

	mutex_lock(&client->teardown_lock);
	if (!alt->qp.closed)
		ibmf_alternate_close(alt);
	mutex_unlock(&client->teardown_lock);
	kfree(alt);
	ibmf_client_put(client);
}

static void free_worker(struct work_struct *work)
{
	close_and_free(container_of(work, struct ibmf_alternate, free_work));
}

void ibmf_qp_free(struct ibmf_qp *qp)
{
	struct ibmf_alternate *alt;

	if (IS_ERR_OR_NULL(qp))
		return;
	alt = ibmf_to_alternate(qp);
	/* Closing waits for the QP's handler, in which an inline callback may be running. */
	if (ibmf_in_inline_callback(qp->client)) {
		INIT_WORK(&alt->free_work, free_worker);
		queue_work(ibmf_setup_wq, &alt->free_work);
	} else {
		close_and_free(alt);
	}
}
EXPORT_SYMBOL_GPL(ibmf_qp_free);
