// SPDX-License-Identifier: GPL-2.0-only
/* The baseline: two ib_mad agents, each with one address handle, and all work in their handlers. */
#include "bench.h"

static struct ib_mad_agent *agents[ENDS];
static struct ib_ah *handles[ENDS];

static struct ib_mad_send_buf *new_buffer(int end, u32 qpn, u16 pkey_index)
{
	struct ib_mad_send_buf *buf;

	buf = ib_create_send_mad(agents[end], qpn, pkey_index, 0, ECHO_HEADERS, ECHO_PAYLOAD,
				 GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (!IS_ERR(buf))
		buf->ah = handles[end];
	return buf;
}

static int post(struct ib_mad_send_buf *buf)
{
	int err = ib_post_send_mad(buf, NULL);

	if (err)
		ib_free_send_mad(buf);
	return err;
}

static int stock_request(u32 number)
{
	struct ib_mad_send_buf *buf = new_buffer(REQUESTER, 1, 0);
	struct ib_vendor_mad *mad;

	if (IS_ERR(buf))
		return PTR_ERR(buf);
	mad = buf->mad;
	mad->mad_hdr.base_version = IB_MGMT_BASE_VERSION;
	mad->mad_hdr.mgmt_class = ECHO_CLASS;
	mad->mad_hdr.class_version = ECHO_VERSION;
	mad->mad_hdr.method = IB_MGMT_METHOD_GET;
	mad->mad_hdr.attr_id = cpu_to_be16(ECHO_ATTR);
	mad->mad_hdr.tid = cpu_to_be64((u64)agents[REQUESTER]->hi_tid << 32 | number);
	mad->oui[1] = ECHO_OUI >> 8;
	mad->oui[2] = ECHO_OUI & 0xff;
	bench_fill(mad->data, number);
	buf->timeout_ms = ECHO_TIMEOUT_MS;
	buf->context[0] = (void *)(uintptr_t)number;
	return post(buf);
}

static void reply_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
			   struct ib_mad_recv_wc *wc)
{
	if (buf)
		bench_check(wc->recv_buf.mad, wc->mad_len, (uintptr_t)buf->context[0]);
	ib_free_recv_mad(wc);
}

/* It succeeds only once its reply has been received. */
static void request_done(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	ib_free_send_mad(wc->send_buf);
	bench_completed(wc->status == IB_WC_SUCCESS ? 0 : -EIO);
}

static void request_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *unused,
			     struct ib_mad_recv_wc *wc)
{
	struct ib_mad_send_buf *buf = new_buffer(RESPONDER, wc->wc->src_qp, wc->wc->pkey_index);
	int err = PTR_ERR_OR_ZERO(buf);

	if (!err) {
		struct ib_mad *mad = buf->mad;

		memcpy(mad, wc->recv_buf.mad, sizeof(*mad));
		mad->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
		err = post(buf);
	}
	if (err)
		bench_fail(err);
	ib_free_recv_mad(wc);
}

static void reply_done(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	ib_free_send_mad(wc->send_buf);
}

static int open_agent(int end, struct ib_mad_reg_req *req, ib_mad_send_handler sent,
		      ib_mad_recv_handler received)
{
	struct ib_device *device = ibmf_port_device(bench_ends[end].port);
	struct ibmf_addr *peer = &bench_ends[!end].addr;
	u32 port = ibmf_port_num(bench_ends[end].port);
	struct rdma_ah_attr attr = { .type = rdma_ah_find_type(device, port) };

	agents[end] = ib_register_mad_agent(device, port, IB_QPT_GSI, req, 0, sent, received,
					    NULL, 0);
	if (IS_ERR(agents[end]))
		return PTR_ERR(agents[end]);
	rdma_ah_set_port_num(&attr, port);
	rdma_ah_set_dlid(&attr, peer->lid);
	if (peer->flags & IBMF_ADDR_GRH)
		rdma_ah_set_grh(&attr, &peer->gid, 0, peer->sgid_index, peer->hop_limit, 0);
	handles[end] = rdma_create_user_ah(agents[end]->qp->pd, &attr, NULL);
	return PTR_ERR_OR_ZERO(handles[end]);
}

static int stock_open(void)
{
	struct ib_mad_reg_req req = {
		.mgmt_class = ECHO_CLASS,
		.mgmt_class_version = ECHO_VERSION,
		.oui = { 0, ECHO_OUI >> 8, ECHO_OUI & 0xff },
		.method_mask = { BIT(IB_MGMT_METHOD_GET) },
	};

	return open_agent(RESPONDER, &req, reply_done, request_received) ?:
	       open_agent(REQUESTER, NULL, request_done, reply_received);
}

static void stock_close(void)
{
	for (int end = 0; end < ENDS; end++) {
		if (!IS_ERR_OR_NULL(agents[end]))
			ib_unregister_mad_agent(agents[end]);
		if (!IS_ERR_OR_NULL(handles[end]))
			rdma_destroy_ah(handles[end], RDMA_DESTROY_AH_SLEEPABLE);
		agents[end] = NULL;
		handles[end] = NULL;
	}
}

const struct bench_stack bench_stock = { stock_open, stock_request, stock_close };
