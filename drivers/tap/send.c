// SPDX-License-Identifier: GPL-2.0-only
/*
 * An observed agent's sends that wait for something: a request for its reply,
 * and a transfer by ib_mad's RMPP for its ACKs.
 *
 * No tracepoint fires at a timeout or a cancel, and none says how many tries a
 * send has. So a send is judged by the wire: it has timed out once a try has run
 * out and no other has followed. It then stays for a while, so that a try which
 * was only held up does not begin a second request.
 */
#include "tap.h"

/* ib_mad waits no longer than this for an RMPP ACK. */
#define RMPP_ACK_TIMEOUT_MS	2000U
/* Its timers are rounded up to whole jiffies, of at most 10 ms, at both ends. */
#define TIMER_ROUNDING_MS	20
#define AFTERMATH_MS		(10 * MSEC_PER_SEC)

/* A response has its requester's TID, which is unique only for that peer. */
static __always_inline void make_key(struct ibmf_key *key, const struct ibmf_mad_event *event,
				     bool response)
{
	*key = (struct ibmf_key){
		.subject = be64_to_cpu(event->hdr->tid),
		.mgmt_class = event->hdr->mgmt_class,
		.kind = response ? TAP_RESPONSE : TAP_REQUEST,
	};
	if (response)
		key->peer = event->peer;
}

static __always_inline struct tap_send *find(struct tap_agent *agent,
					     const struct ibmf_mad_event *event, bool response)
{
	struct ibmf_key key;

	make_key(&key, event, response);
	return ibmf_pending_find(&agent->port->pending, &key);
}

static void forget(struct tap_send *send)
{
	ibmf_event_ended(&send->exchange, IBMF_OUTCOME_ABANDONED);
	ibmf_pending_remove(&send->agent->port->pending, &send->entry);
}

static void time_out(struct tap_send *send)
{
	if (send->judged || send->local)
		return;
	send->judged = true;
	ibmf_account_inc(&send->agent->account, timeouts);
	ibmf_event_ended(&send->exchange, IBMF_OUTCOME_UNANSWERED);
}

/* Unregistering cancels whatever has not run out by then. */
static void cancel(struct tap_send *send, ktime_t when)
{
	if (send->judged || send->local)
		return;
	if (when >= send->runs_out) {
		time_out(send);
		return;
	}
	ibmf_account_inc(&send->agent->account, canceled);
	ibmf_event_ended(&send->exchange,
			 ibmf_outcome_of_giving_up(&send->exchange, when, send->timeout_ms));
}

/* For every kind of entry in the table, like the next. The agent is closed, or the tap leaves. */
void tap_send_end(struct ibmf_pending_table *table, struct ibmf_pending *entry)
{
	struct tap_send *send = container_of(entry, struct tap_send, entry);

	if (entry->key.kind == TAP_INCOMING) {
		ibmf_pending_remove(table, entry);
		return;
	}
	if (send->agent->closed_at)
		cancel(send, send->agent->closed_at);
	forget(send);
}

void tap_send_expire(struct ibmf_pending_table *table, struct ibmf_pending *entry)
{
	struct tap_send *send = container_of(entry, struct tap_send, entry);

	if (entry->key.kind == TAP_INCOMING || send->judged || send->local ||
	    send->agent->closed_at) {
		tap_send_end(table, entry);
		return;
	}
	time_out(send);
	ibmf_pending_postpone(table, entry, ktime_add_ms(ktime_get(), AFTERMATH_MS));
}

static ktime_t begin_try(struct tap_send *send, ktime_t now, u32 timeout_ms)
{
	send->runs_out = ktime_add_ms(now, timeout_ms + timeout_ms / 8 + TIMER_ROUNDING_MS);
	return ibmf_retry_deadline(now, timeout_ms);
}

static void wait_again(struct tap_send *send, ktime_t now, u32 timeout_ms)
{
	ibmf_pending_postpone(&send->agent->port->pending, &send->entry,
			      begin_try(send, now, timeout_ms));
}

static u32 try_timeout(const struct ibmf_mad_event *event, bool segmented)
{
	return segmented ? min_not_zero(event->timeout_ms, RMPP_ACK_TIMEOUT_MS) : event->timeout_ms;
}

