// SPDX-License-Identifier: GPL-2.0-only
/*
 * The device's QP and CQ behind an alternate QP, and keeping them alive.
 *
 * A UD QP takes a new P_Key index only on its way up from RESET, and a receive
 * error leaves it in ERR, so both are met by a restart. That keeps the QP's
 * number where the driver allows.
 */
#include "alternate.h"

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
	ibmf_client_lock(client);
	ibmf_datagram_post_recvs(alt);
	err = alt->qp.closed ? -ESHUTDOWN : 0;
	ibmf_client_unlock(client);
	return err ?: make_ready(alt);
}

static int drain(struct ibmf_alternate *alt, struct ibmf_ring *ring)
{
	/* bnxt_re flushes in software, and only when it is polled. */
	ibmf_datagram_interrupt(alt->cq, alt);
	wait_event_timeout(alt->qp.client->quiet,
			   !READ_ONCE(ring->out) || READ_ONCE(alt->qp.closed), DRAIN_TIMEOUT);
	return READ_ONCE(ring->out) ? -EIO : 0;
}

static bool driver_is(const struct ibmf_alternate *alt, enum rdma_driver_id driver)
{
	return alt->qp.client->port->device->ops.driver_id == driver;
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

	return ib_create_qp(alt->qp.client->wire->pd, &init);
}

static int replace_qp(struct ibmf_alternate *alt)
{
	struct ibmf_client *client = alt->qp.client;
	struct ib_qp *ib_qp = create_qp(alt);

	if (IS_ERR(ib_qp))
		return PTR_ERR(ib_qp);
	ibmf_client_lock(client);
	alt->qp.qpn = ib_qp->qp_num;
	swap(alt->ib_qp, ib_qp);
	ibmf_client_unlock(client);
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
	/* irdma takes RESET for ERR, and bnxt_re keeps its old place in the rings. */
	if (driver_is(alt, RDMA_DRIVER_IRDMA) || driver_is(alt, RDMA_DRIVER_BNXT_RE))
		return replace_qp(alt);
	return set_state(alt, IB_QPS_RESET, 0);
}

static bool only_sends_stopped(struct ibmf_alternate *alt)
{
	struct ib_qp_init_attr init = {};
	struct ib_qp_attr attr = {};

	/* hns remembers the answer, and then allows no way out of SQE. */
	if (driver_is(alt, RDMA_DRIVER_HNS))
		return false;
	return !ib_query_qp(alt->ib_qp, &attr, IB_QP_STATE, &init) && attr.qp_state == IB_QPS_SQE;
}

int ibmf_verbs_restart(struct ibmf_alternate *alt)
{
	struct ibmf_client *client = alt->qp.client;
	bool keys_changed;
	int err;

	lockdep_assert_held(&alt->restart_lock);
	ibmf_client_lock(client);
	ibmf_datagram_pause(alt);
	keys_changed = alt->keys_changed;
	alt->keys_changed = false;
	ibmf_client_unlock(client);

	/* After a send error the QP still receives, and no reply need be lost. */
	if (!keys_changed && only_sends_stopped(alt))
		err = drain(alt, &alt->sends) ?: set_state(alt, IB_QPS_RTS, 0);
	else
		err = bring_down(alt) ?: bring_back(alt);

	ibmf_client_lock(client);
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
	/* Whoever queues this pauses the QP first, and ibmf_qp_modify() may have restarted it. */
	if (READ_ONCE(alt->paused))
		ibmf_verbs_restart(alt);
	mutex_unlock(&alt->restart_lock);
}

/* Nothing more is posted under the old keys. The caller sees to the restart. */
void ibmf_verbs_change_keys(struct ibmf_alternate *alt, u16 pkey, u32 qkey)
{
	lockdep_assert_held(&alt->qp.client->lock);
	ibmf_datagram_pause(alt);
	alt->old_arrivals |= pkey != alt->pkey || qkey != alt->qp.qkey;
	WRITE_ONCE(alt->pkey, pkey);
	WRITE_ONCE(alt->qp.qkey, qkey);
	alt->keys_changed = true;
}

void ibmf_verbs_follow_pkey(struct ibmf_alternate *alt)
{
	if (!alt->paused &&
	    ibmf_port_find_pkey(alt->qp.client->port, alt->pkey) == READ_ONCE(alt->qp.pkey_index))
		return;
	/* The old index may now name another partition. */
	ibmf_verbs_change_keys(alt, alt->pkey, alt->qp.qkey);
	mod_delayed_work(ibmf_setup_wq, &alt->restart_work, 0);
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

int ibmf_verbs_create(struct ibmf_alternate *alt)
{
	int err;

	mutex_init(&alt->restart_lock);
	INIT_DELAYED_WORK(&alt->restart_work, restart_worker);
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

/* The QP is closed, so nothing asks for another restart. */
void ibmf_verbs_destroy(struct ibmf_alternate *alt)
{
	cancel_delayed_work_sync(&alt->restart_work);
	ib_destroy_qp(alt->ib_qp);
	ib_destroy_cq(alt->cq);
}
