// SPDX-License-Identifier: GPL-2.0-only
/* RMPP's control packets, and finding the transfer to which a packet belongs. */
#include "destination.h"
#include "transaction.h"
#include "transfer.h"

#include <trace/events/ibmf.h>

void ibmf_transfer_key(struct ibmf_transfer_key *key, const struct ibmf_qp *qp,
		       const struct ibmf_addr *peer, const struct ib_mad_hdr *hdr, bool response)
{
	*key = (struct ibmf_transfer_key){
		.gid = peer->gid,
		.tid = hdr->tid,
		.lid = peer->flags & IBMF_ADDR_GRH ? 0 : peer->lid,
		.qpn = peer->qpn,
		.local_qp_id = qp->id,
		.mgmt_class = hdr->mgmt_class,
		.response = response,
	};
}

/*
 * A control packet is a one-way send that the client never sees, so it waits
 * for an address handle or a WQE like any other. If it cannot go, it is lost.
 */
static void send_control(struct ibmf_qp *qp, const struct ibmf_addr *peer,
			 const struct ib_mad_hdr *hdr, bool flip, const struct ib_rmpp_hdr *rmpp)
{
	struct ibmf_client *client = qp->client;
	struct ibmf_msg *msg;

	if (client->closed == -ENODEV)
		return;
	if (client->controls >= ibmf_limits.max_transfers) {
		ibmf_port_inc(client->port, swqe_allocs_failed);
		return;
	}
	msg = ibmf_msg_alloc_control(client);
	if (!msg)
		return;
	memcpy(msg->packet, hdr, ib_get_mad_data_offset(hdr->mgmt_class));
	if (flip)
		msg->hdr->method ^= IB_MGMT_METHOD_RESP;
	*ibmf_mad_rmpp(msg->hdr) = *rmpp;
	msg->attr.qp = qp;
	msg->dest = ibmf_dest_find(client, peer);
	if (IS_ERR(msg->dest) || ibmf_txn_submit(msg, false))
		ibmf_msg_free(msg);
}

static struct ib_rmpp_hdr control_hdr(u8 type)
{
	return (struct ib_rmpp_hdr){
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = type,
		.rmpp_rtime_flags = IB_MGMT_RMPP_NO_RESPTIME << 3 | IB_MGMT_RMPP_FLAG_ACTIVE,
	};
}

void ibmf_transfer_fill_ack(struct ib_rmpp_hdr *rmpp, u32 seg, u32 window)
{
	*rmpp = control_hdr(IB_MGMT_RMPP_TYPE_ACK);
	rmpp->seg_num = cpu_to_be32(seg);
	rmpp->paylen_newwin = cpu_to_be32(window);
}

void ibmf_transfer_ack(struct ibmf_qp *qp, const struct ibmf_addr *peer,
		       const struct ib_mad_hdr *data, u32 seg, u32 window)
{
	struct ib_rmpp_hdr rmpp;

	ibmf_transfer_fill_ack(&rmpp, seg, window);
	send_control(qp, peer, data, true, &rmpp);
}

/* Sends STOP or ABORT, as @status requires. @hdr is a packet that we @received, or sent. */
void ibmf_transfer_abort(struct ibmf_qp *qp, const struct ibmf_addr *peer,
			 const struct ib_mad_hdr *hdr, bool received, u8 status)
{
	bool stop = status == IB_MGMT_RMPP_STATUS_RESX;
	struct ib_rmpp_hdr rmpp;

	if (qp->client->closed == -ENODEV)
		return;
	rmpp = control_hdr(stop ? IB_MGMT_RMPP_TYPE_STOP : IB_MGMT_RMPP_TYPE_ABORT);
	rmpp.rmpp_status = status;
	ibmf_client_fault(qp->client, IBMF_LOG_RMPP_ABORT, peer, hdr, !received, status);
	trace_ibmf_drop(qp->client, hdr, stop ? "rmpp stop" : "rmpp abort");
	send_control(qp, peer, hdr, received, &rmpp);
}

/* A packet can bear on the data that travels with it, or on the data that it answers. */
static bool end_transfer(struct ibmf_qp *qp, const struct ibmf_incoming *in, struct ibmf_msg *send,
			 u8 status, int error)
{
	struct ibmf_inbound *inbound = ibmf_inbound_active(qp, in);

	if (inbound) {
		ibmf_inbound_fail(inbound, status, error);
		return true;
	}
	if (!send || send->state == IBMF_MSG_RECEIVING)
		return false;
	send->rmpp_status = status;
	ibmf_txn_finish(send, error);
	return true;
}

/* @send is the send of ours that the packet's TID names, if it has a response method. */
void ibmf_transfer_receive(struct ibmf_qp *qp, const struct ibmf_incoming *in,
			   struct ibmf_msg *send)
{
	const struct ib_rmpp_hdr *rmpp = ibmf_mad_rmpp(in->hdr);
	u32 seg = be32_to_cpu(rmpp->seg_num);
	u8 status = ibmf_rmpp_check(rmpp);

	if (!status && rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_DATA) {
		ibmf_inbound_data(qp, in, send);
		return;
	}
	if (!ib_response_mad(in->hdr))
		send = ibmf_outbound_response(qp, in);

	if (status) {
		ibmf_transfer_abort(qp, &in->source, in->hdr, true, status);
		end_transfer(qp, in, send, status, -ECONNABORTED);
	} else if (rmpp->rmpp_type != IB_MGMT_RMPP_TYPE_ACK) {
		if (end_transfer(qp, in, send, rmpp->rmpp_status, -ECONNRESET))
			ibmf_client_fault(qp->client, IBMF_LOG_RMPP_ABORT, &in->source, in->hdr,
					  false, rmpp->rmpp_status);
		else
			ibmf_receive_unmatched(qp->client, in->hdr);
	} else if (send && send->outbound) {
		ibmf_outbound_ack(send, seg, be32_to_cpu(rmpp->paylen_newwin));
	} else if (seg) {
		/* A turn-around ACK that comes before the reply is expected, and not needed. */
		ibmf_receive_unmatched(qp->client, in->hdr);
	}
}
