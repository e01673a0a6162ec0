// SPDX-License-Identifier: GPL-2.0-only
/*
 * The data path of an alternate QP. Sends gather in a chain that is posted
 * when the client's lock is dropped. A completion in error pauses the QP, and
 * alternate.c restarts it.
 */
#include "alternate.h"
#include "destination.h"
#include "transaction.h"

struct ibmf_slot {
	struct ib_cqe cqe;
	struct list_head node;		/* empty while it is out */
	void *buffer;
	struct ib_sge sge;
	union {
		struct ib_recv_wr recv;
		struct ib_ud_wr send;
	};
	struct ibmf_wqe wqe;
};

static struct ib_device *device_of(const struct ibmf_alternate *alt)
{
	return alt->qp.client->port->device;
}

static u32 buffer_size(const struct ibmf_alternate *alt)
{
	return sizeof(struct ib_grh) + alt->qp.client->port->mad_size;
}

static struct ibmf_slot *slot_take(struct ibmf_ring *ring)
{
	struct ibmf_slot *slot = list_first_entry(&ring->idle, struct ibmf_slot, node);

	list_del_init(&slot->node);
	WRITE_ONCE(ring->out, ring->out + 1);
	return slot;
}

static void slot_give(struct ibmf_alternate *alt, struct ibmf_ring *ring, struct ibmf_slot *slot)
{
	list_add(&slot->node, &ring->idle);
	WRITE_ONCE(ring->out, ring->out - 1);
	if (unlikely(alt->paused) && !ring->out)
		wake_up_all(&alt->qp.client->quiet);
}

/* After a failed restart it is not busy: sends are refused, since no end is in sight. */
static void update_busy(struct ibmf_alternate *alt)
{
	alt->qp.busy = !alt->error && (alt->paused || list_empty(&alt->sends.idle));
}

void ibmf_datagram_pause(struct ibmf_alternate *alt)
{
	alt->paused = true;
	update_busy(alt);
}

static void request_restart(struct ibmf_alternate *alt, unsigned long delay)
{
	if (alt->paused || alt->qp.closed)
		return;
	ibmf_datagram_pause(alt);
	queue_delayed_work(ibmf_setup_wq, &alt->restart_work, delay);
}

static struct ibmf_wqe *datagram_post(struct ibmf_qp *qp, const struct ibmf_dest *dest,
				      const struct ibmf_outgoing *out)
{
	struct ibmf_alternate *alt = ibmf_to_alternate(qp);
	u32 used = out->hdr_len + out->data_len;
	struct ibmf_slot *slot;

	if (unlikely(alt->error)) {
		ibmf_client_inc(qp->client, send_pkt_failed);
		return ERR_PTR(alt->error);
	}
	slot = slot_take(&alt->sends);
	update_busy(alt);
	ib_dma_sync_single_for_cpu(device_of(alt), slot->sge.addr, out->len, DMA_TO_DEVICE);
	ibmf_outgoing_copy(slot->buffer, out);
	if (used < out->len)
		memset(slot->buffer + used, 0, out->len - used);
	ib_dma_sync_single_for_device(device_of(alt), slot->sge.addr, out->len, DMA_TO_DEVICE);
	slot->sge.length = out->len;
	slot->send.ah = dest->ah->ah;
	slot->send.remote_qpn = dest->key.addr.qpn;
	slot->send.remote_qkey = dest->key.addr.qkey;
	slot->send.wr.next = NULL;

	if (alt->unflushed) {
		alt->last_unflushed->next = &slot->send.wr;
	} else {
		alt->unflushed = &slot->send.wr;
		list_add_tail(&alt->unflushed_node, &qp->client->unflushed);
	}
	alt->last_unflushed = &slot->send.wr;
	return &slot->wqe;
}

const struct ibmf_qp_ops ibmf_datagram_ops = {
	.name = "alternate",
	.post = datagram_post,
};

