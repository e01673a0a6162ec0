// SPDX-License-Identifier: GPL-2.0-only
/* Address handles, completion queues and datagram QPs, with hardware's depths and states. */
#include "ibmf_provider.h"
#include "queues.h"

static int lab_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	const struct ib_global_route *route = rdma_ah_read_grh(init->ah_attr);
	int err = lab_enter(ibah->device, LAB_CREATE_AH);
	struct lab_ah *ah = to_ah(ibah);

	if (err)
		return err;
	ah->attr = *init->ah_attr;
	ah->attr.grh.sgid_attr = NULL;	/* the reference is the core's */
	if (rdma_ah_get_ah_flags(&ah->attr) & IB_AH_GRH)
		ah->grh = (struct ib_grh){
			.version_tclass_flow = cpu_to_be32(LAB_GRH_VERSION |
							   route->traffic_class << 20 |
							   (route->flow_label & 0xfffff)),
			.next_hdr = LAB_GRH_NEXT_HEADER,
			.hop_limit = route->hop_limit,
			.sgid = route->sgid_attr->gid,
			.dgid = route->dgid,
		};
	atomic_inc(&to_hca(ibah->device)->ahs);
	return 0;
}

static int lab_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	int err = lab_enter(ibah->device, LAB_QUERY_AH);

	if (!err)
		*attr = to_ah(ibah)->attr;
	return err;
}

static int lab_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	atomic_dec(&to_hca(ibah->device)->ahs);
	return 0;
}

static void cq_interrupt(struct irq_work *work)
{
	struct ib_cq *cq = &container_of(work, struct lab_cq, interrupt)->ibcq;

	cq->comp_handler(cq, cq->cq_context);
}

static int lab_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			 IBMF_CREATE_CQ_TAIL)
{
	int err = lab_enter(ibcq->device, LAB_CREATE_CQ);
	struct lab_hca *hca = to_hca(ibcq->device);
	struct lab_cq *cq = to_cq(ibcq);

	if (err)
		return err;
	if (!attr->cqe || attr->cqe > ibcq->device->attrs.max_cqe ||
	    attr->comp_vector >= hca->options.vectors)
		return -EINVAL;
	ibcq->cqe = attr->cqe;
	init_irq_work(&cq->interrupt, cq_interrupt);
	cq->vector = attr->comp_vector;
	cq->mask = roundup_pow_of_two(attr->cqe) - 1;
	cq->ring = kvmalloc_array(cq->mask + 1, sizeof(*cq->ring), GFP_KERNEL);
	if (!cq->ring)
		return -ENOMEM;
	atomic_inc(&hca->cqs);
	atomic_inc(&hca->cqs_on_vector[cq->vector]);
	return 0;
}

static int lab_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct lab_hca *hca = to_hca(ibcq->device);
	struct lab_cq *cq = to_cq(ibcq);

	irq_work_sync(&cq->interrupt);
	kvfree(cq->ring);
	atomic_dec(&hca->cqs);
	atomic_dec(&hca->cqs_on_vector[cq->vector]);
	return 0;
}

void lab_cq_push(struct ib_cq *ibcq, const struct lab_cqe *cqe)
{
	struct lab_cq *cq = to_cq(ibcq);

	lockdep_assert_held(&lab_lock);
	if (WARN_ONCE(cq->tail - cq->head == ibcq->cqe, "labhca: CQ overrun\n"))
		return;
	cq->ring[cq->tail++ & cq->mask] = *cqe;
	if (!cq->armed)
		return;
	cq->armed = false;
	/* The handlers of ib_alloc_cq() only schedule. Any other needs a real interrupt. */
	if (ibcq->wc)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
	else if (ibcq->comp_handler)
		irq_work_queue(&cq->interrupt);
}

static void cq_forget(struct ib_cq *ibcq, struct lab_qp *qp)
{
	struct lab_cq *cq = to_cq(ibcq);
	u32 kept = cq->head;

	for (u32 i = cq->head; i != cq->tail; i++)
		if (cq->ring[i & cq->mask].qp != qp)
			cq->ring[kept++ & cq->mask] = cq->ring[i & cq->mask];
	cq->tail = kept;
}

