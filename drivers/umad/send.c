// SPDX-License-Identifier: GPL-2.0-only
/*
 * write(), and the completions that follow from it.
 *
 * A send counts against its file's limit until it is over. One that leaves an
 * item to be read keeps UMAD_SEND_OVERHEAD of that until the item has been
 * read, which bounds the replies and notices that a full queue still admits.
 */
#include <linux/nospec.h>
#include <linux/uaccess.h>
#include <rdma/ib_smi.h>

#include "umad.h"

/* The longest that ib_umad waits for an RMPP ACK, and so what programs are used to. */
#define RMPP_ACK_TIMEOUT_MS	2000U

/* The start of a write(). It is fetched once, so what was checked is what is sent. */
struct order {
	struct ib_user_mad_hdr hdr;
	struct ib_mad_hdr mad_hdr;
	struct ib_rmpp_hdr rmpp_hdr;
	const char __user *mad;
	size_t len;
	bool rmpp;		/* ibmf is to segment it */
};

static bool charge(struct umad_file *file, unsigned int buffers)
{
	bool granted;

	spin_lock(&file->lock);
	granted = umad_file_take(UMAD_SENDING, &file->sending_buffers, buffers);
	spin_unlock(&file->lock);
	return granted;
}

static void refund(struct umad_file *file, unsigned int buffers)
{
	spin_lock(&file->lock);
	umad_file_add(UMAD_SENDING, &file->sending_buffers, -buffers);
	spin_unlock(&file->lock);
}

static void packet_sent(struct ibmf_msg *msg, struct ibmf_msg *reply, int status, void *context)
{
	refund(context, umad_buffers(ibmf_msg_len(msg)) + UMAD_SEND_OVERHEAD);
	ibmf_msg_free(msg);
}

/* The ABI can report one failure, a timeout. These are the others that ib_umad would see as one. */
static bool looks_like_timeout(const struct ibmf_msg *msg, int status)
{
	const struct ib_rmpp_mad *mad = (const struct ib_rmpp_mad *)ibmf_msg_hdr(msg);

	switch (status) {
	case 0:
	case -ECANCELED:
	case -ENODEV:
	case -EIO:
		return false;
	case -ECONNRESET:
		/* A send ends in silence if it was aborted itself, but not if its reply was. */
		return !(mad->rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE) ||
		       ibmf_msg_rmpp_arrived(msg);
	default:
		return true;
	}
}

static void exchange_over(struct ibmf_msg *msg, struct ibmf_msg *reply, int status, void *context)
{
	unsigned int buffers = umad_buffers(ibmf_msg_len(msg));
	struct umad_item *item = context;
	struct umad_file *file = item->agent->file;

	umad_response_leave(item);
	if (reply || (item->wants_notice && looks_like_timeout(msg, status))) {
		item->mad_hdr.tid = ibmf_msg_hdr(msg)->tid;
		refund(file, buffers);
		/* Before the wake-up, so that the program finds the gauges at rest. */
		ibmf_msg_free(msg);
		umad_queue_outcome(item, reply);
	} else {
		refund(file, buffers + UMAD_SEND_OVERHEAD);
		ibmf_msg_free(msg);
		kfree(item);
	}
}

/*
 * Under ib_umad the header's Q_Key has no effect, and bits that the wire has no
 * room for fall away. Programs leave rubbish in both.
 */
static void read_address(struct ibmf_addr *addr, const struct ib_user_mad_hdr *hdr, bool opa)
{
	*addr = (struct ibmf_addr) {
		.flags = IBMF_ADDR_PKEY_INDEX,
		.lid = be16_to_cpu(hdr->lid),
		.qpn = be32_to_cpu(hdr->qpn) & IB_QPN_MASK,
		.pkey_index = hdr->pkey_index,
		.sl = hdr->sl & (opa ? 0x1f : 0xf),
		.path_bits = hdr->path_bits & 0x7f,
	};
	if (!hdr->grh_present)
		return;
	addr->flags |= IBMF_ADDR_GRH;
	memcpy(&addr->gid, hdr->gid, sizeof(addr->gid));
	addr->flow_label = be32_to_cpu(hdr->flow_label) & IB_GRH_FLOWLABEL_MASK;
	addr->sgid_index = hdr->gid_index;
	addr->hop_limit = hdr->hop_limit;
	addr->traffic_class = hdr->traffic_class;
}

