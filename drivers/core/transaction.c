// SPDX-License-Identifier: GPL-2.0-only
/*
 * A send, from its acceptance to its one completion:
 *
 *	IDLE -> [BACKLOG] -> SENDING -> WAITING -> [RECEIVING] -> DONE -> IDLE
 *
 * A one-way send ends in SENDING, and any state can end early. In SENDING and
 * WAITING a send may also be parked, for an address handle or for a WQE.
 *
 * A try is timed by whoever has it: by ib_mad while its WQE is listening, and
 * by the message's own timer once the WQE is back without a reply.
 */
#include <linux/hash.h>
#include <linux/random.h>
#include <linux/rhashtable.h>

#include "destination.h"
#include "qp.h"
#include "transaction.h"
#include "transfer.h"
#include "window.h"

#include <trace/events/ibmf.h>

/* Like jiffies, TIDs wrap early, so that a mistake there does not hide for days. */
#define FIRST_TID ((u32)-1000)

/* A request is hashed four times, and no peer chooses its key, so one multiplication will do. */
static u32 hash_key(const void *key, u32 len, u32 seed)
{
	/* The table takes the low bits, and the best are the high ones. */
	return swab32(hash_64(*(const u64 *)key ^ seed, 32));
}

static const struct rhashtable_params send_params = {
	.head_offset = offsetof(struct ibmf_msg, hash),
	.key_offset = offsetof(struct ibmf_msg, key),
	.key_len = sizeof_field(struct ibmf_msg, key),
	.hashfn = hash_key,
	.automatic_shrinking = true,
	.min_size = 128,
};

int ibmf_txn_init_client(struct ibmf_client *client)
{
	INIT_LIST_HEAD(&client->sends);
	INIT_LIST_HEAD(&client->open_dests);
	client->next_tid = FIRST_TID;
	return rhltable_init(&client->send_table, &send_params);
}

void ibmf_txn_exit_client(struct ibmf_client *client)
{
	rhltable_destroy(&client->send_table);
}

static u64 make_key(u8 mgmt_class, u32 tid)
{
	return (u64)mgmt_class << 32 | tid;
}

static struct ibmf_msg *lookup(struct ibmf_client *client, u64 key)
{
	struct rhlist_head *found;

	rcu_read_lock();
	found = rhltable_lookup(&client->send_table, &key, send_params);
	rcu_read_unlock();
	return found ? container_of(found, struct ibmf_msg, hash) : NULL;
}

/* The send that a packet with a response method answers. */
struct ibmf_msg *ibmf_txn_find(struct ibmf_client *client, const struct ibmf_incoming *in)
{
	struct ibmf_msg *msg = in->listener ? in->listener->msg : NULL;
	u64 tid = be64_to_cpu(in->hdr->tid);
	u64 key = make_key(in->hdr->mgmt_class, tid);

	if (upper_32_bits(tid) != client->hi_tid)
		return NULL;
	if (msg && msg->indexed && msg->key == key) {
		/* The WQE is on its way back: it needs no recall, and RMPP needs another. */
		msg->wqe_listens = false;
		if (msg->outbound) {
			msg->wqe->msg = NULL;
			msg->wqe = NULL;
		}
		return msg;
	}
	msg = lookup(client, key);
	return msg && msg->posted ? msg : NULL;
}

static int assign_tid(struct ibmf_msg *msg, bool answerable)
{
	struct ibmf_client *client = msg->client;
	u8 mgmt_class = msg->hdr->mgmt_class;
	u32 tid = be64_to_cpu(msg->hdr->tid);

	if (!(msg->attr.flags & IBMF_SEND_OWN_TID)) {
		do
			tid = client->next_tid++;
		while (lookup(client, make_key(mgmt_class, tid)));
	} else if (lookup(client, make_key(mgmt_class, tid)) &&
		   !(ibmf_client_raw_rmpp(client) && ibmf_mad_is_rmpp(msg->hdr))) {
		/* The segments that a client sends by itself have one TID between them. */
		return -EEXIST;
	}
	msg->hdr->tid = cpu_to_be64((u64)client->hi_tid << 32 | tid);
	msg->key = make_key(mgmt_class, tid);
	if (answerable && rhltable_insert(&client->send_table, &msg->hash, send_params))
		return -ENOMEM;
	msg->indexed = answerable;
	return 0;
}

