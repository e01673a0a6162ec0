// SPDX-License-Identifier: GPL-2.0-only
/* RMPP's ACK, STOP and ABORT. They go straight to the wire, and nothing waits for their fate. */
#include "transfer.h"

#include <trace/events/ibmf.h>

static void send_control(struct ibmf_qp *qp, const struct ibmf_addr *peer,
			 const struct ib_mad_hdr *hdr, bool flip, const struct ib_rmpp_hdr *rmpp)
{
	union ibmf_transfer_hdr control;

	if (qp->client->closed == -ENODEV)
		return;
	memcpy(&control, hdr, ib_get_mad_data_offset(hdr->mgmt_class));
	if (flip)
		control.mad.method ^= IB_MGMT_METHOD_RESP;
	*ibmf_mad_rmpp((void *)control.bytes) = *rmpp;
	ibmf_control_send(qp, peer, (void *)control.bytes);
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
	ibmf_count_fault(qp->client, IBMF_LOG_RMPP_ABORT, peer, hdr, !received, status);
	trace_ibmf_drop(qp->client, hdr, stop ? "rmpp stop" : "rmpp abort");
	send_control(qp, peer, hdr, received, &rmpp);
}