static int lab_poll_cq(struct ib_cq *ibcq, int max, struct ib_wc *wc)
{
	struct lab_cq *cq = to_cq(ibcq);
	unsigned long flags;
	int n;

	spin_lock_irqsave(&lab_lock, flags);
	for (n = 0; n < max && cq->head != cq->tail; n++) {
		const struct lab_cqe *cqe = &cq->ring[cq->head++ & cq->mask];
		struct lab_qp *qp = cqe->qp;

		qp->sends -= cqe->retires;
		wc[n] = (struct ib_wc){
			.wr_id = cqe->wr_id,
			.status = cqe->status,
			.opcode = cqe->retires ? IB_WC_SEND : IB_WC_RECV,
			.byte_len = cqe->byte_len,
			.qp = &qp->ibqp,
			.src_qp = cqe->src_qp,
			.slid = cqe->slid,
			.wc_flags = cqe->grh ? IB_WC_GRH : 0,
			.pkey_index = cqe->pkey_index,
			.sl = cqe->sl,
			.dlid_path_bits = cqe->path_bits,
			.port_num = qp->port ? qp->port->num : 0,
		};
	}
	spin_unlock_irqrestore(&lab_lock, flags);
	return n;
}

static int lab_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags how)
{
	struct lab_cq *cq = to_cq(ibcq);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&lab_lock, flags);
	cq->armed = true;
	missed = how & IB_CQ_REPORT_MISSED_EVENTS && cq->head != cq->tail;
	spin_unlock_irqrestore(&lab_lock, flags);
	return missed;
}

/* UD numbers go round, so that a late packet for an old QP does not reach its successor. */
static struct lab_qp **qp_number(struct lab_qp *qp, const struct ib_qp_init_attr *init)
{
	struct lab_hca *hca = to_hca(qp->ibqp.device);

	if (init->qp_type != IB_QPT_UD) {
		qp->ibqp.qp_num = init->qp_type == IB_QPT_GSI;
		qp->port = to_port(qp->ibqp.device, init->port_num);
		return &qp->port->special[qp->ibqp.qp_num];
	}
	for (int tries = 0; tries < LAB_QPS; tries++) {
		hca->last_qpn = max((hca->last_qpn + 1) % LAB_QPS, 2U);
		if (!hca->ud_qps[hca->last_qpn])
			break;
	}
	qp->ibqp.qp_num = hca->last_qpn;
	return &hca->ud_qps[hca->last_qpn];
}

static int qp_publish(struct lab_qp *qp, const struct ib_qp_init_attr *init)
{
	bool taken;

	spin_lock_irq(&lab_lock);
	qp->slot = qp_number(qp, init);
	taken = *qp->slot;
	if (!taken)
		*qp->slot = qp;
	spin_unlock_irq(&lab_lock);
	return taken ? -EBUSY : 0;
}

static int lab_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	bool special = init->qp_type == IB_QPT_SMI || init->qp_type == IB_QPT_GSI;
	int err = lab_enter(ibqp->device, LAB_CREATE_QP);
	struct lab_qp *qp = to_qp(ibqp);

	if (err)
		return err;
	if ((!special && init->qp_type != IB_QPT_UD) || init->srq || init->create_flags)
		return -EOPNOTSUPP;
	if (init->cap.max_send_wr > LAB_DEPTH || init->cap.max_recv_wr > LAB_DEPTH ||
	    init->cap.max_send_sge > LAB_SGES || init->cap.max_recv_sge > 1 ||
	    (special && !rdma_is_port_valid(ibqp->device, init->port_num)))
		return -EINVAL;
	qp->cap = init->cap;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->mask = roundup_pow_of_two(max(qp->cap.max_recv_wr, 1U)) - 1;
	qp->ring = kvmalloc_array(qp->mask + 1, sizeof(*qp->ring), GFP_KERNEL);
	qp->held = kvmalloc_array(qp->cap.max_send_wr, sizeof(*qp->held), GFP_KERNEL);
	err = qp->ring && qp->held ? qp_publish(qp, init) : -ENOMEM;
	if (err) {
		kvfree(qp->ring);
		kvfree(qp->held);
		return err;
	}
	atomic_inc(&to_hca(ibqp->device)->qps);
	return 0;
}

void lab_flush_receives(struct lab_qp *qp)
{
	struct lab_cqe cqe = { .qp = qp, .status = IB_WC_WR_FLUSH_ERR };

	while (qp->head != qp->tail) {
		cqe.wr_id = qp->ring[qp->head++ & qp->mask].wr_id;
		lab_cq_push(qp->ibqp.recv_cq, &cqe);
	}
}

static void qp_release_sends(struct lab_qp *qp)
{
	if (!qp || !qp->nr_held)
		return;
	for (u32 i = 0; i < qp->nr_held; i++)
		lab_cq_push(qp->ibqp.send_cq, &qp->held[i]);
	qp->port->counts.held_sends -= qp->nr_held;
	qp->nr_held = 0;
}

