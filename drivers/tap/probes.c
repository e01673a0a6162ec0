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
static bool enter_port(struct visit *visit, struct tap_port *port)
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

static void leave(struct visit *visit)
{
	__acquire(&visit->port->lock);
	spin_unlock_irqrestore(&visit->port->lock, visit->flags);
}

static bool enter(struct visit *visit, const struct ib_mad_agent *mad_agent, bool in_its_task)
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
	rcu_read_lock();
	if (enter(&visit, mad_agent, true))
		leave(&visit);
	rcu_read_unlock();
}

void tap_probe_unregistering(void *data, struct ib_mad_agent_private *private)
{
	struct ib_mad_agent *mad_agent = tap_layout_agent(private);

	if (!mad_agent)
		return;
	rcu_read_lock();
	tap_agent_unregistered(mad_agent->hi_tid);
	rcu_read_unlock();
}

/* A driver without query_ah leaves the peer unknown. */
static void read_destination(struct ibmf_addr *peer, const struct ib_mad_send_buf *buf)
{
	const struct ib_mad_hdr *hdr = buf->mad;
	struct rdma_ah_attr attr = {};

	peer->qpn = !ibmf_class_is_smp(hdr->mgmt_class);
	peer->flags = IBMF_ADDR_PKEY_INDEX;
	if (!buf->ah || rdma_query_ah(buf->ah, &attr))
		return;
	peer->lid = rdma_ah_get_dlid(&attr);
	peer->sl = rdma_ah_get_sl(&attr);
	peer->path_bits = rdma_ah_get_path_bits(&attr);
	if (!buf->ah->sgid_attr)
		return;
	peer->flags |= IBMF_ADDR_GRH;
	peer->gid = attr.grh.dgid;
	peer->sgid_index = buf->ah->sgid_attr->index;
}

static void read_send(struct tap_packet *packet, struct ib_mad_send_buf *buf, bool local)
{
	const struct ib_mad_hdr *hdr = buf->mad;

	*packet = (struct tap_packet){
		.hdr = hdr,
		.len = buf->seg_count ? buf->hdr_len : IB_MGMT_MAD_SIZE,
		.time = ktime_get(),
		.local = local,
		.buf = buf,
		/* ib_mad has yet to turn a local send's number of tries into a count. */
		.repeat = !local && buf->retries,
	};
	/* The buffer is never shorter than that, whatever version its header claims. */
	if (hdr->base_version == OPA_MGMT_BASE_VERSION && !buf->seg_count)
		packet->len = buf->hdr_len + buf->data_len;
}