static int check_order(const struct umad_agent *agent, struct order *order)
{
	u8 mgmt_class = order->mad_hdr.mgmt_class;

	if (agent->rmpp_only && !ib_is_mad_class_rmpp(mgmt_class))
		return -EINVAL;
	if (order->len < IB_MGMT_DEVICE_HDR && order->len < ib_get_mad_data_offset(mgmt_class))
		return -EINVAL;

	if (agent->kernel_rmpp) {
		/* The flag is all that the program has to say about RMPP. */
		order->rmpp = order->rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE;
		order->rmpp_hdr = (struct ib_rmpp_hdr) {
			.rmpp_rtime_flags = order->rmpp ? IB_MGMT_RMPP_FLAG_ACTIVE : 0,
		};
	}
	if (!order->rmpp)
		return order->len > umad_packet_size(agent->file->port, &order->mad_hdr) ?
		       -EINVAL : 0;
	return order->len - ib_get_mad_data_offset(mgmt_class) > IBMF_DATA_MAX ? -EMSGSIZE : 0;
}

static struct ibmf_msg *fetch_message(const struct umad_agent *agent, const struct order *order)
{
	struct ibmf_msg *msg = ibmf_msg_alloc(agent->client, order->len);
	struct ib_rmpp_mad *mad;

	if (IS_ERR(msg))
		return msg;
	mad = (struct ib_rmpp_mad *)ibmf_msg_hdr(msg);
	mad->mad_hdr = order->mad_hdr;
	mad->rmpp_hdr = order->rmpp_hdr;
	/* ibmf has put the client's OUI here, and a short MAD would not overwrite it. */
	memset(mad->data, 0, IB_MGMT_VENDOR_HDR - IB_MGMT_RMPP_HDR);

	if (copy_from_user((u8 *)mad + IB_MGMT_RMPP_HDR, order->mad + IB_MGMT_RMPP_HDR,
			   order->len - IB_MGMT_RMPP_HDR)) {
		ibmf_msg_free(msg);
		return ERR_PTR(-EFAULT);
	}
	return msg;
}

/* One of the packets, all with one TID, of a program that does its own RMPP. */
static bool is_user_rmpp(const struct umad_agent *agent, const struct order *order)
{
	return !agent->kernel_rmpp && order->rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE &&
	       ib_is_mad_class_rmpp(order->mad_hdr.mgmt_class);
}

/* Programs get the reply to these even if they give no timeout. */
static bool is_local_query(const struct ib_mad_hdr *mad)
{
	return mad->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE &&
	       !((const struct ib_smp *)mad)->hop_cnt &&
	       (mad->method == IB_MGMT_METHOD_GET || mad->method == IB_MGMT_METHOD_SET);
}

/* For a send that is over once it has left. */
static int post_packet(struct umad_agent *agent, const struct order *order, struct ibmf_dest *dest,
		       struct ibmf_msg *msg)
{
	const struct ibmf_send_attr attr = {
		.flags = IBMF_SEND_OWN_TID,
		.done = packet_sent,
		.context = agent->file,
	};

	if (ib_response_mad(&order->mad_hdr) && !is_user_rmpp(agent, order) &&
	    umad_response_is_duplicate(agent->file, &order->hdr, &order->mad_hdr))
		return -EEXIST;
	return ibmf_send(dest, msg, &attr);
}

static int post(struct umad_agent *agent, const struct order *order, struct ibmf_dest *dest,
		struct ibmf_msg *msg)
{
	u32 timeout_ms = order->hdr.timeout_ms;
	bool expects_reply = timeout_ms || is_local_query(ibmf_msg_hdr(msg));
	struct ibmf_send_attr attr;
	struct umad_item *item;
	int ret;

	if (!expects_reply && !order->rmpp)
		return post_packet(agent, order, dest, msg);

