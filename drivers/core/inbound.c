// SPDX-License-Identifier: GPL-2.0-only
/*
 * Receiving a message by RMPP.
 *
 * Segments go straight to their place in the message's buffer, which doubles
 * as they come. So memory is within twice the data that has arrived, plus a
 * window, whatever length the peer announced. A finished transfer lingers,
 * without its message, to repeat the final ACK.
 */
#include <linux/rhashtable.h>

#include "debugfs.h"
#include "stats/subnet.h"
#include "transaction.h"
#include "transfer.h"

/* Linux's figures, except that its 40 s are for the whole transfer and ours for half a window. */
#define PATIENCE	(40LL * NSEC_PER_SEC)
#define LINGER_MS	(10 * MSEC_PER_SEC)
/* Linux repeats a lost segment after 2 s, and the repeat can be lost too. */
#define REPLY_PATIENCE	(5LL * NSEC_PER_SEC)

struct ibmf_inbound {
	struct ibmf_transfer_key key;
	struct rhash_head hash;
	struct list_head node;
	struct ibmf_qp *qp;
	struct ibmf_addr peer;
	union ibmf_transfer_hdr hdr;	/* of the first segment */
	struct ibmf_rmpp_receiver receiver;
	struct ibmf_timer timer;
	struct ibmf_msg *msg;		/* NULL once it lingers; its len is the part in use */
	struct ibmf_msg *request;	/* the send that it answers, or NULL */
};

static const struct rhashtable_params inbound_params = {
	.head_offset = offsetof(struct ibmf_inbound, hash),
	.key_offset = offsetof(struct ibmf_inbound, key),
	.key_len = sizeof(struct ibmf_transfer_key),
	.automatic_shrinking = true,
};

int ibmf_inbound_init_client(struct ibmf_client *client)
{
	INIT_LIST_HEAD(&client->inbound);
	INIT_LIST_HEAD(&client->lingering);
	return rhashtable_init(&client->inbound_table, &inbound_params);
}

void ibmf_inbound_exit_client(struct ibmf_client *client)
{
	rhashtable_destroy(&client->inbound_table);
}

static struct ibmf_inbound *find(struct ibmf_qp *qp, const struct ibmf_incoming *in)
{
	struct ibmf_client *client = qp->client;
	struct ibmf_transfer_key key;

	ibmf_transfer_key(&key, qp, &in->source, in->hdr, ib_response_mad(in->hdr));
	if (!client->recent_inbound || memcmp(&key, &client->recent_inbound->key, sizeof(key)))
		client->recent_inbound = rhashtable_lookup_fast(&client->inbound_table, &key,
								inbound_params);
	return client->recent_inbound;
}

/* The unfinished transfer whose data travels the same way as @in. */
struct ibmf_inbound *ibmf_inbound_active(struct ibmf_qp *qp, const struct ibmf_incoming *in)
{
	struct ibmf_inbound *inbound = find(qp, in);

	return inbound && inbound->msg ? inbound : NULL;
}

void ibmf_inbound_free(struct ibmf_inbound *inbound)
{
	struct ibmf_client *client = inbound->qp->client;

	if (inbound->request)
		inbound->request->inbound = NULL;
	else if (inbound->msg)
		ibmf_arrival_end(client);
	if (inbound->msg)
		ibmf_msg_discard(inbound->msg);
	ibmf_timer_stop(client, &inbound->timer);
	rhashtable_remove_fast(&client->inbound_table, &inbound->hash, inbound_params);
	list_del(&inbound->node);
	if (client->recent_inbound == inbound)
		client->recent_inbound = NULL;
	client->inbound_count--;
	kfree(inbound);
}

void ibmf_inbound_tell_peer(struct ibmf_inbound *inbound, u8 status)
{
	if (inbound->request)
		inbound->request->rmpp_status = status;
	ibmf_transfer_abort(inbound->qp, &inbound->peer, &inbound->hdr.mad, true, status);
}

void ibmf_inbound_fail(struct ibmf_inbound *inbound, u8 status, int error)
{
	struct ibmf_msg *request = inbound->request;

	if (request) {
		request->rmpp_status = status;
		ibmf_txn_finish(request, error);
		return;
	}
	ibmf_subnet_dropped(&inbound->qp->client->account, &inbound->hdr.mad);
	ibmf_inbound_free(inbound);
}

static void give_up(struct ibmf_inbound *inbound, u8 status, int error)
{
	ibmf_inbound_tell_peer(inbound, status);
	ibmf_inbound_fail(inbound, status, error);
}

