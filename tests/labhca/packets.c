// SPDX-License-Identifier: GPL-2.0-only
/* The data path: from a posted send to a frame, and from a frame to a posted receive. */
#include "queues.h"

enum { PKEY_FULL = 0x8000, PKEY_BASE = 0x7fff };

static void *sge_address(const struct ib_sge *sge)
{
	return (void *)(uintptr_t)sge->addr;
}

static int post_buffer(struct lab_qp *qp, const struct ib_recv_wr *wr)
{
	if (qp->state == IB_QPS_RESET || wr->num_sge > 1)
		return -EINVAL;
	if (qp->tail - qp->head == qp->cap.max_recv_wr)
		return -ENOMEM;
	qp->ring[qp->tail++ & qp->mask] = (struct lab_buffer){
		.wr_id = wr->wr_id,
		.addr = wr->num_sge ? sge_address(wr->sg_list) : NULL,
		.len = wr->num_sge ? wr->sg_list->length : 0,
	};
	return 0;
}

static int lab_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad)
{
	int err = lab_enter(ibqp->device, LAB_POST_RECV);
	struct lab_qp *qp = to_qp(ibqp);
	unsigned long flags;

	spin_lock_irqsave(&lab_lock, flags);
	while (wr && !err) {
		err = post_buffer(qp, wr);
		if (!err)
			wr = wr->next;
	}
	if (qp->state == IB_QPS_ERR)
		lab_flush_receives(qp);
	spin_unlock_irqrestore(&lab_lock, flags);
	if (err)
		*bad = wr;
	return err;
}

static bool owns_gid(const struct lab_port *port, const union ib_gid *gid)
{
	for (int i = 0; i < LAB_GIDS; i++)
		if (!memcmp(gid, &port->now.gids[i], sizeof(*gid)))
			return gid->global.interface_id;
	return gid->global.interface_id == cpu_to_be64(IB_SA_WELL_KNOWN_GUID);
}

/* The index of the P_Key under which the QP accepts the packet, or -1. */
static int admit(struct lab_port *port, struct lab_qp *qp, const struct lab_frame *frame)
{
	const struct lab_header *header = &frame->header;

	if (!port->carrier || !qp || qp->port != port || qp->state < IB_QPS_RTR ||
	    !header->dqp != !header->sqp || (header->dqp <= 1 && header->len > port->mad_size) ||
	    (frame->grh && !owns_gid(port, &frame->grh->dgid)))
		return -1;
	if (!header->dqp)
		return 0;
	if (header->qkey != qp->qkey)
		return -1;
	for (int i = 0; i < LAB_PKEYS; i++) {
		u16 pkey = be16_to_cpu(port->now.pkeys[i]);

		if (pkey & PKEY_BASE && !((pkey ^ header->pkey) & PKEY_BASE) &&
		    (pkey | header->pkey) & PKEY_FULL && (header->dqp == 1 || i == qp->pkey_index))
			return i;
	}
	return -1;
}

void lab_gather(void *to, const struct lab_frame *frame)
{
	for (const struct ib_sge *sge = frame->sges; sge < frame->sges + frame->num_sge; sge++) {
		memcpy(to, sge_address(sge), sge->length);
		to += sge->length;
	}
}

static struct lab_qp *find_qp(struct lab_port *port, u32 qpn)
{
	if (qpn < ARRAY_SIZE(port->special))
		return port->special[qpn];
	return qpn < LAB_QPS ? port->hca->ud_qps[qpn] : NULL;
}

void lab_receive(struct lab_port *port, const struct lab_frame *frame)
{
	const struct lab_header *header = &frame->header;
	struct lab_qp *qp = find_qp(port, header->dqp);
	int pkey_index = admit(port, qp, frame);
	struct lab_buffer *buffer;
	struct lab_cqe cqe;

	if (pkey_index < 0) {
		port->counts.refused++;
		return;
	}
	if (qp->head == qp->tail) {
		port->counts.no_buffer++;
		return;
	}
	port->counts.received++;
	buffer = &qp->ring[qp->head++ & qp->mask];
	cqe = (struct lab_cqe){
		.wr_id = buffer->wr_id,
		.qp = qp,
		.src_qp = header->sqp,
		.byte_len = sizeof(struct ib_grh) + header->len,
		.slid = header->slid,
		.pkey_index = pkey_index,
		.path_bits = header->dlid & lab_path_mask(port),
		.sl = header->sl,
		.grh = !!frame->grh,
	};
	if (cqe.byte_len <= buffer->len) {
		if (frame->grh)
			memcpy(buffer->addr, frame->grh, sizeof(struct ib_grh));
		lab_gather(buffer->addr + sizeof(struct ib_grh), frame);
	} else {
		cqe.status = IB_WC_LOC_LEN_ERR;
	}
	lab_cq_push(qp->ibqp.recv_cq, &cqe);
	if (cqe.status != IB_WC_SUCCESS)
		lab_break_qp(qp);
}

/* For a packet that no port sent. */
void lab_receive_buffer(struct lab_port *port, const struct lab_header *header,
			const struct ib_grh *grh, const void *mad)
{
	struct ib_sge sge = { .addr = (uintptr_t)mad, .length = header->len };
	struct lab_frame frame = { .header = *header, .grh = grh, .sges = &sge, .num_sge = 1 };

	spin_lock_irq(&lab_lock);
	lab_receive(port, &frame);
	spin_unlock_irq(&lab_lock);
}

