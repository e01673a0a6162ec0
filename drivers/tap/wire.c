// SPDX-License-Identifier: GPL-2.0-only
/*
 * From an observed agent's packets to its messages.
 *
 * A packet is a message, except where ib_mad does RMPP for the agent. The tap
 * does not reassemble: it notes which segment is the last, and takes the message
 * to be whole when ib_mad acknowledges that one.
 */
#include <rdma/ib_cache.h>

#include "tap.h"

/* ib_mad gives a transfer 40 s, and answers duplicates of a finished one for 10 s. */
#define INCOMING_MS	(40 * MSEC_PER_SEC)
#define FINISHED_MS	(10 * MSEC_PER_SEC)

struct incoming {
	struct ibmf_pending entry;
	u32 last;			/* 0 once the message has been counted */
};

static_assert(sizeof(struct incoming) <= sizeof(struct tap_send));

static void describe(struct ibmf_mad_event *event, struct tap_agent *agent,
		     const struct tap_packet *packet, bool sent)
{
	struct ibmf_account *account = &agent->account;

	ibmf_event_init(event, account, &packet->peer, packet->hdr, packet->len, sent,
			packet->time);
	if (unlikely(!account->mgmt_class) && agent->kind != TAP_DRIVER)
		WRITE_ONCE(account->mgmt_class, packet->hdr->mgmt_class);
	if (sent)
		event->timeout_ms = max(packet->buf->timeout_ms, 0);
	if (packet->actor) {
		event->actor = packet->actor;
		event->pid = packet->pid;
	}
}

/* The type of an RMPP packet that ib_mad handles for the agent, or 0. */
static u8 rmpp_type(const struct tap_agent *agent, const struct ib_mad_hdr *hdr)
{
	if (!agent->kernel_rmpp || !ibmf_mad_is_rmpp(hdr))
		return 0;
	return ibmf_mad_rmpp(hdr)->rmpp_type ?: U8_MAX;
}

static u8 own_gid_index(const struct tap_port *port, const struct tap_packet *packet)
{
	const struct ib_gid_attr *entry;
	u8 index;

	entry = rdma_find_gid_by_port(port->device, &packet->own_gid, packet->gid_type, port->num,
				      NULL);
	if (IS_ERR(entry))
		return 0;
	index = entry->index;
	rdma_put_gid_attr(entry);
	return index;
}

static void offer_to_filters(struct tap_agent *agent, const struct tap_packet *packet, bool sent)
{
	struct ibmf_outgoing parts = { .hdr = packet->hdr, .hdr_len = packet->len };
	struct ibmf_packet about = {
		.peer = packet->peer,
		.qpn = !ibmf_class_is_smp(packet->hdr->mgmt_class),
		.sent = sent,
	};
	struct ib_mad_send_buf *buf = packet->buf;

	if (!sent && packet->peer.flags & IBMF_ADDR_GRH)
		about.peer.sgid_index = own_gid_index(agent->port, packet);
	parts.len = packet->len;
	/* Only the headers are beside an RMPP buffer, and a control packet has no data. */
	if (sent && buf->seg_count) {
		u32 seg = be32_to_cpu(ibmf_mad_rmpp(packet->hdr)->seg_num);

		parts.len = buf->hdr_len + buf->seg_size;
		if (rmpp_type(agent, packet->hdr) == IB_MGMT_RMPP_TYPE_DATA && seg &&
		    seg <= buf->seg_count) {
			parts.data = ib_get_rmpp_segment(buf, seg);
			parts.data_len = buf->seg_size;
		}
	}
	ibmf_filters_offer(&agent->account, &about, &parts);
}

