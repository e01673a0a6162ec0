// SPDX-License-Identifier: GPL-2.0-only
/*
 * The probes. Each turns its tracepoint's arguments into a packet and an agent.
 *
 * A packet that is sent fires "posted", or "dequeued" if the send queue was
 * full. One that arrives fires "received", and then "taken" in the same task if
 * an agent gets it. A directed route of no hops fires neither: "routed" shows it
 * leaving, and "read" shows a program collecting it.
 */
#include <rdma/ib_user_mad.h>

#include "ibmf_mad_port.h"
#include "tap.h"

/* A probe's hold on an agent's record: the RCU read lock and its port's lock. */
struct visit {
	struct tap_port *port;
	struct tap_agent *agent;	/* NULL if there is no record to count in */
	unsigned long flags;
};

/* Needs the RCU read lock. Returns false, with nothing held, if the port is not being watched. */
static __always_inline bool enter_port(struct visit *visit, struct tap_port *port)
{
	if (!port)
		return false;
	visit->port = port;
	spin_lock_irqsave(&port->lock, visit->flags);
	if (unlikely(port->gone)) {
		spin_unlock_irqrestore(&port->lock, visit->flags);
		return false;
	}
	/* Sparse cannot follow a lock that is held on only one return. */
	__release(&port->lock);
	return true;
}

static __always_inline void leave(struct visit *visit)
{
	__acquire(&visit->port->lock);
	spin_unlock_irqrestore(&visit->port->lock, visit->flags);
}

static __always_inline bool enter(struct visit *visit, const struct ib_mad_agent *mad_agent,
				  bool in_its_task)
{
	struct tap_agent *agent = tap_agent_find(mad_agent->hi_tid);

	if (!enter_port(visit, agent ? agent->port :
				       tap_port_find(mad_agent->device, mad_agent->port_num)))
		return false;
	if (unlikely(!agent || agent->state == TAP_GONE))
		agent = tap_agent_meet(visit->port, mad_agent, in_its_task);
	if (unlikely(!agent))
		tap_count_lost(visit->port);
	visit->agent = agent;
	return true;
}

void tap_probe_created(void *data, struct ib_mad_agent_private *private)
{
	struct ib_mad_agent *mad_agent = tap_layout_agent(private);
	struct visit visit;

	if (tap_layout_note_agent(private) || !mad_agent)
		return;
	tap_agent_registered(mad_agent->hi_tid);
	if (ibmf_agent_is_ours(mad_agent))
		return;
	rcu_read_lock_sched();
	if (enter(&visit, mad_agent, true))
		leave(&visit);
	rcu_read_unlock_sched();
}

void tap_probe_unregistering(void *data, struct ib_mad_agent_private *private)
{
	struct ib_mad_agent *mad_agent = tap_layout_agent(private);

	if (!mad_agent)
		return;
	rcu_read_lock_sched();
	tap_agent_unregistered(mad_agent->hi_tid);
	rcu_read_unlock_sched();
}

/*
 * For a zeroed @event and @route. Returns false if the destination is unknown, as it is without
 * @ah, or with a driver that has no query_ah.
 */
static __always_inline bool read_send(struct ibmf_mad_event *event, struct rdma_ah_attr *route,
				      const struct ib_mad_send_buf *buf, struct ib_ah *ah)
{
	const struct ib_mad_hdr *hdr = buf->mad;
	bool known = ah && !rdma_query_ah(ah, route);

	event->hdr = hdr;
	event->len = buf->seg_count ? buf->hdr_len : IB_MGMT_MAD_SIZE;
	/* The buffer is never shorter than that, whatever version its header claims. */
	if (hdr->base_version == OPA_MGMT_BASE_VERSION && !buf->seg_count)
		event->len = buf->hdr_len + buf->data_len;
	event->timeout_ms = max(buf->timeout_ms, 0);
	event->time = ktime_get();
	event->response = ib_response_mad(hdr);
	ibmf_peer_fill(&event->peer, ah && ah->type == RDMA_AH_ATTR_TYPE_ROCE,
		       known ? rdma_ah_get_dlid(route) : 0,
		       known && ah->sgid_attr ? &route->grh.dgid : NULL, hdr, true);
	return known;
}