/* Stops waiting for whatever the send was waiting for. */
static void quiesce(struct ibmf_msg *msg)
{
	const struct ibmf_qp_ops *ops = msg->attr.qp->ops;

	ibmf_timer_stop(msg->client, &msg->timer);
	if (!list_empty(&msg->queue))
		list_del_init(&msg->queue);
	if (!msg->wqe)
		return;
	msg->wqe->msg = NULL;
	/* Each recall walks a list in ib_mad, and closing the agent recalls them all at once. */
	if (msg->wqe_listens && ops->recall && !msg->client->closed)
		ops->recall(msg->wqe);
	msg->wqe = NULL;
}

/* Undoes ibmf_txn_submit(), however far that got. */
static void retire(struct ibmf_msg *msg)
{
	struct ibmf_client *client = msg->client;

	ibmf_window_leave(msg);
	quiesce(msg);
	if (msg->indexed)
		rhltable_remove(&client->send_table, &msg->hash, send_params);
	msg->indexed = false;
	if (msg->outbound)
		ibmf_outbound_free(msg);
	if (msg->inbound)
		ibmf_inbound_free(msg->inbound);
	if (!client->qpn && ibmf_msg_is_request(msg))
		ibmf_port_dec(client->port, qp0_mads_outstanding);
	list_del(&msg->link);
	msg->attr.qp->sends--;
	ibmf_dest_release(msg->dest);
	if (msg->control)
		client->controls--;
	else if (!ibmf_msg_is_request(msg))
		client->unpaced--;
}

/* The message, and its reply, become the client's. */
void ibmf_txn_hand_back(struct ibmf_msg *msg)
{
	if (msg->reply)
		ibmf_msg_hand_over(msg->reply);
	if (!msg->control)
		ibmf_client_dec(msg->client, sends_active);
	msg->state = IBMF_MSG_IDLE;
}

static enum ibmf_outcome outcome_of(const struct ibmf_msg *msg, int status)
{
	if (status == -ECANCELED)
		return ibmf_outcome_of_giving_up(&msg->exchange, ktime_get(), msg->attr.timeout_ms);
	if (status == -ETIMEDOUT)
		return IBMF_OUTCOME_UNANSWERED;
	return status ? IBMF_OUTCOME_ABANDONED : IBMF_OUTCOME_ANSWERED;
}

void ibmf_txn_finish(struct ibmf_msg *msg, int status)
{
	struct ibmf_client *client = msg->client;

	lockdep_assert_held(&client->lock);
	if (status == -ETIMEDOUT) {
		ibmf_client_inc(client, timeouts);
		trace_ibmf_timeout(client, msg->hdr, msg->rmpp_status ? "rmpp" : "no reply");
		ibmf_dest_timed_out(msg->dest);
	} else if (status == -ECANCELED && !msg->control) {
		ibmf_client_inc(client, canceled);
	}
	if (msg->exchange.account)
		ibmf_event_ended(&msg->exchange, outcome_of(msg, status));
	retire(msg);
	msg->status = status;
	/* No STOP or ABORT has left a device that is gone. */
	if (status == -ENODEV)
		msg->rmpp_status = 0;
	if (msg->waiter) {
		ibmf_txn_hand_back(msg);
		complete(msg->waiter);
	} else if (msg->attr.done) {
		msg->state = IBMF_MSG_DONE;
		msg->callback.kind = IBMF_CALLBACK_DONE;
		list_add_tail(&msg->callback.node, &client->callbacks);
	} else {
		ibmf_txn_hand_back(msg);
		ibmf_msg_free(msg->reply);
		ibmf_msg_free(msg);
	}
}