static int build(struct lab_qp *qp, const struct ib_ud_wr *wr, struct lab_frame *frame)
{
	u16 pkey_index = qp->ibqp.qp_num == 1 ? wr->pkey_index : qp->pkey_index;
	struct lab_port *port = qp->port;
	struct lab_ah *ah;
	u16 dlid, slid;
	u64 len = 0;

	if (qp->state != IB_QPS_RTS || wr->wr.opcode != IB_WR_SEND || !wr->ah ||
	    wr->wr.num_sge > qp->cap.max_send_sge || pkey_index >= LAB_PKEYS)
		return -EINVAL;
	for (int i = 0; i < wr->wr.num_sge; i++)
		len += wr->wr.sg_list[i].length;
	if (len > port->mad_size)
		return -EINVAL;

	ah = to_ah(wr->ah);
	dlid = rdma_ah_get_dlid(&ah->attr);
	slid = be16_to_cpu(port->now.info.lid) |
	       (rdma_ah_get_path_bits(&ah->attr) & lab_path_mask(port));
	frame->header = (struct lab_header){
		.dlid = dlid,
		.slid = dlid == LAB_PERMISSIVE ? LAB_PERMISSIVE : slid,
		.pkey = be16_to_cpu(port->now.pkeys[pkey_index]),
		.len = len,
		.dqp = wr->remote_qpn,
		.sqp = qp->ibqp.qp_num,
		.qkey = wr->remote_qkey & BIT(31) ? qp->qkey : wr->remote_qkey,
		.sl = rdma_ah_get_sl(&ah->attr),
	};
	frame->grh = rdma_ah_get_ah_flags(&ah->attr) & IB_AH_GRH ? &ah->grh : NULL;
	frame->sges = wr->wr.sg_list;
	frame->num_sge = wr->wr.num_sge;
	return 0;
}

static void complete_send(struct lab_qp *qp, const struct ib_send_wr *wr, enum ib_wc_status status,
			  bool hold)
{
	struct lab_cqe cqe = { .wr_id = wr->wr_id, .qp = qp, .status = status };

	qp->sends++;
	qp->unsignaled++;
	if (!status && !qp->signal_all && !(wr->send_flags & IB_SEND_SIGNALED))
		return;
	cqe.retires = qp->unsignaled;
	qp->unsignaled = 0;
	/* A QP's sends complete in order, so none may pass a held one. */
	if (hold || qp->nr_held) {
		qp->held[qp->nr_held++] = cqe;
		qp->port->counts.held_sends++;
	} else {
		lab_cq_push(qp->ibqp.send_cq, &cqe);
	}
}

static bool is_watched(const struct lab_port *port, const struct lab_frame *frame)
{
	const struct ib_mad_hdr *hdr;

	if (!port->only_class)
		return true;
	if (!frame->num_sge || frame->sges->length < sizeof(*hdr))
		return false;
	hdr = sge_address(frame->sges);
	return hdr->mgmt_class == port->only_class;
}

static void record(struct lab_port *port, const struct lab_frame *frame)
{
	port->counts.sent++;
	port->last = frame->header;
	port->last_had_grh = frame->grh;
	if (frame->grh)
		port->last_grh = *frame->grh;
}

static int post_one(struct lab_qp *qp, const struct ib_send_wr *wr)
{
	struct lab_port *port = qp->port;
	struct lab_frame frame;
	bool watched, faulty;
	int err;

	if (qp->sends == qp->cap.max_send_wr)
		return -ENOMEM;
	if (qp->state == IB_QPS_SQE || qp->state == IB_QPS_ERR) {
		complete_send(qp, wr, IB_WC_WR_FLUSH_ERR, false);
		return 0;
	}
	err = build(qp, ud_wr(wr), &frame);
	if (err)
		return err;

	watched = is_watched(port, &frame);
	faulty = watched && port->faulty;
	if (faulty && lab_fires(&port->faults.send_error)) {
		port->counts.send_errors++;
		qp->state = IB_QPS_SQE;
		complete_send(qp, wr, IB_WC_LOC_QP_OP_ERR, port->faults.hold_sends);
		return 0;
	}
	/* The buffers stay ours: nobody can poll this completion until lab_lock is dropped. */
	complete_send(qp, wr, IB_WC_SUCCESS, faulty && port->faults.hold_sends);
	if (watched)
		record(port, &frame);
	if (faulty)
		lab_route_badly(port, &frame);
	else
		lab_route(port, &frame);
	return 0;
}

static int lab_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			 const struct ib_send_wr **bad)
{
	int err = lab_enter(ibqp->device, LAB_POST_SEND);
	unsigned long flags;

	/* Like rdmavt, it names no request when it refuses them all. */
	if (err)
		return err;
	spin_lock_irqsave(&lab_lock, flags);
	while (wr && !err) {
		err = post_one(to_qp(ibqp), wr);
		if (!err)
			wr = wr->next;
	}
	spin_unlock_irqrestore(&lab_lock, flags);
	if (err)
		*bad = wr;
	return err;
}

const struct ib_device_ops lab_packet_ops = {
	.post_recv = lab_post_recv,
	.post_send = lab_post_send,
};