static void count_send(struct ib_mad_send_buf *buf, bool in_senders_task, bool local)
{
	struct tap_departure departure = {};
	struct rdma_ah_attr route = {};
	struct visit visit;
	bool known;

	if (!buf || ibmf_agent_is_ours(buf->mad_agent))
		return;
	departure.buf = buf;
	departure.local = local;
	/* ib_mad has yet to turn a local send's number of tries into a count. */
	departure.repeat = !local && buf->retries;
	departure.in_senders_task = in_senders_task && !departure.repeat;
	known = read_send(&departure.event, &route, buf, buf->ah);

	rcu_read_lock_sched();
	if (!enter(&visit, buf->mad_agent, departure.in_senders_task))
		goto unlock;
	if (visit.agent) {
		if (visit.agent->kind == TAP_DRIVER && visit.port->arrival.receiver == current)
			tap_port_settle_arrival(visit.port);
		if (ibmf_port_has_filters(visit.port->ibmf))
			tap_offer_sent(visit.agent, &departure, known ? &route : NULL);
		tap_wire_sent(visit.agent, &departure);
	}
	leave(&visit);
unlock:
	rcu_read_unlock_sched();
}

void tap_probe_posted(void *data, struct ib_mad_send_wr_private *wr, struct ib_mad_qp_info *qp)
{
	count_send(tap_layout_send_buf(wr), true, false);
}

void tap_probe_dequeued(void *data, struct ib_mad_send_wr_private *wr, struct ib_mad_qp_info *qp)
{
	count_send(tap_layout_send_buf(wr), false, false);
}

/* It fires for every directed route that leaves. The others are counted when posted. */
void tap_probe_routed(void *data, struct ib_smp *smp)
{
	if (!smp->hop_cnt && smp->hop_ptr <= 1 && smp->dr_slid == IB_LID_PERMISSIVE &&
	    smp->dr_dlid == IB_LID_PERMISSIVE)
		count_send(tap_layout_send_buf_of_smp((struct ib_mad_hdr *)smp), true, true);
}

static noinline void count_failure(struct ib_mad_send_buf *buf)
{
	struct ibmf_mad_event event = {};
	struct rdma_ah_attr route = {};
	struct visit visit;

	if (!buf || ibmf_agent_is_ours(buf->mad_agent))
		return;
	/*
	 * ib_mad's ACKs and mlx4's traps borrow an address handle, which may have gone by now. They
	 * have no timeout, and no context from which a send handler could free one.
	 */
	read_send(&event, &route, buf, buf->timeout_ms || buf->context[0] ? buf->ah : NULL);
	rcu_read_lock_sched();
	if (enter(&visit, buf->mad_agent, false)) {
		if (visit.agent)
			tap_wire_failed(visit.agent, &event);
		leave(&visit);
	}
	rcu_read_unlock_sched();
}

void tap_probe_completed(void *data, struct ib_mad_send_wr_private *wr, struct ib_wc *wc)
{
	if (unlikely(wc->status != IB_WC_SUCCESS))
		count_failure(tap_layout_send_buf(wr));
}

static void read_source(struct tap_source *source, bool roce, const struct ib_wc *wc,
			const struct ib_mad_hdr *hdr)
{
	/* The network header lies just before the MAD, in the same receive buffer. */
	const union rdma_network_hdr *grh = (const union rdma_network_hdr *)hdr - 1;
	enum rdma_network_type type;

	source->addr = (struct ibmf_addr){
		.flags = IBMF_ADDR_PKEY_INDEX,
		.lid = roce ? 0 : wc->slid,
		.qpn = wc->src_qp,
		.pkey_index = wc->pkey_index,
		.sl = wc->sl,
		.path_bits = roce ? 0 : wc->dlid_path_bits,
	};
	if (!roce && !(wc->wc_flags & IB_WC_GRH))
		return;
	type = ibmf_network_type(roce, wc, grh);
	source->gid_type = ib_network_to_gid_type(type);
	if (!ib_get_gids_from_rdma_hdr(grh, type, &source->addr.gid, &source->own_gid))
		source->addr.flags |= IBMF_ADDR_GRH;
}

/* Counting reads no more than the common and RMPP headers, except for a route or a connection. */
static void copy_packet(struct tap_port *port, const struct ib_wc *wc, const struct ib_mad_hdr *hdr)
{
	struct tap_arrival *arrival = &port->arrival;
	struct ib_smp *smp = (void *)arrival->bytes;
	u32 len = IB_MGMT_MAD_SIZE;

	if (hdr->base_version == OPA_MGMT_BASE_VERSION)
		len = clamp_t(int, wc->byte_len - sizeof(struct ib_grh), 0, port->mad_size);
	if (!arrival->for_filters && hdr->mgmt_class != IB_MGMT_CLASS_CM &&
	    hdr->mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE) {
		memcpy(arrival->bytes, hdr, IB_MGMT_RMPP_HDR);
		arrival->event.len = min_t(u32, len, IB_MGMT_RMPP_HDR);
		return;
	}
	memcpy(arrival->bytes, hdr, max_t(u32, len, IB_MGMT_MAD_SIZE));
	arrival->event.len = len;
	/* ib_mad has yet to write the last step of a request's way back. */
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE && !arrival->event.response &&
	    smp->hop_cnt && smp->hop_cnt < IB_SMP_MAX_PATH_HOPS)
		ibmf_smp_return_path(arrival->event.hdr)[smp->hop_cnt] = port->num ?: wc->port_num;
}