static void receive_message(struct tap_agent *agent, const struct ibmf_mad_event *event)
{
	const struct ib_mad_hdr *hdr = event->hdr;

	if (!ib_response_mad(hdr)) {
		ibmf_event_arrived(event);
	} else if (!tap_send_answered(agent, event) &&
		   (agent->kind == TAP_DRIVER || !ibmf_mad_is_rmpp(hdr))) {
		/* A program that does its own RMPP is given the packets that match no request. */
		ibmf_account_inc(&agent->account, unmatched);
		return;
	}
	ibmf_event_delivered(&agent->account, hdr);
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

static void receive_segment(struct tap_agent *agent, const struct ibmf_mad_event *event)
{
	const struct ib_rmpp_hdr *rmpp = ibmf_mad_rmpp(event->hdr);
	struct ibmf_pending_table *table = &agent->port->pending;
	struct incoming *incoming;
	struct ibmf_key key;

	/* Some kernels acknowledge a reply that nothing awaits and some do not, but all drop it. */
	if (ib_response_mad(event->hdr) && !tap_send_awaiting(agent, event)) {
		ibmf_account_inc(&agent->account, unmatched);
		return;
	}
	if (!(rmpp->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_LAST))
		return;
	make_incoming_key(&key, event, ib_response_mad(event->hdr));
	if (ibmf_pending_find(table, &key))
		return;
	incoming = ibmf_pending_add(table, &agent->pending, &key, event->time,
				    ktime_add_ms(event->time, INCOMING_MS));
	if (incoming)
		incoming->last = be32_to_cpu(rmpp->seg_num);
	else
		tap_count_lost(agent->port);
}

static void send_ack(struct tap_agent *agent, const struct ibmf_mad_event *ack)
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

	make_incoming_key(&key, ack, !ib_response_mad(ack->hdr));
	incoming = ibmf_pending_find(table, &key);
	if (!incoming || !seg || seg != incoming->last)
		return;
	incoming->last = 0;
	ibmf_pending_postpone(table, &incoming->entry, ktime_add_ms(ack->time, FINISHED_MS));
	/* The ACK has the message's own header, but for the direction. */
	hdr.mad.method ^= IB_MGMT_METHOD_RESP;
	whole.hdr = &hdr.mad;
	whole.len = sizeof(hdr);
	receive_message(agent, &whole);
}

static void count_abort(struct tap_agent *agent, const struct ibmf_mad_event *event, bool sent)
{
	ibmf_event_fault(event, sent, IBMF_LOG_RMPP_ABORT, ibmf_mad_rmpp(event->hdr)->rmpp_status);
	tap_send_aborted(agent, event, !!ib_response_mad(event->hdr) == sent);
}

void tap_wire_sent(struct tap_agent *agent, const struct tap_packet *packet)
{
	u8 type = rmpp_type(agent, packet->hdr);
	struct ibmf_mad_event event;

	describe(&event, agent, packet, true);
	ibmf_account_inc(&agent->account, pkts_sent);
	if (ibmf_account_has_filters(&agent->account))
		offer_to_filters(agent, packet, true);
	if (!type || type == IB_MGMT_RMPP_TYPE_DATA)
		tap_send_posted(agent, packet, &event);
	else if (type == IB_MGMT_RMPP_TYPE_ACK)
		send_ack(agent, &event);
	else
		count_abort(agent, &event, true);
}

/* The packet has completed in error, which ends its send. */
void tap_wire_failed(struct tap_agent *agent, const struct tap_packet *packet)
{
	struct ibmf_mad_event event;

	describe(&event, agent, packet, true);
	ibmf_event_fault(&event, true, IBMF_LOG_SEND_FAILED, 0);
	if (rmpp_type(agent, packet->hdr) <= IB_MGMT_RMPP_TYPE_DATA)
		tap_send_failed(agent, &event);
}

static bool is_malformed(const struct tap_agent *agent, const struct tap_packet *packet)
{
	const struct ib_mad_hdr *hdr = packet->hdr;

	if (hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE &&
	    ((const struct ib_smp *)hdr)->hop_cnt >= IB_SMP_MAX_PATH_HOPS)
		return true;
	return packet->len < IB_MGMT_MAD_HDR || rmpp_type(agent, hdr) > IB_MGMT_RMPP_TYPE_ABORT;
}

void tap_wire_received(struct tap_agent *agent, const struct tap_packet *packet)
{
	u8 type = rmpp_type(agent, packet->hdr);
	struct ibmf_mad_event event;

	ibmf_account_inc(&agent->account, pkts_received);
	if (is_malformed(agent, packet)) {
		ibmf_account_inc(&agent->account, malformed);
		return;
	}
	describe(&event, agent, packet, false);
	if (ibmf_account_has_filters(&agent->account))
		offer_to_filters(agent, packet, false);
	if (!type)
		receive_message(agent, &event);
	else if (type == IB_MGMT_RMPP_TYPE_DATA)
		receive_segment(agent, &event);
	else if (type == IB_MGMT_RMPP_TYPE_ACK)
		tap_send_acked(agent, &event);
	else
		count_abort(agent, &event, false);
}
