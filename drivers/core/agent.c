// SPDX-License-Identifier: GPL-2.0-only
/*
 * QP0 and QP1, through an ib_mad agent of the client's own.
 *
 * The agent never asks for ib_mad's RMPP or retries. A send WQE is one of its
 * send buffers, which pin it, so each is freed by its send handler. ib_mad
 * times a listening WQE, because from Linux 6.17 it may hold one back unsent.
 */
#include "destination.h"
#include "observer.h"
#include "qp.h"
#include "transaction.h"
#include "transfer.h"

/* Requests, which can sit on a WQE for seconds, leave this part of the supply to the rest. */
#define RESERVE_DIVISOR 8

struct agent_qp {
	struct ibmf_qp qp;
	struct ib_mad_agent *agent;
	/* Apart, so that a client's own requests cannot crowd out its replies. */
	struct ibmf_share listening;
	struct ibmf_share passing;
};

static struct agent_qp *to_agent(const struct ibmf_qp *qp)
{
	return container_of(qp, struct agent_qp, qp);
}

/* Our part of a WQE lives in the two words that ib_mad leaves to its callers. */
static_assert(sizeof(struct ibmf_wqe) == sizeof_field(struct ib_mad_send_buf, context));

static struct ibmf_wqe *buf_to_wqe(struct ib_mad_send_buf *buf)
{
	return (struct ibmf_wqe *)buf->context;
}

static struct ib_mad_send_buf *create_buf(struct agent_qp *aqp, const struct ibmf_dest *dest,
					  const struct ibmf_outgoing *out, gfp_t gfp)
{
	return ib_create_send_mad(aqp->agent, dest->key.addr.qpn, dest->ah->pkey_index, 0,
				  IB_MGMT_MAD_HDR, out->len - IB_MGMT_MAD_HDR, gfp,
				  out->hdr->base_version);
}

static struct ibmf_wqe *agent_post(struct ibmf_qp *qp, const struct ibmf_dest *dest,
				   const struct ibmf_outgoing *out)
{
	long reserve = out->listen_ms ? ibmf_limits.send_wqes / RESERVE_DIVISOR : 0;
	struct agent_qp *aqp = to_agent(qp);
	struct ibmf_share *share = out->listen_ms ? &aqp->listening : &aqp->passing;
	struct ibmf_client *client = qp->client;
	struct ib_mad_send_buf *buf = NULL;
	int err;

	if (dest->ah->pkey_index < 0)
		return ERR_PTR(dest->ah->pkey_index);
	if (!ibmf_share_take(share, 1, reserve)) {
		ibmf_port_inc(client->port, swqe_allocs_failed);
		return ERR_PTR(-ENOBUFS);
	}
	/*
	 * Each segment of a window wakes a worker. An allocation that may sleep
	 * would yield the CPU to it, with the lock held, once for every packet.
	 */
	if (out->data_len)
		buf = create_buf(aqp, dest, out, GFP_NOWAIT | __GFP_NOWARN);
	if (IS_ERR_OR_NULL(buf))
		buf = create_buf(aqp, dest, out, GFP_KERNEL);
	if (IS_ERR(buf)) {
		ibmf_port_inc(client->port, swqe_allocs_failed);
		err = PTR_ERR(buf);
		goto give_share;
	}
	ibmf_outgoing_copy(buf->mad, out);
	buf->ah = dest->ah->ah;
	buf->timeout_ms = min_t(u32, out->listen_ms, INT_MAX);
	err = ib_post_send_mad(buf, NULL);
	if (!err)
		return buf_to_wqe(buf);

	ibmf_client_fault(client, IBMF_LOG_SEND_FAILED, &dest->key.addr, out->hdr, true, 0);
	ib_free_send_mad(buf);
give_share:
	ibmf_share_give(share, 1);
	return ERR_PTR(err);
}

/* The client's lock keeps the send handler from freeing the buffer under us. */
static void agent_recall(struct ibmf_wqe *wqe)
{
	struct ib_mad_send_buf *buf = container_of((void *)wqe, struct ib_mad_send_buf, context);
	struct agent_qp *aqp = buf->mad_agent->context;

	ib_cancel_mad(buf);
	/* If that was in time, it has cleared the mark by which the handler picks the share. */
	if (!buf->timeout_ms) {
		aqp->listening.held--;
		aqp->passing.held++;
	}
}