static void send_returned(struct ibmf_alternate *alt, struct ibmf_slot *slot, int status)
{
	slot_give(alt, &alt->sends, slot);
	update_busy(alt);
	ibmf_qp_completed(&alt->qp, slot->wqe, status);
	ibmf_txn_resume_qp(&alt->qp);
}

static void flush(struct ibmf_alternate *alt)
{
	const struct ib_send_wr *wr = alt->unflushed, *refused;

	alt->unflushed = NULL;
	list_del(&alt->unflushed_node);
	while (wr && ib_post_send(alt->ib_qp, wr, &refused)) {
		wr = refused->next;
		send_returned(alt, container_of(refused->wr_cqe, struct ibmf_slot, cqe), -EIO);
	}
}

void ibmf_alternates_flush(struct ibmf_client *client)
{
	lockdep_assert_held(&client->lock);
	while (!list_empty(&client->unflushed))
		flush(list_first_entry(&client->unflushed, struct ibmf_alternate, unflushed_node));
}

static void send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ibmf_slot *slot = container_of(wc->wr_cqe, struct ibmf_slot, cqe);
	struct ibmf_alternate *alt = cq->cq_context;
	struct ibmf_client *client = alt->qp.client;
	int status = 0;

	mutex_lock(&client->lock);
	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		status = wc->status == IB_WC_WR_FLUSH_ERR ? -EAGAIN : -EIO;
		request_restart(alt, 0);
	}
	send_returned(alt, slot, status);
	ibmf_client_unlock_deliver(client);
}

/* A WQE that the device refuses is tried again with the next one. */
static void refill(struct ibmf_alternate *alt)
{
	struct ibmf_port *port = alt->qp.client->port;
	struct ibmf_slot *slot;

	while (!list_empty(&alt->recvs.idle) && !alt->paused && !alt->qp.closed) {
		slot = slot_take(&alt->recvs);
		ib_dma_sync_single_for_device(port->device, slot->sge.addr, slot->sge.length,
					      DMA_FROM_DEVICE);
		if (ib_post_recv(alt->ib_qp, &slot->recv, NULL)) {
			slot_give(alt, &alt->recvs, slot);
			ibmf_port_inc(port, rwqe_allocs_failed);
			if (!alt->recvs.out)
				request_restart(alt, HZ / 10);
			return;
		}
		ibmf_port_inc(port, recv_wqes_alloced);
	}
}

static void recv_returned(struct ibmf_alternate *alt, struct ibmf_slot *slot)
{
	slot_give(alt, &alt->recvs, slot);
	ibmf_port_dec(alt->qp.client->port, recv_wqes_alloced);
}

static void recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ibmf_slot *slot = container_of(wc->wr_cqe, struct ibmf_slot, cqe);
	struct ibmf_alternate *alt = cq->cq_context;
	struct ibmf_client *client = alt->qp.client;
	struct ibmf_incoming in;

	mutex_lock(&client->lock);
	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		if (wc->status != IB_WC_WR_FLUSH_ERR)
			ibmf_client_inc(client, malformed);
		request_restart(alt, 0);
	} else if (!client->closed && !alt->qp.closed) {
		ib_dma_sync_single_for_cpu(device_of(alt), slot->sge.addr, slot->sge.length,
					   DMA_FROM_DEVICE);
		in.hdr = slot->buffer + sizeof(struct ib_grh);
		in.len = max_t(u32, wc->byte_len, sizeof(struct ib_grh)) - sizeof(struct ib_grh);
		in.listener = NULL;
		if (ibmf_qp_accept(&alt->qp, &in, wc, slot->buffer))
			ibmf_receive(&alt->qp, &in);
	}
	recv_returned(alt, slot);
	refill(alt);
	ibmf_client_unlock_deliver(client);
}