/* All of the client's transfers, or those on @qp. */
void ibmf_inbound_drop_all(struct ibmf_client *client, const struct ibmf_qp *qp)
{
	int error = client->closed == -ENODEV ? -ENODEV : -ECANCELED;
	struct ibmf_inbound *inbound, *next;

	list_for_each_entry_safe(inbound, next, &client->inbound, node)
		if (!qp || inbound->qp == qp)
			give_up(inbound, IB_MGMT_RMPP_STATUS_UNSPEC, error);
	list_for_each_entry_safe(inbound, next, &client->lingering, node)
		if (!qp || inbound->qp == qp)
			ibmf_inbound_free(inbound);
}

static void timer_fired(struct ibmf_timer *timer)
{
	struct ibmf_inbound *inbound = container_of(timer, struct ibmf_inbound, timer);

	if (inbound->msg)
		give_up(inbound, IB_MGMT_RMPP_STATUS_T2L, -ETIMEDOUT);
	else
		ibmf_inbound_free(inbound);
}

/* A reply that has begun is never given less time than one that has not. */
static s64 reply_patience(const struct ibmf_send_attr *attr)
{
	s64 patience = ibmf_transfer_patience(attr, max(attr->rmpp_timeout_ms, attr->timeout_ms));

	return attr->rmpp_timeout_ms ? patience : max(patience, REPLY_PATIENCE);
}

static void wait_for_more(struct ibmf_inbound *inbound)
{
	s64 patience = inbound->request ? reply_patience(&inbound->request->attr) : PATIENCE;

	ibmf_timer_start(inbound->qp->client, &inbound->timer, ktime_add_ns(ktime_get(), patience));
}

static bool make_room(struct ibmf_client *client)
{
	if (client->inbound_count < ibmf_limits.max_transfers)
		return true;
	if (list_empty(&client->lingering))
		return false;
	ibmf_inbound_free(list_first_entry(&client->lingering, struct ibmf_inbound, node));
	return true;
}

/* A client gets half of the port's supply at most, so more than that is refused unseen. */
static u32 data_limit(struct ibmf_rmpp_shape shape)
{
	return min_t(u32, IBMF_DATA_MAX, ibmf_limits.reassembly_kb * (SZ_1K / 2) - shape.hdr_len);
}

static struct ibmf_inbound *inbound_new(struct ibmf_qp *qp, const struct ibmf_incoming *in)
{
	struct ibmf_client *client = qp->client;
	struct ibmf_rmpp_shape shape = ibmf_transfer_shape(client->port, in->hdr);
	struct ibmf_inbound *inbound;

	if (!make_room(client))
		return NULL;
	inbound = kzalloc(sizeof(*inbound), GFP_KERNEL);
	if (!inbound)
		goto count_failure;
	ibmf_transfer_key(&inbound->key, qp, &in->source, in->hdr, ib_response_mad(in->hdr));
	inbound->msg = ibmf_msg_alloc_received(client, in->hdr, shape.hdr_len, &in->source, qp->id);
	if (!inbound->msg) {
		kfree(inbound);
		return NULL;
	}
	if (rhashtable_insert_fast(&client->inbound_table, &inbound->hash, inbound_params))
		goto free_inbound;
	inbound->qp = qp;
	inbound->peer = in->source;
	memcpy(&inbound->hdr, in->hdr, shape.hdr_len);
	ibmf_rmpp_receiver_init(&inbound->receiver, shape, data_limit(shape));
	ibmf_timer_init(&inbound->timer, timer_fired);
	list_add_tail(&inbound->node, &client->inbound);
	client->inbound_count++;
	return inbound;

free_inbound:
	ibmf_msg_free(inbound->msg);
	kfree(inbound);
count_failure:
	ibmf_client_inc(client, msg_allocs_failed);
	return NULL;
}

/* For a first segment. Returns NULL once the peer has been told to stop. */
static struct ibmf_inbound *begin(struct ibmf_qp *qp, const struct ibmf_incoming *in,
				  struct ibmf_msg *request)
{
	struct ibmf_inbound *inbound = NULL;

	if (request || ibmf_arrival_begin(qp, in)) {
		inbound = inbound_new(qp, in);
		if (!inbound && !request) {
			ibmf_subnet_dropped(&qp->client->account, in->hdr);
			ibmf_arrival_end(qp->client);
		}
	}
	if (!inbound) {
		ibmf_transfer_abort(qp, &in->source, in->hdr, true, IB_MGMT_RMPP_STATUS_RESX);
		if (request) {
			request->rmpp_status = IB_MGMT_RMPP_STATUS_RESX;
			ibmf_txn_finish(request, -ECONNABORTED);
		}
		return NULL;
	}
	inbound->request = request;
	if (request)
		ibmf_txn_reply_begins(request, inbound);
	return inbound;
}

