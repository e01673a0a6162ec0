// SPDX-License-Identifier: GPL-2.0-only
/* Sorting received packets: to a transfer, to the request they answer, or to the client. */
#include "filter.h"
#include "qp.h"
#include "stats/subnet.h"
#include "transaction.h"
#include "transfer.h"

#include <trace/events/ibmf.h>

void ibmf_receive_unmatched(struct ibmf_client *client, const struct ib_mad_hdr *hdr)
{
	ibmf_client_inc(client, unmatched);
	trace_ibmf_drop(client, hdr, "unmatched");
}

/* Takes a place in the client's queue for an unsolicited message, or counts its drop. */
bool ibmf_arrival_begin(struct ibmf_qp *qp, const struct ibmf_incoming *in)
{
	/* An automatic QP is for replies, whose later segments come this way to a raw client. */
	bool unwanted = qp->automatic && !ib_response_mad(in->hdr);
	struct ibmf_client *client = qp->client;

	if (!client->attr.recv || unwanted || client->arrivals >= client->attr.recv_queue) {
		ibmf_msg_count_drop(client, &in->source, in->hdr, IBMF_DROPPED_AT_DOOR);
		return false;
	}
	client->arrivals++;
	ibmf_client_inc(client, recvs_active);
	return true;
}

/* For one that will not reach its callback after all. */
void ibmf_arrival_end(struct ibmf_client *client)
{
	client->arrivals--;
	ibmf_client_dec(client, recvs_active);
}

void ibmf_arrival_queue(struct ibmf_msg *msg)
{
	struct ibmf_mad_event event;

	ibmf_event_init(&event, &msg->client->account, &msg->source, msg->hdr, msg->len, false,
			ktime_get());
	ibmf_event_arrived(&event);
	msg->callback.kind = IBMF_CALLBACK_RECV;
	list_add_tail(&msg->callback.node, &msg->client->callbacks);
}

static struct ibmf_msg *copy_packet(struct ibmf_qp *qp, const struct ibmf_incoming *in)
{
	return ibmf_msg_alloc_received(qp->client, in->hdr, in->len, &in->source, qp->id);
}

/* A packet from QP0 or QP1 waits for the client in one of that QP's receive WQEs. */
static bool take_recv_wqe(struct ibmf_msg *msg)
{
	struct ibmf_client *client = msg->client;

	msg->holds_recv_wqe = ibmf_share_take(&client->recv_wqes, 1, 0);
	if (msg->holds_recv_wqe) {
		ibmf_port_inc(client->port, recv_wqes_alloced);
		return true;
	}
	ibmf_port_inc(client->port, rwqe_allocs_failed);
	trace_ibmf_drop(client, msg->hdr, "no wqe");
	return false;
}

static void receive_unsolicited(struct ibmf_qp *qp, const struct ibmf_incoming *in)
{
	struct ibmf_msg *msg;

	if (!ibmf_arrival_begin(qp, in))
		return;
	msg = copy_packet(qp, in);
	if (msg && (ibmf_qp_is_alternate(qp) || take_recv_wqe(msg))) {
		ibmf_arrival_queue(msg);
		return;
	}
	ibmf_msg_free(msg);
	ibmf_subnet_dropped(&qp->client->account, in->hdr);
	ibmf_arrival_end(qp->client);
}

static void receive_reply(struct ibmf_qp *qp, const struct ibmf_incoming *in,
			  struct ibmf_msg *request)
{
	struct ibmf_msg *reply = copy_packet(qp, in);

	/* Without memory for it, the reply is lost like any other. */
	if (reply)
		ibmf_txn_take_reply(request, reply);
}

void ibmf_receive(struct ibmf_qp *qp, const struct ibmf_incoming *in)
{
	struct ibmf_client *client = qp->client;
	bool response = ib_response_mad(in->hdr);
	bool rmpp = ibmf_mad_is_rmpp(in->hdr);
	struct ibmf_msg *send = response ? ibmf_txn_find(client, in) : NULL;

	lockdep_assert_held(&client->lock);
	ibmf_client_inc(client, pkts_received);
	trace_ibmf_receive(client, in->hdr, qp->ops->name);
	/* Under the lock, so that a reply's copy cannot overtake that of its request. */
	if (ibmf_filters_active(client->port))
		ibmf_filters_received(qp, in);
	if (rmpp && !ibmf_client_raw_rmpp(client))
		ibmf_transfer_receive(qp, in, send);
	else if (send && ibmf_txn_awaits_reply(send))
		receive_reply(qp, in, send);
	else if (!response || rmpp)
		receive_unsolicited(qp, in);
	else
		ibmf_receive_unmatched(client, in->hdr);
}
