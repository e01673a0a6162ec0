// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sending a message by RMPP.
 *
 * The ACKs of a request come back under its TID. Those of a response look like
 * requests, so on QP1 they reach whichever client has registered their method,
 * and the port keeps a table by which that client passes them on.
 *
 * The reply to an RMPP request may be a plain MAD, which ib_mad drops unless a
 * WQE is listening, and every ACK uses that WQE up. So once the peer could have
 * the whole request, each ACK is answered with a packet that listens again.
 */
#include <linux/rhashtable.h>

#include "destination.h"
#include "transaction.h"
#include "transfer.h"

#include <trace/events/ibmf.h>

/* Our timer ends the wait, and the listener is then recalled. */
#define LISTEN_MS (24 * 3600 * MSEC_PER_SEC)

struct ibmf_outbound {
	struct ibmf_msg *msg;
	struct ibmf_rmpp_sender sender;
	struct ibmf_rmpp_shape shape;
	u32 data_len;
	bool must_turn;			/* the turn-around ACK is due */
	struct ibmf_transfer_key key;	/* of a response */
	struct rhash_head hash;
};

static const struct rhashtable_params response_params = {
	.head_offset = offsetof(struct ibmf_outbound, hash),
	.key_offset = offsetof(struct ibmf_outbound, key),
	.key_len = sizeof(struct ibmf_transfer_key),
	.automatic_shrinking = true,
};

int ibmf_outbound_init_port(struct ibmf_port *port)
{
	return rhashtable_init(&port->responses, &response_params);
}

void ibmf_outbound_exit_port(struct ibmf_port *port)
{
	rhashtable_destroy(&port->responses);
}

/* The peer decides how long a response stays with us, and often how large it is. */
static long response_cost(const struct ibmf_msg *msg)
{
	return sizeof(*msg) + msg->len;
}

static int publish_response(struct ibmf_outbound *out)
{
	struct ibmf_msg *msg = out->msg;
	struct ibmf_port *port = msg->client->port;
	int err;

	if (!ibmf_qp_is_alternate(msg->attr.qp) &&
	    !ibmf_clients_serve(port, msg->hdr, msg->hdr->method & ~IB_MGMT_METHOD_RESP))
		return -EOPNOTSUPP;
	if (!ibmf_share_take(&msg->client->response_bytes, response_cost(msg), 0))
		return -ENOBUFS;
	ibmf_transfer_key(&out->key, msg->attr.qp, &msg->dest->key.addr, msg->hdr, true);
	spin_lock(&port->route_lock);
	err = rhashtable_lookup_insert_fast(&port->responses, &out->hash, response_params);
	spin_unlock(&port->route_lock);
	if (!err)
		return 0;
	ibmf_share_give(&msg->client->response_bytes, response_cost(msg));
	return err == -EEXIST ? err : -ENOMEM;
}

int ibmf_outbound_alloc(struct ibmf_msg *msg)
{
	struct ibmf_outbound *out = kzalloc(sizeof(*out), GFP_KERNEL);
	int err;

	if (!out) {
		ibmf_client_inc(msg->client, msg_allocs_failed);
		return -ENOMEM;
	}
	out->msg = msg;
	out->shape = ibmf_transfer_shape(msg->client->port, msg->hdr);
	out->data_len = max(msg->len, out->shape.hdr_len) - out->shape.hdr_len;
	err = msg->response ? publish_response(out) : 0;
	if (err)
		kfree(out);
	else
		msg->outbound = out;
	return err;
}

void ibmf_outbound_free(struct ibmf_msg *msg)
{
	struct ibmf_outbound *out = msg->outbound;
	struct ibmf_port *port = msg->client->port;

	if (out->sender.rtt)
		msg->dest->rmpp_rtt = out->sender.rtt;
	if (msg->response) {
		spin_lock(&port->route_lock);
		rhashtable_remove_fast(&port->responses, &out->hash, response_params);
		spin_unlock(&port->route_lock);
		ibmf_share_give(&msg->client->response_bytes, response_cost(msg));
	}
	kfree(out);
	msg->outbound = NULL;
}

/* Valid under route_lock, or for as long as its client is locked. */
static struct ibmf_msg *find_response(struct ibmf_qp *qp, const struct ibmf_incoming *in)
{
	struct ibmf_transfer_key key;
	struct ibmf_outbound *out;

	ibmf_transfer_key(&key, qp, &in->source, in->hdr, true);
	out = rhashtable_lookup_fast(&qp->client->port->responses, &key, response_params);
	return out ? out->msg : NULL;
}

/* The response of this QP's client that a control packet answers. */
struct ibmf_msg *ibmf_outbound_response(struct ibmf_qp *qp, const struct ibmf_incoming *in)
{
	struct ibmf_port *port = qp->client->port;
	struct ibmf_msg *msg;

	spin_lock(&port->route_lock);
	msg = find_response(qp, in);
	if (msg && msg->client != qp->client)
		msg = NULL;
	spin_unlock(&port->route_lock);
	return msg;
}

/* A reference to the client whose response a packet on QP1 answers, or NULL. Needs no lock. */
struct ibmf_client *ibmf_outbound_claimant(struct ibmf_qp *qp, const struct ibmf_incoming *in)
{
	struct ibmf_port *port = qp->client->port;
	struct ibmf_client *client = NULL;
	struct ibmf_msg *msg;

	if (!ibmf_mad_is_rmpp(in->hdr) || ib_response_mad(in->hdr) ||
	    ibmf_mad_rmpp(in->hdr)->rmpp_type == IB_MGMT_RMPP_TYPE_DATA)
		return NULL;
	spin_lock(&port->route_lock);
	msg = find_response(qp, in);
	if (msg)
		client = ibmf_client_hold(msg->client);
	spin_unlock(&port->route_lock);
	return client;
}