static const struct ibmf_qp_ops agent_ops = {
	.name = "special",
	.post = agent_post,
	.recall = agent_recall,
};

static void agent_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct agent_qp *aqp = agent->context;
	struct ibmf_client *client = aqp->qp.client;
	struct ibmf_wqe wqe;
	int status = -EIO;

	mutex_lock(&client->lock);
	wqe = *buf_to_wqe(wc->send_buf);
	ibmf_share_give(wc->send_buf->timeout_ms ? &aqp->listening : &aqp->passing, 1);
	ib_free_send_mad(wc->send_buf);
	/* A recalled WQE comes back as flushed. ib_mad itself posts really flushed ones again. */
	if (wc->status == IB_WC_SUCCESS || (wc->status == IB_WC_WR_FLUSH_ERR && !wqe.msg))
		status = 0;
	else if (wc->status == IB_WC_RESP_TIMEOUT_ERR)
		status = -ETIMEDOUT;
	ibmf_qp_completed(&aqp->qp, wqe, status);
	ibmf_client_unlock_deliver(client);
}

static void deliver(struct ibmf_client *client, const struct ibmf_incoming *in)
{
	mutex_lock(&client->lock);
	if (!client->closed)
		ibmf_receive(client->agent, in);
	ibmf_client_unlock_deliver(client);
}

static void agent_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
			   struct ib_mad_recv_wc *wc)
{
	struct ibmf_incoming in = { .hdr = &wc->recv_buf.mad->mad_hdr, .len = wc->mad_len };
	struct agent_qp *aqp = agent->context;
	struct ibmf_client *owner;

	/* With a local SMP, the buffer is that of whoever sent it. */
	if (buf && buf->mad_agent == agent)
		in.listener = buf_to_wqe(buf);
	if (ibmf_qp_accept(&aqp->qp, &in, wc->wc, wc->recv_buf.grh)) {
		owner = ibmf_outbound_claimant(&aqp->qp, &in);
		deliver(owner ?: aqp->qp.client, &in);
		if (owner)
			ibmf_client_put(owner);
	}
	ib_free_recv_mad(wc);
}

/* The tap leaves these agents out, since their clients count for themselves. */
bool ibmf_agent_is_ours(const struct ib_mad_agent *agent)
{
	return agent->send_handler == agent_sent;
}
EXPORT_SYMBOL_GPL(ibmf_agent_is_ours);

int ibmf_agent_open(struct ibmf_client *client)
{
	const struct ibmf_client_attr *attr = &client->attr;
	struct ib_mad_reg_req req = {
		.mgmt_class = attr->mgmt_class,
		.mgmt_class_version = attr->class_version,
	};
	struct ibmf_port *port = client->port;
	struct agent_qp *aqp;
	int err;

	aqp = kzalloc(sizeof(*aqp), GFP_KERNEL);
	if (!aqp)
		return -ENOMEM;
	ibmf_qp_init(&aqp->qp, client, &agent_ops);
	aqp->qp.id = IBMF_AGENT_ID;
	aqp->qp.qpn = client->qpn;
	aqp->listening.supply = &port->send_wqes[client->qpn];
	aqp->passing.supply = aqp->listening.supply;
	ibmf_oui_bytes(req.oui, attr->oui);
	bitmap_copy(req.method_mask, attr->methods, IB_MGMT_MAX_METHODS);
	aqp->agent = ib_register_mad_agent(port->device, port->num,
					   client->qpn ? IB_QPT_GSI : IB_QPT_SMI,
					   attr->mgmt_class ? &req : NULL, 0, agent_sent,
					   agent_received, aqp, 0);
	err = PTR_ERR_OR_ZERO(aqp->agent);
	if (err) {
		kfree(aqp);
		/* Registration has checked everything else for which ib_mad says -EINVAL. */
		return err == -EINVAL ? -EADDRINUSE : err;
	}
	client->agent = &aqp->qp;
	client->hi_tid = aqp->agent->hi_tid;
	return 0;
}

/* For a closed client. Runs or waits for the handler of every WQE that is still out. */
void ibmf_agent_close(struct ibmf_client *client)
{
	struct agent_qp *aqp = to_agent(client->agent);

	ib_unregister_mad_agent(aqp->agent);
	kfree(aqp);
}

/* Alternate QPs share it, so that one address handle serves every QP of a client. */
struct ib_pd *ibmf_agent_pd(const struct ibmf_client *client)
{
	return to_agent(client->agent)->agent->qp->pd;
}