static void count_send(struct ib_mad_send_buf *buf, bool in_senders_task, bool local)
{
	struct tap_packet packet;
	struct visit visit;

	if (!buf || ibmf_agent_is_ours(buf->mad_agent))
		return;
	read_send(&packet, buf, local);
	read_destination(&packet.peer, buf);
	in_senders_task &= !packet.repeat;
	rcu_read_lock();
	if (!enter(&visit, buf->mad_agent, in_senders_task))
		goto unlock;
	if (visit.agent) {
		if (visit.agent->kind == TAP_DRIVER && visit.port->arrival.receiver == current)
			tap_port_settle_arrival(visit.port);
		if (in_senders_task)
			tap_owner_of_packet(visit.agent, &packet);
		tap_wire_sent(visit.agent, &packet);
	}
	leave(&visit);
	if (packet.actor)
		ibmf_actor_put(packet.actor);
unlock:
	rcu_read_unlock();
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

static void count_failure(struct ib_mad_send_buf *buf)
{
	struct tap_packet packet;
	struct visit visit;

	if (!buf || ibmf_agent_is_ours(buf->mad_agent))
		return;
	read_send(&packet, buf, false);
	/*
	 * ib_mad's ACKs and mlx4's traps borrow an address handle, which may have gone by now. They
	 * have no timeout, and no context from which a send handler could free one.
	 */
	if (buf->timeout_ms || buf->context[0])
		read_destination(&packet.peer, buf);
	rcu_read_lock();
	if (enter(&visit, buf->mad_agent, false)) {
		if (visit.agent)
			tap_wire_failed(visit.agent, &packet);
		leave(&visit);
	}
	rcu_read_unlock();
}

void tap_probe_completed(void *data, struct ib_mad_send_wr_private *wr, struct ib_wc *wc)
{
	if (unlikely(wc->status != IB_WC_SUCCESS))
		count_failure(tap_layout_send_buf(wr));
}

static void read_grh(struct tap_port *port, struct tap_packet *packet, const struct ib_wc *wc,
		     const union rdma_network_hdr *grh)
{
	enum rdma_network_type type = ibmf_network_type(port->roce, wc, grh);

	packet->gid_type = ib_network_to_gid_type(type);
	if (!ib_get_gids_from_rdma_hdr(grh, type, &packet->peer.gid, &packet->own_gid))
		packet->peer.flags |= IBMF_ADDR_GRH;
}

/* It is copied, since only the next event shows that no agent took it, and it has gone by then. */
static void note_arrival(struct tap_port *port, const struct ib_wc *wc,
			 const struct ib_mad_hdr *hdr)
{
	struct tap_arrival *arrival = &port->arrival;
	struct tap_packet *packet = &arrival->packet;
	struct ib_smp *smp = (void *)arrival->bytes;

	arrival->receiver = current;
	packet->hdr = (void *)arrival->bytes;
	packet->len = IB_MGMT_MAD_SIZE;
	packet->time = ktime_get();
	packet->peer = (struct ibmf_addr){
		.flags = IBMF_ADDR_PKEY_INDEX,
		.lid = port->roce ? 0 : wc->slid,
		.qpn = wc->src_qp,
		.pkey_index = wc->pkey_index,
		.sl = wc->sl,
		.path_bits = port->roce ? 0 : wc->dlid_path_bits,
	};
	memcpy(arrival->bytes, hdr, IB_MGMT_MAD_SIZE);
	if (hdr->base_version == OPA_MGMT_BASE_VERSION) {
		packet->len = clamp_t(int, wc->byte_len - sizeof(struct ib_grh), 0, port->mad_size);
		memcpy(arrival->bytes, hdr, packet->len);
	}
	/* The network header lies just before the MAD, in the same receive buffer. */
	if (port->roce || wc->wc_flags & IB_WC_GRH)
		read_grh(port, packet, wc, (const union rdma_network_hdr *)hdr - 1);
	/* ib_mad has yet to write the last step of a request's way back. */
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE && !ib_response_mad(hdr) &&
	    smp->hop_cnt && smp->hop_cnt < IB_SMP_MAX_PATH_HOPS)
		ibmf_smp_return_path(packet->hdr)[smp->hop_cnt] = port->num ?: wc->port_num;
}

void tap_probe_received(void *data, struct ib_mad_qp_info *qp, struct ib_wc *wc,
			struct ib_mad_hdr *hdr)
{
	struct visit visit;

	rcu_read_lock();
	if (enter_port(&visit, tap_port_find(wc->qp->device, ibmf_mad_qp_port(qp, wc->qp)))) {
		tap_port_settle_arrival(visit.port);
		note_arrival(visit.port, wc, hdr);
		if (!delayed_work_pending(&visit.port->work))
			queue_delayed_work(tap_wq, &visit.port->work, TAP_TICK);
		leave(&visit);
	}
	rcu_read_unlock();
}

static bool enter_taker(struct visit *visit, const struct ib_mad_agent *mad_agent)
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

	rcu_read_lock();
	if (mad_agent && enter_taker(&visit, mad_agent)) {
		arrival = &visit.port->arrival;
		if (visit.agent && arrival->receiver == current)
			tap_wire_received(visit.agent, &arrival->packet);
		else if (visit.agent)
			tap_count_lost(visit.port);
		arrival->receiver = NULL;
		leave(&visit);
	}
	rcu_read_unlock();
}

void tap_probe_read(void *data, struct ib_umad_file *file, struct ib_user_mad_hdr *umad,
		    struct ib_mad_hdr *hdr)
{
	struct tap_packet packet;
	struct tap_agent *agent;
	struct visit visit;

	if (hdr->mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE ||
	    ((struct ib_smp *)hdr)->hop_cnt || umad->lid != IB_LID_PERMISSIVE ||
	    hdr->base_version != IB_MGMT_BASE_VERSION)
		return;
	packet = (struct tap_packet){
		.hdr = hdr,
		.len = IB_MGMT_MAD_SIZE,
		.peer.lid = be16_to_cpu(IB_LID_PERMISSIVE),
		.time = ktime_get(),
		.local = true,
	};
	rcu_read_lock();
	agent = ib_response_mad(hdr) ? tap_agent_find(be64_to_cpu(hdr->tid) >> 32) :
				       tap_agent_find_on_qp0(file);
	if (agent && agent->context == file && enter_port(&visit, agent->port)) {
		if (agent->state != TAP_GONE)
			tap_wire_received(agent, &packet);
		leave(&visit);
	}
	rcu_read_unlock();
}