static u8 store(struct ibmf_inbound *inbound, const struct ibmf_incoming *in,
		const struct ibmf_rmpp_verdict *verdict)
{
	u32 hdr_len = inbound->receiver.shape.hdr_len;
	u32 end = hdr_len + verdict->offset + verdict->len;
	struct ibmf_msg *msg = inbound->msg;
	u32 size = max_t(u32, msg->reassembly_bytes, sizeof(msg->packet));

	if (end > size) {
		/* Halve down from the whole, so that no step is a copy for a few bytes. */
		size = hdr_len + ibmf_rmpp_receiver_len(&inbound->receiver);
		while (DIV_ROUND_UP(size, 2) >= end)
			size = DIV_ROUND_UP(size, 2);
		if (ibmf_msg_grow(msg, size))
			return IB_MGMT_RMPP_STATUS_RESX;
	}
	memcpy((void *)msg->hdr + hdr_len + verdict->offset, (void *)in->hdr + hdr_len,
	       verdict->len);
	msg->len = max(msg->len, end);
	return 0;
}

static void finish(struct ibmf_inbound *inbound)
{
	struct ibmf_msg *msg = inbound->msg, *request = inbound->request;
	struct ibmf_client *client = inbound->qp->client;

	inbound->msg = NULL;
	inbound->request = NULL;
	list_move_tail(&inbound->node, &client->lingering);
	ibmf_timer_start(client, &inbound->timer, ktime_add_ms(ktime_get(), LINGER_MS));
	if (request) {
		request->inbound = NULL;
		ibmf_txn_take_reply(request, msg);
	} else {
		ibmf_arrival_queue(msg);
	}
}

static void take_segment(struct ibmf_inbound *inbound, const struct ibmf_incoming *in)
{
	struct ibmf_rmpp_receiver *receiver = &inbound->receiver;
	struct ibmf_rmpp_verdict verdict;
	u32 window = receiver->window;
	u8 status;

	status = ibmf_rmpp_receiver_data(receiver, ibmf_mad_rmpp(in->hdr),
					 in->len - receiver->shape.hdr_len, &verdict);
	if (!status && verdict.store)
		status = store(inbound, in, &verdict);
	if (status) {
		give_up(inbound, status, -ECONNABORTED);
		return;
	}
	if (verdict.ack)
		ibmf_transfer_ack(inbound->qp, &inbound->peer, &inbound->hdr.mad,
				  receiver->received, receiver->window);
	if (!verdict.store)
		return;
	if (ibmf_rmpp_receiver_done(receiver))
		finish(inbound);
	/* A stranger has to fill half a window in time; a peer that we asked, only to get on. */
	else if (receiver->window != window || inbound->request)
		wait_for_more(inbound);
}

/* @request is the send of ours that the segment's TID names, if it has a response method. */
void ibmf_inbound_data(struct ibmf_qp *qp, const struct ibmf_incoming *in, struct ibmf_msg *request)
{
	bool first = ibmf_mad_rmpp(in->hdr)->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_FIRST;
	struct ibmf_inbound *inbound = find(qp, in);

	if (request && !ibmf_txn_awaits_reply(request))
		request = NULL;
	/* A client that picks its TIDs may use one again before the old transfer has gone. */
	if (first && request && inbound && !inbound->msg) {
		ibmf_inbound_free(inbound);
		inbound = NULL;
	}
	if (inbound) {
		take_segment(inbound, in);
	} else if (first && (request || !ib_response_mad(in->hdr))) {
		inbound = begin(qp, in, request);
		if (inbound)
			take_segment(inbound, in);
	} else {
		ibmf_receive_unmatched(qp->client, in->hdr);
		if (request && request->outbound)
			ibmf_outbound_listen(request);
	}
}

void ibmf_inbound_list(struct ibmf_client *client, struct seq_file *seq)
{
	struct ibmf_inbound *inbound;

	/* A reply is shown with its request. */
	list_for_each_entry(inbound, &client->inbound, node)
		if (!inbound->request)
			ibmf_debugfs_row(seq, inbound->qp, "arriving", inbound->msg,
					 &inbound->peer);
}