/* Ends a pause, or with @error lets sends fail instead of waiting it out. */
void ibmf_datagram_resume(struct ibmf_alternate *alt, int error)
{
	alt->error = error;
	alt->paused = error;
	update_busy(alt);
	refill(alt);
	ibmf_txn_resume_qp(&alt->qp);
}

static void ring_free(struct ibmf_alternate *alt, struct ibmf_ring *ring,
		      enum dma_data_direction direction)
{
	for (u32 i = 0; ring->slots && i < ring->depth && ring->slots[i].buffer; i++) {
		ib_dma_unmap_single(device_of(alt), ring->slots[i].sge.addr, buffer_size(alt),
				    direction);
		kfree(ring->slots[i].buffer);
	}
	kvfree(ring->slots);
}

static int slot_init(struct ibmf_alternate *alt, struct ibmf_slot *slot,
		     enum dma_data_direction direction)
{
	void *buffer = kzalloc(buffer_size(alt), GFP_KERNEL);

	if (!buffer)
		return -ENOMEM;
	slot->sge.addr = ib_dma_map_single(device_of(alt), buffer, buffer_size(alt), direction);
	if (ib_dma_mapping_error(device_of(alt), slot->sge.addr)) {
		kfree(buffer);
		return -ENOMEM;
	}
	slot->buffer = buffer;
	slot->sge.length = buffer_size(alt);
	slot->sge.lkey = ibmf_agent_pd(alt->qp.client)->local_dma_lkey;
	if (direction == DMA_TO_DEVICE) {
		slot->cqe.done = send_done;
		slot->send.wr = (struct ib_send_wr){
			.wr_cqe = &slot->cqe, .sg_list = &slot->sge, .num_sge = 1,
			.opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED,
		};
	} else {
		slot->cqe.done = recv_done;
		slot->recv = (struct ib_recv_wr){
			.wr_cqe = &slot->cqe, .sg_list = &slot->sge, .num_sge = 1,
		};
	}
	return 0;
}

static int ring_alloc(struct ibmf_alternate *alt, struct ibmf_ring *ring,
		      enum dma_data_direction direction)
{
	INIT_LIST_HEAD(&ring->idle);
	ring->slots = kvcalloc(ring->depth, sizeof(*ring->slots), GFP_KERNEL);
	if (!ring->slots)
		return -ENOMEM;
	for (u32 i = 0; i < ring->depth; i++) {
		if (slot_init(alt, &ring->slots[i], direction))
			return -ENOMEM;
		list_add_tail(&ring->slots[i].node, &ring->idle);
	}
	return 0;
}

static void rings_free(struct ibmf_alternate *alt)
{
	ring_free(alt, &alt->recvs, DMA_FROM_DEVICE);
	ring_free(alt, &alt->sends, DMA_TO_DEVICE);
}

int ibmf_datagram_alloc(struct ibmf_alternate *alt)
{
	struct ibmf_port *port = alt->qp.client->port;

	if (ring_alloc(alt, &alt->sends, DMA_TO_DEVICE))
		ibmf_port_inc(port, swqe_allocs_failed);
	else if (ring_alloc(alt, &alt->recvs, DMA_FROM_DEVICE))
		ibmf_port_inc(port, rwqe_allocs_failed);
	else
		return 0;
	rings_free(alt);
	return -ENOMEM;
}

/* The QP and its CQ are gone, so what is still out will never complete. */
void ibmf_datagram_free(struct ibmf_alternate *alt)
{
	struct ibmf_client *client = alt->qp.client;

	mutex_lock(&client->lock);
	for (u32 i = 0; i < alt->sends.depth; i++)
		if (list_empty(&alt->sends.slots[i].node))
			send_returned(alt, &alt->sends.slots[i], 0);
	for (u32 i = 0; i < alt->recvs.depth; i++)
		if (list_empty(&alt->recvs.slots[i].node))
			recv_returned(alt, &alt->recvs.slots[i]);
	mutex_unlock(&client->lock);
	rings_free(alt);
}