/* Ends a send for a reason of our own, telling a peer that is in mid-transfer. */
void ibmf_txn_cancel(struct ibmf_msg *msg, int status)
{
	if (msg->inbound)
		ibmf_inbound_tell_peer(msg->inbound, IB_MGMT_RMPP_STATUS_UNSPEC);
	else if (msg->outbound && msg->state == IBMF_MSG_SENDING && msg->posted)
		ibmf_outbound_tell_peer(msg, IB_MGMT_RMPP_STATUS_UNSPEC);
	ibmf_txn_finish(msg, status);
}

static void fail_some(struct ibmf_client *client, const struct ibmf_qp *qp, int status,
		      bool control)
{
	struct ibmf_msg *msg, *next;

	list_for_each_entry_safe(msg, next, &client->sends, link) {
		if (msg->control == control && (!qp || msg->attr.qp == qp))
			ibmf_txn_cancel(msg, status);
		cond_resched();
	}
}

/* All of the client's sends, or those on @qp. */
void ibmf_txn_fail_all(struct ibmf_client *client, const struct ibmf_qp *qp, int status)
{
	fail_some(client, qp, status, false);
	/* That may have sent ABORTs. Those that are posted still leave. */
	fail_some(client, qp, status, true);
}

/* The destination has lost its address handle, so the sends behind @first must wait with it. */
static void follow_to_dest(struct ibmf_qp *qp, struct ibmf_msg *first)
{
	struct ibmf_msg *msg, *next;

	list_for_each_entry_safe(msg, next, &qp->parked, queue)
		if (msg->dest == first->dest)
			list_move_tail(&msg->queue, &first->dest->parked);
}

static int park(struct ibmf_msg *msg)
{
	struct ibmf_dest *dest = msg->dest;
	struct ibmf_qp *qp = msg->attr.qp;
	int ret;

	if (!list_empty(&msg->queue))
		return IBMF_PARKED;
	/* In this order, no send overtakes another to its destination. */
	if (list_empty(&dest->parked) && qp->busy) {
		list_add_tail(&msg->queue, &qp->parked);
		return IBMF_PARKED;
	}
	ret = ibmf_dest_need_ah(dest, msg->response || msg->control);
	if (ret == IBMF_PARKED) {
		bool first = list_empty(&dest->parked);

		list_add_tail(&msg->queue, &dest->parked);
		if (first)
			follow_to_dest(qp, msg);
	}
	return ret;
}

static void describe(struct ibmf_mad_event *event, struct ibmf_msg *msg, ktime_t time)
{
	ibmf_event_init(event, &msg->client->account, &msg->dest->key.addr, msg->hdr,
			max_t(u32, msg->len, IB_MGMT_MAD_SIZE), true, time);
	if (msg->expects_reply)
		event->timeout_ms = msg->timeout_ms;
}

static void report_first_packet(struct ibmf_msg *msg)
{
	bool is_cm = msg->hdr->mgmt_class == IB_MGMT_CLASS_CM;
	struct ibmf_mad_event event;

	/* Most one-way sends are replies, which have no use for a reading of the clock. */
	describe(&event, msg, msg->expects_reply ? msg->began : is_cm ? ktime_get() : 0);
	ibmf_event_sent(&event, ibmf_msg_is_request(msg) ? &msg->exchange : NULL);
}

/* Posts one packet, or parks the send. With @track, the send hears of the WQE's fate. */
int ibmf_txn_post(struct ibmf_msg *msg, const struct ibmf_outgoing *out, bool track)
{
	struct ibmf_wqe *wqe;
	int ret = park(msg);

	if (ret)
		return ret;
	wqe = ibmf_qp_post(msg->attr.qp, msg->dest, out);
	if (IS_ERR(wqe))
		return PTR_ERR(wqe);
	if (track) {
		wqe->msg = msg;
		msg->wqe = wqe;
		msg->wqe_listens = out->listen_ms;
	}
	if (!msg->posted && !msg->control) {
		msg->posted = true;
		report_first_packet(msg);
	}
	return 0;
}