/* It is copied, since only the next event shows that no agent took it, and it has gone by then. */
static void note_arrival(struct tap_port *port, const struct ib_wc *wc,
			 const struct ib_mad_hdr *hdr)
{
	struct tap_arrival *arrival = &port->arrival;
	struct ibmf_mad_event *event = &arrival->event;
	const struct ibmf_addr *addr = &arrival->source.addr;

	arrival->receiver = current;
	arrival->for_filters = ibmf_port_has_filters(port->ibmf);
	event->hdr = (void *)arrival->bytes;
	event->time = ktime_get();
	event->response = ib_response_mad(hdr);
	copy_packet(port, wc, hdr);
	if (port->roce || arrival->for_filters)
		read_source(&arrival->source, port->roce, wc, hdr);
	event->peer = (struct ibmf_peer){};
	ibmf_peer_fill(&event->peer, port->roce, wc->slid,
		       addr->flags & IBMF_ADDR_GRH ? &addr->gid : NULL, event->hdr, false);
}

void tap_probe_received(void *data, struct ib_mad_qp_info *qp, struct ib_wc *wc,
			struct ib_mad_hdr *hdr)
{
	struct visit visit;

	rcu_read_lock_sched();
	if (enter_port(&visit, tap_port_find(wc->qp->device, ibmf_mad_qp_port(qp, wc->qp)))) {
		if (unlikely(visit.port->arrival.receiver))
			tap_port_settle_arrival(visit.port);
		note_arrival(visit.port, wc, hdr);
		if (!delayed_work_pending(&visit.port->work))
			queue_delayed_work(tap_wq, &visit.port->work, TAP_TICK);
		leave(&visit);
	}
	rcu_read_unlock_sched();
}

static __always_inline bool enter_taker(struct visit *visit, const struct ib_mad_agent *mad_agent)
{
	if (!ibmf_agent_is_ours(mad_agent))
		return enter(visit, mad_agent, false);
	visit->agent = NULL;
	return enter_port(visit, tap_port_find(mad_agent->device, mad_agent->port_num));
}

void tap_probe_taken(void *data, struct ib_mad_agent_private *private)
{
	struct ib_mad_agent *mad_agent = tap_layout_agent(private);
	struct tap_arrival *arrival;
	struct visit visit;

	rcu_read_lock_sched();
	if (mad_agent && enter_taker(&visit, mad_agent)) {
		arrival = &visit.port->arrival;
		if (visit.agent && arrival->receiver == current)
			tap_arrival_give(arrival, visit.agent);
		else if (visit.agent)
			tap_count_lost(visit.port);
		arrival->receiver = NULL;
		leave(&visit);
	}
	rcu_read_unlock_sched();
}

static noinline void count_local_arrival(struct ib_umad_file *file, const struct ib_mad_hdr *hdr)
{
	static const struct tap_source here = { .addr.lid = U16_MAX };
	struct ibmf_mad_event event = {
		.hdr = hdr,
		.len = IB_MGMT_MAD_SIZE,
		.time = ktime_get(),
		.response = ib_response_mad(hdr),
		.peer.kind = IBMF_PEER_ROUTE,
	};
	struct tap_agent *agent;
	struct visit visit;

	rcu_read_lock_sched();
	agent = event.response ? tap_agent_find(be64_to_cpu(hdr->tid) >> 32) :
				 tap_agent_find_on_qp0(file);
	if (agent && agent->context == file && enter_port(&visit, agent->port)) {
		if (agent->state != TAP_GONE)
			tap_wire_received(agent, &event,
					  ibmf_port_has_filters(visit.port->ibmf) ? &here : NULL);
		leave(&visit);
	}
	rcu_read_unlock_sched();
}

void tap_probe_read(void *data, struct ib_umad_file *file, struct ib_user_mad_hdr *umad,
		    struct ib_mad_hdr *hdr)
{
	if (hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE &&
	    !((struct ib_smp *)hdr)->hop_cnt && umad->lid == IB_LID_PERMISSIVE &&
	    hdr->base_version == IB_MGMT_BASE_VERSION)
		count_local_arrival(file, hdr);
}