void ibmf_outbound_begin(struct ibmf_msg *msg)
{
	const struct ibmf_send_attr *attr = &msg->attr;
	s64 patience = ibmf_transfer_patience(attr, attr->rmpp_timeout_ms ?: attr->timeout_ms);
	struct ibmf_outbound *out = msg->outbound;

	ibmf_rmpp_sender_init(&out->sender, ibmf_rmpp_segments(out->shape, out->data_len),
			      msg->dest->rmpp_rtt, patience, ktime_get());
}

static bool needs_listener(const struct ibmf_msg *msg)
{
	return msg->expects_reply && !msg->response && !msg->wqe &&
	       !ibmf_qp_is_alternate(msg->attr.qp);
}

/* Segment 0 stands for the turn-around ACK. */
static int post_segment(struct ibmf_msg *msg, u32 seg, union ibmf_transfer_hdr *hdr)
{
	struct ibmf_outbound *out = msg->outbound;
	struct ibmf_outgoing packet = {
		.hdr = &hdr->mad,
		.hdr_len = out->shape.hdr_len,
		.len = out->shape.hdr_len + out->shape.seg_len,
	};
	struct ib_rmpp_hdr *rmpp = ibmf_mad_rmpp(&hdr->mad);

	if (seg) {
		packet.data = (void *)msg->hdr + packet.hdr_len + (seg - 1) * out->shape.seg_len;
		packet.data_len = ibmf_rmpp_fill(rmpp, out->shape, out->data_len, seg);
	} else {
		ibmf_transfer_fill_ack(rmpp, 0, 1);
	}
	if (max(seg, out->sender.sent) == out->sender.segments && needs_listener(msg))
		packet.listen_ms = LISTEN_MS;
	return ibmf_txn_post(msg, &packet, packet.listen_ms);
}

/* Sends what is due. An error ends the send, but a shortage only holds it up. */
int ibmf_outbound_pump(struct ibmf_msg *msg)
{
	struct ibmf_outbound *out = msg->outbound;
	struct ibmf_client *client = msg->client;
	union ibmf_transfer_hdr hdr;
	bool has_sent = false;
	int ret = 0;
	u32 seg;

	memcpy(&hdr, msg->hdr, sizeof(hdr));
	if (msg->state == IBMF_MSG_WAITING) {
		if (out->must_turn)
			out->must_turn = post_segment(msg, 0, &hdr) == IBMF_PARKED;
		return 0;
	}
	while ((seg = ibmf_rmpp_sender_due(&out->sender))) {
		ret = post_segment(msg, seg, &hdr);
		if (ret)
			break;
		has_sent = true;
		if (ibmf_rmpp_sender_sent(&out->sender, seg)) {
			ibmf_client_inc(client, rmpp_resends);
			trace_ibmf_retry(client, msg->hdr, "rmpp");
		}
	}
	if (ret < 0 && !(msg->posted && (ret == -ENOBUFS || ret == -ENOMEM)))
		return ret;
	ibmf_timer_start(client, &msg->timer,
			 ibmf_rmpp_sender_wait(&out->sender, has_sent, ktime_get()));
	return 0;
}

void ibmf_outbound_tell_peer(struct ibmf_msg *msg, u8 status)
{
	msg->rmpp_status = status;
	ibmf_transfer_abort(msg->attr.qp, &msg->dest->key.addr, msg->hdr, false, status);
}

static void pump_or_fail(struct ibmf_msg *msg)
{
	int err = ibmf_outbound_pump(msg);

	if (err)
		ibmf_txn_cancel(msg, err);
}

void ibmf_outbound_expired(struct ibmf_msg *msg)
{
	u8 status = ibmf_rmpp_sender_expire(&msg->outbound->sender, ktime_get());

	if (status) {
		if (msg->posted)
			ibmf_outbound_tell_peer(msg, status);
		ibmf_txn_finish(msg, -ETIMEDOUT);
	} else {
		pump_or_fail(msg);
	}
}

/* After any packet under the send's TID that has not ended or answered it. */
void ibmf_outbound_listen(struct ibmf_msg *msg)
{
	struct ibmf_outbound *out = msg->outbound;

	if (msg->state == IBMF_MSG_RECEIVING)
		return;
	if (msg->state == IBMF_MSG_WAITING)
		out->must_turn = !msg->response;
	else if (out->sender.sent == out->sender.segments && needs_listener(msg))
		ibmf_rmpp_sender_poll(&out->sender);
	pump_or_fail(msg);
}

void ibmf_outbound_ack(struct ibmf_msg *msg, u32 seg, u32 window)
{
	struct ibmf_rmpp_sender *sender = &msg->outbound->sender;
	u8 status;

	if (msg->state == IBMF_MSG_SENDING) {
		status = ibmf_rmpp_sender_ack(sender, seg, window, ktime_get());
		if (status) {
			ibmf_outbound_tell_peer(msg, status);
			ibmf_txn_finish(msg, -ECONNABORTED);
			return;
		}
		if (ibmf_rmpp_sender_done(sender) && !msg->expects_reply) {
			ibmf_txn_finish(msg, 0);
			return;
		}
		if (ibmf_rmpp_sender_done(sender))
			ibmf_txn_await_reply(msg);
	}
	ibmf_outbound_listen(msg);
}

void ibmf_outbound_progress(const struct ibmf_msg *msg, u32 *acked, u32 *segments)
{
	*acked = msg->outbound->sender.acked;
	*segments = ibmf_rmpp_segments(msg->outbound->shape, msg->outbound->data_len);
}