static int transmit(struct ibmf_msg *msg)
{
	bool first = !msg->posted;
	struct ibmf_outgoing out = {
		.hdr = msg->hdr,
		.len = IB_MGMT_MAD_SIZE,
		.listen_ms = msg->expects_reply ? msg->timeout_ms : 0,
	};
	int ret;

	/* Read first: on a software device the reply can be on its way before posting returns. */
	if (msg->expects_reply && (first || !msg->outbound))
		msg->try_began = ktime_get();
	if (first)
		msg->began = msg->try_began;
	if (msg->outbound)
		return ibmf_outbound_pump(msg);
	if (ibmf_port_is_jumbo(msg->client->port, msg->hdr))
		out.len = msg->len;
	out.hdr_len = out.len;
	ret = ibmf_txn_post(msg, &out, true);
	return ret == IBMF_PARKED ? 0 : ret;
}

static void transmit_or_fail(struct ibmf_msg *msg)
{
	int err = transmit(msg);

	if (err)
		ibmf_txn_cancel(msg, err);
}

static void back_off(struct ibmf_msg *msg)
{
	u32 doubled = min_t(u64, 2ULL * msg->timeout_ms, msg->attr.max_timeout_ms);

	if (doubled > msg->attr.timeout_ms)
		msg->timeout_ms = max(doubled - get_random_u32() % (doubled / 4 + 1),
				      msg->attr.timeout_ms);
}

static void try_expired(struct ibmf_msg *msg)
{
	struct ibmf_mad_event event;

	if (!msg->retries_left || msg->outbound) {
		ibmf_txn_finish(msg, -ETIMEDOUT);
		return;
	}
	msg->retries_left--;
	back_off(msg);
	describe(&event, msg, ktime_get());
	ibmf_event_resent(&event, &msg->exchange);
	trace_ibmf_retry(msg->client, msg->hdr, "no reply");
	transmit_or_fail(msg);
}

static void timer_fired(struct ibmf_timer *timer)
{
	struct ibmf_msg *msg = container_of(timer, struct ibmf_msg, timer);

	if (msg->state == IBMF_MSG_SENDING)
		ibmf_outbound_expired(msg);
	else
		try_expired(msg);
}

static void time_try(struct ibmf_msg *msg)
{
	ibmf_timer_start(msg->client, &msg->timer, ktime_add_ms(msg->try_began, msg->timeout_ms));
}

void ibmf_txn_wqe_returned(struct ibmf_msg *msg, int status)
{
	msg->wqe = NULL;
	/* To RMPP a failed packet is a lost one, and it keeps its own time. */
	if (msg->outbound)
		return;
	if (status == -EAGAIN)
		list_add_tail(&msg->queue, &msg->attr.qp->flushed);
	else if (status == -ETIMEDOUT)
		try_expired(msg);
	else if (status || !msg->expects_reply)
		ibmf_txn_finish(msg, status);
	else
		time_try(msg);
}

/* An RMPP request has been acknowledged in full. */
void ibmf_txn_await_reply(struct ibmf_msg *msg)
{
	msg->state = IBMF_MSG_WAITING;
	msg->arrived = true;
	msg->try_began = ktime_get();
	time_try(msg);
}

/* From here on, the transfer keeps the time. */
void ibmf_txn_reply_begins(struct ibmf_msg *msg, struct ibmf_inbound *inbound)
{
	quiesce(msg);
	msg->state = IBMF_MSG_RECEIVING;
	msg->arrived = true;
	msg->inbound = inbound;
}

void ibmf_txn_take_reply(struct ibmf_msg *msg, struct ibmf_msg *reply)
{
	u16 status = ibmf_mad_status(reply->hdr);

	if (status)
		ibmf_event_error_reply(&msg->exchange, status);
	if (status & IB_MGMT_MAD_STATUS_BUSY) {
		if (msg->attr.flags & IBMF_SEND_RETRY_BUSY && msg->retries_left && !msg->outbound) {
			ibmf_msg_discard(reply);
			/* Sit out the rest of this try, unless the next is already due. */
			if (list_empty(&msg->queue)) {
				quiesce(msg);
				msg->state = IBMF_MSG_WAITING;
				time_try(msg);
			}
			return;
		}
	}
	msg->reply = reply;
	ibmf_txn_finish(msg, 0);
}

