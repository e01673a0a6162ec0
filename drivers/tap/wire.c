// SPDX-License-Identifier: GPL-2.0-only
/*
 * From an observed agent's packets to its messages.
 *
 * A packet is a message, except where ib_mad does RMPP for the agent. The tap
 * does not reassemble: it notes which segment is the last, and takes the message
 * to be whole when ib_mad acknowledges that one.
 */
#include "tap.h"

/* ib_mad gives a transfer 40 s, and answers duplicates of a finished one for 10 s. */
#define INCOMING_MS	(40 * MSEC_PER_SEC)
#define FINISHED_MS	(10 * MSEC_PER_SEC)

struct incoming {
	struct ibmf_pending entry;
	u32 last;			/* 0 once the message has been counted */
};

static_assert(sizeof(struct incoming) <= sizeof(struct tap_send));

static inline void assign(struct ibmf_mad_event *event, struct tap_agent *agent)
{
	struct ibmf_account *account = &agent->account;

	event->account = account;
	event->actor = account->actor;
	event->pid = account->pid;
	if (unlikely(!account->mgmt_class) && agent->kind != TAP_DRIVER)
		WRITE_ONCE(account->mgmt_class, event->hdr->mgmt_class);
}

static inline void receive_message(struct tap_agent *agent, const struct ibmf_mad_event *event)
{
	if (!event->response) {
		ibmf_event_arrived(event);
	} else if (tap_send_answered(agent, event)) {
		return;
	} else if (agent->kind == TAP_DRIVER || !ibmf_mad_is_rmpp(event->hdr)) {
		/* A program that does its own RMPP is given the packets that match no request. */
		ibmf_account_inc(&agent->account, unmatched);
		return;
	}
	ibmf_event_delivered(&agent->account, event->hdr);
}

static void make_incoming_key(struct ibmf_key *key, const struct ibmf_mad_event *event,
			      bool response)
{
	*key = (struct ibmf_key){
		.subject = be64_to_cpu(event->hdr->tid),
		.mgmt_class = event->hdr->mgmt_class,
		.kind = TAP_INCOMING,
		.inbound = !response,
		.peer = event->peer,
	};
}

static noinline void receive_segment(struct tap_agent *agent, const struct ibmf_mad_event *event)
{
	const struct ib_rmpp_hdr *rmpp = ibmf_mad_rmpp(event->hdr);
	struct ibmf_pending_table *table = &agent->port->pending;
	struct incoming *incoming;
	struct ibmf_key key;

	/* Some kernels acknowledge a reply that nothing awaits and some do not, but all drop it. */
	if (event->response && !tap_send_awaiting(agent, event)) {
		ibmf_account_inc(&agent->account, unmatched);
		return;
	}
	if (!(rmpp->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_LAST))
		return;
	make_incoming_key(&key, event, event->response);
	if (ibmf_pending_find(table, &key))
		return;
	incoming = ibmf_pending_add(table, &agent->pending, &key,
				    ktime_add_ms(event->time, INCOMING_MS));
	if (incoming)
		incoming->last = be32_to_cpu(rmpp->seg_num);
	else
		tap_count_lost(agent->port);
}

static noinline void send_ack(struct tap_agent *agent, const struct ibmf_mad_event *ack)
{
	struct ibmf_pending_table *table = &agent->port->pending;
	u32 seg = be32_to_cpu(ibmf_mad_rmpp(ack->hdr)->seg_num);
	struct ibmf_mad_event whole = *ack;
	struct incoming *incoming;
	struct ibmf_key key;
	struct {
		struct ib_mad_hdr mad;
		struct ib_rmpp_hdr rmpp;
	} hdr = { *ack->hdr };

	make_incoming_key(&key, ack, !ack->response);
	incoming = ibmf_pending_find(table, &key);
	if (!incoming || !seg || seg != incoming->last)
		return;
	incoming->last = 0;
	ibmf_pending_postpone(table, &incoming->entry, ktime_add_ms(ack->time, FINISHED_MS));
	/* The ACK has the message's own header, but for the direction. */
	hdr.mad.method ^= IB_MGMT_METHOD_RESP;
	whole.hdr = &hdr.mad;
	whole.response = !ack->response;
	whole.len = sizeof(hdr);
	receive_message(agent, &whole);
}

static void count_abort(struct tap_agent *agent, const struct ibmf_mad_event *event, bool sent)
{
	ibmf_event_fault(event, sent, IBMF_LOG_RMPP_ABORT, ibmf_mad_rmpp(event->hdr)->rmpp_status);
	tap_send_aborted(agent, event, event->response == sent);
}

void tap_wire_sent(struct tap_agent *agent, struct tap_departure *departure)
{
	struct ibmf_mad_event *event = &departure->event;
	u8 type = tap_rmpp_type(agent, event->hdr);
	struct ibmf_actor *user = NULL;
	pid_t pid;

	assign(event, agent);
	if (departure->in_senders_task && agent->kind != TAP_PROGRAM)
		user = tap_owner_of_packet(agent, event->hdr, &pid);
	if (user) {
		event->actor = user;
		event->pid = pid;
	}
	ibmf_account_inc(&agent->account, pkts_sent);
	if (!type || type == IB_MGMT_RMPP_TYPE_DATA)
		tap_send_posted(agent, departure, type);
	else if (type == IB_MGMT_RMPP_TYPE_ACK)
		send_ack(agent, event);
	else
		count_abort(agent, event, true);
	if (user)
		ibmf_actor_put(user);
}

/* The packet has completed in error, which ends its send. */
void tap_wire_failed(struct tap_agent *agent, struct ibmf_mad_event *event)
{
	assign(event, agent);
	ibmf_event_fault(event, true, IBMF_LOG_SEND_FAILED, 0);
	if (tap_rmpp_type(agent, event->hdr) <= IB_MGMT_RMPP_TYPE_DATA)
		tap_send_failed(agent, event);
}

static bool is_malformed(const struct ibmf_mad_event *event, u8 rmpp_type)
{
	const struct ib_smp *smp = (const void *)event->hdr;

	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE &&
	    smp->hop_cnt >= IB_SMP_MAX_PATH_HOPS)
		return true;
	return event->len < IB_MGMT_MAD_HDR || rmpp_type > IB_MGMT_RMPP_TYPE_ABORT;
}

/* With @source, the packet is whole, and is offered to the port's filters too. */
void tap_wire_received(struct tap_agent *agent, struct ibmf_mad_event *event,
		       const struct tap_source *source)
{
	u8 type = tap_rmpp_type(agent, event->hdr);

	ibmf_account_inc(&agent->account, pkts_received);
	if (is_malformed(event, type)) {
		ibmf_account_inc(&agent->account, malformed);
		return;
	}
	assign(event, agent);
	if (unlikely(source))
		tap_offer_received(agent, event, source);
	if (!type)
		receive_message(agent, event);
	else if (type == IB_MGMT_RMPP_TYPE_DATA)
		receive_segment(agent, event);
	else if (type == IB_MGMT_RMPP_TYPE_ACK)
		tap_send_acked(agent, event);
	else
		count_abort(agent, event, false);
}