void lab_release_sends(struct lab_port *port)
{
	struct lab_qp **ud = port->hca->ud_qps;

	qp_release_sends(port->special[0]);
	qp_release_sends(port->special[1]);
	for (u32 qpn = 0; qpn < LAB_QPS && port->counts.held_sends; qpn++)
		if (ud[qpn] && ud[qpn]->port == port)
			qp_release_sends(ud[qpn]);
}

void lab_break_qp(struct lab_qp *qp)
{
	qp->state = IB_QPS_ERR;
	qp_release_sends(qp);
	lab_flush_receives(qp);
}

static void qp_reset(struct lab_qp *qp)
{
	if (qp->nr_held)
		qp->port->counts.held_sends -= qp->nr_held;
	cq_forget(qp->ibqp.send_cq, qp);
	cq_forget(qp->ibqp.recv_cq, qp);
	qp->head = qp->tail;
	qp->nr_held = 0;
	qp->sends = 0;
	qp->unsignaled = 0;
	qp->was_reset = true;
}

static int qp_modify(struct lab_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	enum ib_qp_state next = mask & IB_QP_STATE ? attr->qp_state : qp->state;

	if (!ib_modify_qp_is_ok(qp->state, next, qp->ibqp.qp_type, mask) ||
	    (mask & IB_QP_PORT && !rdma_is_port_valid(qp->ibqp.device, attr->port_num)) ||
	    (mask & IB_QP_PKEY_INDEX && attr->pkey_index >= LAB_PKEYS))
		return -EINVAL;
	if (qp->was_reset && qp->ibqp.device->ops.driver_id == RDMA_DRIVER_IRDMA)
		return -EINVAL;
	if (qp->was_reset && next == IB_QPS_RTR && qp->head == qp->tail)
		qp->port->counts.empty_restarts++;
	qp->state = next;
	if (mask & IB_QP_PORT)
		qp->port = to_port(qp->ibqp.device, attr->port_num);
	if (mask & IB_QP_QKEY)
		qp->qkey = attr->qkey;
	if (mask & IB_QP_PKEY_INDEX)
		qp->pkey_index = attr->pkey_index;
	if (next == IB_QPS_ERR)
		lab_break_qp(qp);
	else if (next == IB_QPS_RESET)
		qp_reset(qp);
	return 0;
}

static int lab_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_udata *udata)
{
	int err = lab_enter(ibqp->device, LAB_MODIFY_QP);

	if (err)
		return err;
	spin_lock_irq(&lab_lock);
	err = qp_modify(to_qp(ibqp), attr, mask);
	spin_unlock_irq(&lab_lock);
	return err;
}

static int lab_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			struct ib_qp_init_attr *init)
{
	int err = lab_enter(ibqp->device, LAB_QUERY_QP);
	struct lab_qp *qp = to_qp(ibqp);

	if (err)
		return err;
	spin_lock_irq(&lab_lock);
	*attr = (struct ib_qp_attr){
		.qp_state = qp->state,
		.cur_qp_state = qp->state,
		.qkey = qp->qkey,
		.pkey_index = qp->pkey_index,
		.port_num = qp->port ? qp->port->num : 0,
		.cap = qp->cap,
	};
	spin_unlock_irq(&lab_lock);
	*init = (struct ib_qp_init_attr){
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.cap = qp->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
	};
	return 0;
}

static int lab_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct lab_qp *qp = to_qp(ibqp);

	spin_lock_irq(&lab_lock);
	*qp->slot = NULL;
	qp_reset(qp);
	spin_unlock_irq(&lab_lock);
	kvfree(qp->ring);
	kvfree(qp->held);
	atomic_dec(&to_hca(ibqp->device)->qps);
	return 0;
}

IBMF_DEFINE_QP_OPS(lab_qp_ops, lab_qp, lab_create_qp, lab_destroy_qp);

const struct ib_device_ops lab_queue_ops = {
	.create_ah = lab_create_ah,
	.query_ah = lab_query_ah,
	.destroy_ah = lab_destroy_ah,
	.create_cq = lab_create_cq,
	.destroy_cq = lab_destroy_cq,
	.poll_cq = lab_poll_cq,
	.req_notify_cq = lab_req_notify_cq,
	.modify_qp = lab_modify_qp,
	.query_qp = lab_query_qp,
	INIT_RDMA_OBJ_SIZE(ib_ah, lab_ah, ibah),
	INIT_RDMA_OBJ_SIZE(ib_cq, lab_cq, ibcq),
};