void ibmf_txn_resume_all(struct list_head *parked, int error)
{
	struct ibmf_msg *msg;
	LIST_HEAD(resuming);

	list_splice_init(parked, &resuming);
	while ((msg = list_first_entry_or_null(&resuming, struct ibmf_msg, queue))) {
		list_del_init(&msg->queue);
		if (error)
			ibmf_txn_finish(msg, error);
		else
			transmit_or_fail(msg);
	}
}

void ibmf_txn_resume_qp(struct ibmf_qp *qp)
{
	struct ibmf_msg *msg;

	if (qp->busy)
		return;
	list_splice_init(&qp->flushed, &qp->parked);
	while (!qp->busy && (msg = list_first_entry_or_null(&qp->parked, struct ibmf_msg, queue))) {
		list_del_init(&msg->queue);
		transmit_or_fail(msg);
	}
}

static void begin(struct ibmf_msg *msg)
{
	msg->state = msg->expects_reply && !msg->outbound ? IBMF_MSG_WAITING : IBMF_MSG_SENDING;
	if (msg->outbound)
		ibmf_outbound_begin(msg);
}

void __ibmf_txn_advance(struct ibmf_client *client)
{
	struct ibmf_msg *msg;

	for (;;) {
		while (!list_empty(&client->open_dests) && (msg = ibmf_window_admit(client))) {
			begin(msg);
			transmit_or_fail(msg);
		}
		if (list_empty(&client->unflushed))
			return;
		ibmf_alternates_flush(client);
	}
}

static int start(struct ibmf_msg *msg, bool rmpp)
{
	bool request = ibmf_msg_is_request(msg);
	int ret;

	if (!request && !msg->control && msg->client->unpaced > ibmf_limits.send_wqes) {
		ibmf_port_inc(msg->client->port, swqe_allocs_failed);
		return -ENOBUFS;
	}
	if (!msg->response && !msg->control) {
		ret = assign_tid(msg, request || rmpp);
		if (ret)
			return ret;
	}
	if (rmpp) {
		ret = ibmf_outbound_alloc(msg);
		if (ret)
			return ret;
	}
	if (request) {
		ret = ibmf_window_enter(msg);
		if (ret)
			return ret == IBMF_PARKED ? 0 : ret;
	}
	begin(msg);
	return transmit(msg);
}

/*
 * The caller has filled in attr, dest, waiter, response and expects_reply. The
 * hold on the destination passes to the send, and is released on refusal too.
 */
int ibmf_txn_submit(struct ibmf_msg *msg, bool rmpp)
{
	struct ibmf_client *client = msg->client;
	int err;

	lockdep_assert_held(&client->lock);
	msg->posted = false;
	msg->arrived = false;
	msg->reply = NULL;
	msg->rmpp_status = 0;
	msg->timeout_ms = msg->attr.timeout_ms;
	msg->retries_left = msg->attr.retries;
	INIT_LIST_HEAD(&msg->queue);
	ibmf_timer_init(&msg->timer, timer_fired);
	list_add_tail(&msg->link, &client->sends);
	msg->attr.qp->sends++;
	if (!client->qpn && ibmf_msg_is_request(msg))
		ibmf_port_inc(client->port, qp0_mads_outstanding);
	if (msg->control)
		client->controls++;
	else if (!ibmf_msg_is_request(msg))
		client->unpaced++;

	err = start(msg, rmpp);
	if (err) {
		ibmf_event_ended(&msg->exchange, IBMF_OUTCOME_ABANDONED);
		retire(msg);
		msg->state = IBMF_MSG_IDLE;
	} else if (!msg->control) {
		ibmf_client_inc(client, sends_active);
	}
	return err;
}
