// SPDX-License-Identifier: GPL-2.0-only
/* A file's receive queue: what ibmf puts in, and read() and poll(). */
#include <linux/uaccess.h>

#include "umad.h"

/* Unless @admitted, the item has to fit within the limits. On success it belongs to the reader. */
static bool enqueue(struct umad_item *item, enum umad_flow flow, bool admitted)
{
	struct umad_file *file = item->agent->file;

	if (admitted)
		umad_share_add(&file->share, UMAD_QUEUED, item->buffers);
	else if (!umad_share_take(&file->share, UMAD_QUEUED, item->buffers))
		return false;

	spin_lock(&file->lock);
	umad_count(file, flow);
	WRITE_ONCE(file->queued_items, file->queued_items + 1);
	list_add_tail(&item->node, &file->queue);
	spin_unlock(&file->lock);

	if (wq_has_sleeper(&file->wait))
		wake_up_interruptible_poll(&file->wait, EPOLLIN | EPOLLRDNORM);
	return true;
}

/* A flood of requests must not cost a program its replies: those of one buffer always fit. */
static bool enqueue_message(struct umad_item *item, struct ibmf_msg *msg)
{
	bool internal = umad_is_internal(item->agent->file->port, ibmf_msg_source(msg),
					 ibmf_msg_hdr(msg));

	item->msg = msg;
	item->buffers = umad_buffers(ibmf_msg_len(msg)) + UMAD_QUEUE_OVERHEAD;
	return enqueue(item, internal ? UMAD_INTERNAL_RX : UMAD_EXTERNAL_RX,
		       item->from_send && ibmf_msg_len(msg) <= IB_MGMT_MAD_SIZE);
}

void umad_receive(struct ibmf_msg *msg, void *context)
{
	struct umad_item *item = kmalloc(sizeof(*item), GFP_KERNEL | __GFP_NOWARN);

	if (item) {
		item->agent = context;
		item->from_send = false;
		if (enqueue_message(item, msg))
			return;
		kfree(item);
	}
	ibmf_msg_drop(msg);
}

/* Without a reply, or without room for it, the program is told that its request timed out. */
void umad_queue_outcome(struct umad_send *send, struct ibmf_msg *reply)
{
	struct umad_item *item = &send->item;

	if (reply) {
		if (enqueue_message(item, reply))
			return;
		ibmf_msg_drop(reply);
	}
	item->msg = NULL;
	item->buffers = 1;
	send->hdr.status = ETIMEDOUT;
	enqueue(item, UMAD_INTERNAL_RX, true);
}

/* For an item that is off the list. */
static void retire(struct umad_file *file, struct umad_item *item)
{
	spin_lock(&file->lock);
	WRITE_ONCE(file->queued_items, file->queued_items - 1);
	spin_unlock(&file->lock);
	umad_share_add(&file->share, UMAD_QUEUED, -item->buffers);
	if (item->from_send)
		umad_share_add(&file->share, UMAD_SENDING, -UMAD_SEND_OVERHEAD);

	ibmf_msg_free(item->msg);
	kfree(item);
}

static struct umad_item *dequeue(struct umad_file *file)
{
	struct umad_item *item;

	spin_lock(&file->lock);
	item = list_first_entry_or_null(&file->queue, struct umad_item, node);
	if (item)
		list_del(&item->node);
	spin_unlock(&file->lock);
	return item;
}

static void put_back(struct umad_file *file, struct umad_item *item)
{
	bool was_empty;

	spin_lock(&file->lock);
	was_empty = list_empty(&file->queue);
	list_add(&item->node, &file->queue);
	spin_unlock(&file->lock);

	/* Another reader may have gone to sleep meanwhile. */
	if (was_empty)
		wake_up_interruptible_poll(&file->wait, EPOLLIN | EPOLLRDNORM);
}

void umad_queue_purge(struct umad_file *file)
{
	struct umad_item *item;

	while ((item = dequeue(file))) {
		retire(file, item);
		cond_resched();
	}
}

static void describe_message(struct ib_user_mad_hdr *hdr, const struct umad_item *item,
			     size_t length)
{
	const struct ibmf_addr *source = ibmf_msg_source(item->msg);

	*hdr = (struct ib_user_mad_hdr) {
		.id = umad_agent_id(item->agent),
		.length = length,
		.qpn = cpu_to_be32(source->qpn),
		.lid = cpu_to_be16((u16)source->lid),
		.sl = source->sl,
		.path_bits = source->path_bits,
		.pkey_index = source->pkey_index,
	};
	if (!(source->flags & IBMF_ADDR_GRH))
		return;
	hdr->grh_present = 1;
	hdr->gid_index = source->sgid_index;
	hdr->hop_limit = source->hop_limit;
	hdr->traffic_class = source->traffic_class;
	memcpy(hdr->gid, &source->gid, sizeof(hdr->gid));
	hdr->flow_label = cpu_to_be32(source->flow_label);
}

static ssize_t copy_out(const struct umad_file *file, const struct umad_item *item,
			char __user *buf, size_t count)
{
	size_t hdr_size = min_t(size_t, READ_ONCE(file->hdr_size), sizeof(struct ib_user_mad_hdr));
	const struct ib_user_mad_hdr *hdr;
	const struct ib_mad_hdr *mad;
	size_t len, part;
	struct ib_user_mad_hdr arrival;

	if (item->msg) {
		mad = ibmf_msg_hdr(item->msg);
		len = ibmf_msg_len(item->msg);
		describe_message(&arrival, item, hdr_size + len);
		hdr = &arrival;
	} else {
		const struct umad_send *send = container_of(item, struct umad_send, item);

		mad = &send->mad_hdr;
		len = sizeof(*mad);
		hdr = &send->hdr;
	}

	/* Room for the first packet of a longer message earns that packet and the full length. */
	part = count < hdr_size + len ? min(len, umad_packet_size(file->port, mad)) : len;
	if (count < hdr_size + part)
		return -EINVAL;
	if (copy_to_user(buf, hdr, hdr_size) || copy_to_user(buf + hdr_size, mad, part))
		return -EFAULT;
	return part < len ? -ENOSPC : (ssize_t)(hdr_size + len);
}

ssize_t umad_read(struct file *filp, char __user *buf, size_t count, loff_t *pos)
{
	struct umad_file *file = filp->private_data;
	struct umad_item *item;
	ssize_t ret;

	if (count < READ_ONCE(file->hdr_size))
		return -EINVAL;

	for (;;) {
		if (READ_ONCE(file->dead))
			return -EIO;
		item = dequeue(file);
		if (item)
			break;
		if (filp->f_flags & O_NONBLOCK)
			return -EAGAIN;
		ret = wait_event_interruptible(file->wait,
					       !list_empty(&file->queue) || READ_ONCE(file->dead));
		if (ret)
			return ret;
	}

	ret = copy_out(file, item, buf, count);
	if (ret < 0)
		put_back(file, item);
	else
		retire(file, item);
	return ret;
}

__poll_t umad_poll(struct file *filp, poll_table *table)
{
	struct umad_file *file = filp->private_data;
	__poll_t ready = EPOLLOUT | EPOLLWRNORM;

	poll_wait(filp, &file->wait, table);
	/* Pairs with wq_has_sleeper() in enqueue(). */
	smp_mb();

	if (READ_ONCE(file->dead))
		return EPOLLERR;
	if (!list_empty(&file->queue))
		ready |= EPOLLIN | EPOLLRDNORM;
	return ready;
}