	item = kmalloc(sizeof(*item), GFP_KERNEL);
	if (!item)
		return -ENOMEM;
	item->agent = agent;
	item->from_send = true;
	item->response = NULL;
	item->wants_notice = timeout_ms || order->rmpp;
	item->hdr = order->hdr;
	item->mad_hdr = order->mad_hdr;
	if (ib_response_mad(&order->mad_hdr)) {
		ret = umad_response_enter(item, is_user_rmpp(agent, order));
		if (ret)
			goto free_item;
	}

	attr = (struct ibmf_send_attr) {
		.flags = IBMF_SEND_OWN_TID,
		.timeout_ms = timeout_ms,
		.rmpp_timeout_ms = order->rmpp ? min_not_zero(timeout_ms, RMPP_ACK_TIMEOUT_MS) :
						 timeout_ms,
		.retries = item->wants_notice ? order->hdr.retries : 0,
		.done = exchange_over,
		.context = item,
	};
	ret = expects_reply ? ibmf_request(dest, msg, &attr) : ibmf_send(dest, msg, &attr);
	if (!ret)
		return 0;

	umad_response_leave(item);
free_item:
	kfree(item);
	return ret;
}

static int send_to(struct umad_agent *agent, struct order *order, struct ibmf_dest *dest)
{
	struct ibmf_msg *msg;
	unsigned int buffers;
	int ret;

	ret = check_order(agent, order);
	if (ret)
		return ret;
	buffers = umad_buffers(order->len) + UMAD_SEND_OVERHEAD;
	if (!charge(agent->file, buffers))
		return -ENOBUFS;

	msg = fetch_message(agent, order);
	ret = IS_ERR(msg) ? PTR_ERR(msg) : post(agent, order, dest, msg);
	if (ret) {
		ibmf_msg_free(msg);
		refund(agent->file, buffers);
	}
	return ret;
}

static int fetch_order(struct order *order, size_t hdr_size, const char __user *buf, size_t count)
{
	u8 start[IB_MGMT_RMPP_HDR];

	if (count < hdr_size + sizeof(start))
		return -EINVAL;
	if (copy_from_user(&order->hdr, buf, min(hdr_size, sizeof(order->hdr))))
		return -EFAULT;
	if (order->hdr.id >= UMAD_AGENTS_PER_FILE)
		return -EINVAL;

	order->mad = buf + hdr_size;
	order->len = count - hdr_size;
	if (copy_from_user(start, order->mad, sizeof(start)))
		return -EFAULT;
	memcpy(&order->mad_hdr, start, sizeof(order->mad_hdr));
	memcpy(&order->rmpp_hdr, start + sizeof(order->mad_hdr), sizeof(order->rmpp_hdr));
	return 0;
}

static int send_from_user(struct umad_file *file, const char __user *buf, size_t count)
{
	struct order order = {};
	struct umad_agent *agent;
	struct ibmf_addr addr;
	struct ibmf_dest *dest;
	int ret;

	lockdep_assert_held_read(&file->agents_lock);
	ret = fetch_order(&order, file->hdr_size, buf, count);
	if (ret)
		return ret;
	agent = &file->agents[array_index_nospec(order.hdr.id, UMAD_AGENTS_PER_FILE)];
	if (!agent->client || READ_ONCE(file->dead))
		return -EIO;

	read_address(&addr, &order.hdr, file->port->opa);
	dest = ibmf_dest_get(agent->client, &addr);
	if (IS_ERR(dest))
		return PTR_ERR(dest);
	ret = send_to(agent, &order, dest);
	ibmf_dest_put(dest);
	if (ret)
		return ret;

	umad_count(file, umad_is_internal(file->port, &addr, &order.mad_hdr) ?
			 UMAD_INTERNAL_TX : UMAD_EXTERNAL_TX);
	return 0;
}

ssize_t umad_write(struct file *filp, const char __user *buf, size_t count, loff_t *pos)
{
	struct umad_file *file = filp->private_data;
	int ret;

	down_read(&file->agents_lock);
	ret = send_from_user(file, buf, count);
	up_read(&file->agents_lock);

	switch (ret) {
	case 0:
		return count;
	case -EEXIST:
	case -ENOKEY:
		return -EINVAL;
	case -ENODEV:
		return -EIO;
	case -ENOSPC:
		return -ENOBUFS;
	default:
		return ret;
	}
}