static struct tap_send *follow(struct tap_agent *agent, const struct tap_departure *departure,
			       bool segmented)
{
	const struct ibmf_mad_event *event = &departure->event;
	u32 timeout_ms = departure->local ? AFTERMATH_MS : try_timeout(event, segmented);
	struct tap_send *send;
	struct ibmf_key key;

	make_key(&key, event, event->response);
	send = ibmf_pending_find(&agent->port->pending, &key);
	/* ib_umad takes a TID again only once it is over, except in a program's own RMPP. */
	if (send) {
		if (segmented || !ibmf_mad_is_rmpp(event->hdr))
			time_out(send);
		forget(send);
	}
	send = ibmf_pending_add(&agent->port->pending, &agent->pending, &key,
				ibmf_retry_deadline(event->time, timeout_ms));
	if (!send) {
		tap_count_lost(agent->port);
		return NULL;
	}
	send->agent = agent;
	send->exchange.account = NULL;
	send->judged = false;
	send->timeout_ms = event->timeout_ms;
	send->local = departure->local;
	send->segments = segmented ? departure->buf->seg_count : 0;
	send->highest_sent = segmented;
	begin_try(send, event->time, timeout_ms);
	return send;
}

static noinline void post_awaiting(struct tap_agent *agent, const struct tap_departure *departure,
				   bool segmented, bool request)
{
	struct tap_send *send = follow(agent, departure, segmented);

	ibmf_event_sent(&departure->event, send && request ? &send->exchange : NULL);
}

static void post_first(struct tap_agent *agent, const struct tap_departure *departure,
		       bool segmented)
{
	const struct ibmf_mad_event *event = &departure->event;
	bool request = !event->response && event->timeout_ms && !ibmf_mad_is_cm(event->hdr);

	/* Only a program's reading shows the reply to a local request, which needs no timeout. */
	if (departure->local)
		request = agent->kind == TAP_PROGRAM && !event->response;
	if (request || segmented)
		post_awaiting(agent, departure, segmented, request);
	else
		ibmf_event_sent(event, NULL);
}

static noinline void post_segment(struct tap_agent *agent, const struct ibmf_mad_event *event,
				  u32 seg)
{
	struct tap_send *send = find(agent, event, event->response);

	if (!send)
		return;
	if (seg <= send->highest_sent)
		ibmf_account_inc(&agent->account, rmpp_resends);
	send->highest_sent = max(send->highest_sent, seg);
	wait_again(send, event->time, try_timeout(event, true));
}

static noinline void post_again(struct tap_agent *agent, const struct ibmf_mad_event *event)
{
	struct tap_send *send = event->response ? NULL : find(agent, event, false);

	ibmf_event_resent(event, send ? &send->exchange : NULL);
	if (send)
		wait_again(send, event->time, event->timeout_ms);
}

/* For any packet but ib_mad's own RMPP control packets. */
void tap_send_posted(struct tap_agent *agent, const struct tap_departure *departure,
		     bool segmented)
{
	const struct ibmf_mad_event *event = &departure->event;
	u32 seg = segmented ? be32_to_cpu(ibmf_mad_rmpp(event->hdr)->seg_num) : 0;

	if (!departure->repeat && seg <= 1)
		post_first(agent, departure, segmented);
	else if (segmented)
		post_segment(agent, event, seg);
	else
		post_again(agent, event);
}

/* An ACK has the opposite method to the data that it acknowledges. */
void tap_send_acked(struct tap_agent *agent, const struct ibmf_mad_event *event)
{
	struct tap_send *send = find(agent, event, !event->response);

	if (!send || !send->segments ||
	    be32_to_cpu(ibmf_mad_rmpp(event->hdr)->seg_num) != send->segments)
		return;
	send->segments = 0;
	if (send->exchange.account)
		wait_again(send, event->time, send->timeout_ms);
	else
		forget(send);
}

/* NULL if ib_mad has no request for this reply. */
struct tap_send *tap_send_awaiting(struct tap_agent *agent, const struct ibmf_mad_event *event)
{
	struct tap_send *send = find(agent, event, false);

	if (!send || send->agent != agent || !send->exchange.account)
		return NULL;
	return send->local || event->time < send->runs_out ? send : NULL;
}

/* Returns true if the reply has ended a request, and has been counted as delivered. */
bool tap_send_answered(struct tap_agent *agent, const struct ibmf_mad_event *event)
{
	struct tap_send *send = tap_send_awaiting(agent, event);

	if (!send)
		return false;
	ibmf_event_answered(event, &send->exchange);
	ibmf_pending_remove(&agent->port->pending, &send->entry);
	return true;
}

void tap_send_failed(struct tap_agent *agent, const struct ibmf_mad_event *event)
{
	struct tap_send *send = find(agent, event, event->response);

	if (send)
		forget(send);
}

/* A STOP or an ABORT ends a transfer, but a request whose reply it ends is tried again. */
void tap_send_aborted(struct tap_agent *agent, const struct ibmf_mad_event *event, bool response)
{
	struct tap_send *send = find(agent, event, response);

	if (send && send->segments)
		forget(send);
}
