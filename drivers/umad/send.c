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
struct write_req {
	struct ib_user_mad_hdr hdr;
	struct ib_mad_hdr mad_hdr;
	struct ib_rmpp_hdr rmpp_hdr;
	const char __user *mad;
	size_t len;
	bool rmpp;		/* ibmf is to segment it */
};

static void refund(struct umad_file *file, unsigned int buffers)
{
	umad_share_add(&file->share, UMAD_SENDING, -buffers);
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
	struct umad_send *send = context;
	struct umad_file *file = send->item.agent->file;

	umad_response_leave(send);
	if (reply || (send->wants_notice && looks_like_timeout(msg, status))) {
		send->mad_hdr.tid = ibmf_msg_hdr(msg)->tid;
		refund(file, buffers);
		/* Before the wake-up, so that the program finds the gauges at rest. */
		ibmf_msg_free(msg);
		umad_queue_outcome(send, reply);
	} else {
		refund(file, buffers + UMAD_SEND_OVERHEAD);
		ibmf_msg_free(msg);
		kfree(send);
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

static int check_write(const struct umad_agent *agent, struct write_req *req)
{
	u8 mgmt_class = req->mad_hdr.mgmt_class;

	if (agent->rmpp_only && !ib_is_mad_class_rmpp(mgmt_class))
		return -EINVAL;
	if (req->len < IB_MGMT_DEVICE_HDR && req->len < ib_get_mad_data_offset(mgmt_class))
		return -EINVAL;

	if (agent->kernel_rmpp) {
		/* The flag is all that the program has to say about RMPP. */
		req->rmpp = req->rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE;
		req->rmpp_hdr = (struct ib_rmpp_hdr) {
			.rmpp_rtime_flags = req->rmpp ? IB_MGMT_RMPP_FLAG_ACTIVE : 0,
		};
	}
	if (!req->rmpp)
		return req->len > umad_packet_size(agent->file->port, &req->mad_hdr) ?
		       -EINVAL : 0;
	return req->len - ib_get_mad_data_offset(mgmt_class) > IBMF_DATA_MAX ? -EMSGSIZE : 0;
}

static struct ibmf_msg *fetch_message(const struct umad_agent *agent, const struct write_req *req)
{
	struct ibmf_msg *msg = ibmf_msg_alloc(agent->client, req->len);
	struct ib_rmpp_mad *mad;

	if (IS_ERR(msg))
		return msg;
	mad = (struct ib_rmpp_mad *)ibmf_msg_hdr(msg);
	mad->mad_hdr = req->mad_hdr;
	mad->rmpp_hdr = req->rmpp_hdr;
	/* ibmf has put the client's OUI here, and a short MAD would not overwrite it. */
	memset(mad->data, 0, IB_MGMT_VENDOR_HDR - IB_MGMT_RMPP_HDR);

	if (copy_from_user((u8 *)mad + IB_MGMT_RMPP_HDR, req->mad + IB_MGMT_RMPP_HDR,
			   req->len - IB_MGMT_RMPP_HDR)) {
		ibmf_msg_free(msg);
		return ERR_PTR(-EFAULT);
	}
	return msg;
}

/* One of the packets, all with one TID, of a program that does its own RMPP. */
static bool is_user_rmpp(const struct umad_agent *agent, const struct write_req *req)
{
	return !agent->kernel_rmpp && req->rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE &&
	       ib_is_mad_class_rmpp(req->mad_hdr.mgmt_class);
}

/* Programs get the reply to these even if they give no timeout. */
static bool is_local_query(const struct ib_mad_hdr *mad)
{
	return mad->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE &&
	       !((const struct ib_smp *)mad)->hop_cnt &&
	       (mad->method == IB_MGMT_METHOD_GET || mad->method == IB_MGMT_METHOD_SET);
}

/* For a send that is over once it has left. */
static int post_packet(struct umad_agent *agent, const struct write_req *req,
		       struct ibmf_dest *dest, struct ibmf_msg *msg)
{
	const struct ibmf_send_attr attr = {
		.flags = IBMF_SEND_OWN_TID,
		.done = packet_sent,
		.context = agent->file,
	};

	if (ib_response_mad(&req->mad_hdr) && !is_user_rmpp(agent, req) &&
	    umad_response_is_duplicate(agent->file, &req->hdr, &req->mad_hdr))
		return -EEXIST;
	return ibmf_send(dest, msg, &attr);
}

static int post(struct umad_agent *agent, const struct write_req *req, struct ibmf_dest *dest,
		struct ibmf_msg *msg)
{
	u32 timeout_ms = req->hdr.timeout_ms;
	bool expects_reply = timeout_ms || is_local_query(ibmf_msg_hdr(msg));
	struct ibmf_send_attr attr;
	struct umad_send *send;
	int ret;

	if (!expects_reply && !req->rmpp)
		return post_packet(agent, req, dest, msg);

	send = kmalloc(sizeof(*send), GFP_KERNEL);
	if (!send)
		return -ENOMEM;
	send->item.agent = agent;
	send->item.from_send = true;
	send->response = NULL;
	send->wants_notice = timeout_ms || req->rmpp;
	send->hdr = req->hdr;
	send->mad_hdr = req->mad_hdr;
	if (ib_response_mad(&req->mad_hdr)) {
		ret = umad_response_enter(send, is_user_rmpp(agent, req));
		if (ret)
			goto free_send;
	}

	attr = (struct ibmf_send_attr) {
		.flags = IBMF_SEND_OWN_TID | IBMF_SEND_RETRY_REPLY,
		.timeout_ms = timeout_ms,
		.rmpp_timeout_ms = req->rmpp ? min_not_zero(timeout_ms, RMPP_ACK_TIMEOUT_MS) :
					       timeout_ms,
		.retries = send->wants_notice ? req->hdr.retries : 0,
		.done = exchange_over,
		.context = send,
	};
	ret = expects_reply ? ibmf_request(dest, msg, &attr) : ibmf_send(dest, msg, &attr);
	if (!ret)
		return 0;

	umad_response_leave(send);
free_send:
	kfree(send);
	return ret;
}

/* An address handle outlasts the send, so none is made for one that the limits refuse. */
static int send_to(struct umad_agent *agent, struct write_req *req, const struct ibmf_addr *addr)
{
	struct ibmf_dest *dest;
	struct ibmf_msg *msg;
	unsigned int buffers;
	int ret;

	buffers = umad_buffers(req->len) + UMAD_SEND_OVERHEAD;
	if (!umad_share_take(&agent->file->share, UMAD_SENDING, buffers))
		return -ENOBUFS;

	msg = fetch_message(agent, req);
	dest = IS_ERR(msg) ? ERR_CAST(msg) : ibmf_dest_get(agent->client, addr);
	ret = PTR_ERR_OR_ZERO(dest) ?: post(agent, req, dest, msg);
	ibmf_dest_put(dest);
	if (ret) {
		ibmf_msg_free(msg);
		refund(agent->file, buffers);
	}
	return ret;
}

static int fetch_write(struct write_req *req, size_t hdr_size, const char __user *buf, size_t count)
{
	u8 start[IB_MGMT_RMPP_HDR];

	if (count < hdr_size + sizeof(start))
		return -EINVAL;
	if (copy_from_user(&req->hdr, buf, min(hdr_size, sizeof(req->hdr))))
		return -EFAULT;
	if (req->hdr.id >= UMAD_AGENTS_PER_FILE)
		return -EINVAL;

	req->mad = buf + hdr_size;
	req->len = count - hdr_size;
	if (copy_from_user(start, req->mad, sizeof(start)))
		return -EFAULT;
	memcpy(&req->mad_hdr, start, sizeof(req->mad_hdr));
	memcpy(&req->rmpp_hdr, start + sizeof(req->mad_hdr), sizeof(req->rmpp_hdr));
	return 0;
}

static int send_from_user(struct umad_file *file, const char __user *buf, size_t count)
{
	struct write_req req = {};
	struct umad_agent *agent;
	struct ibmf_addr addr;
	int ret;

	lockdep_assert_held_read(&file->agents_lock);
	ret = fetch_write(&req, file->hdr_size, buf, count);
	if (ret)
		return ret;
	agent = &file->agents[array_index_nospec(req.hdr.id, UMAD_AGENTS_PER_FILE)];
	if (!agent->client || READ_ONCE(file->dead))
		return -EIO;
	ret = check_write(agent, &req);
	if (ret)
		return ret;

	read_address(&addr, &req.hdr, file->port->opa);
	ret = send_to(agent, &req, &addr);
	if (ret)
		return ret;

	umad_count(file, umad_is_internal(file->port, &addr, &req.mad_hdr) ?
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
