// SPDX-License-Identifier: GPL-2.0-only
/* Decodes the connection manager's messages: IBA volume 1, chapter 12. */
#include <rdma/ib_mad.h>
#include <rdma/ibta_vol1_c12.h>

#include "cm_msgs.h"

#define LAST_REASON 63

/* A timeout on the wire is 4.096 microseconds times two to its power. */
static u32 wait_ms(u8 exponent)
{
	return min_t(u64, div_u64(4096ULL << exponent, NSEC_PER_MSEC), IBMF_CM_LONGEST_WAIT_MS);
}

static u16 reject_reason(u16 reason)
{
	return reason && reason <= LAST_REASON ? reason : IBMF_CM_UNKNOWN_REASON;
}

/* SIDR refuses with codes of its own. Each has its like among the reasons of a REJ. */
static u16 sidr_reason(u8 status)
{
	static const u16 reasons[] = {
		[IB_SIDR_SUCCESS] = 0,
		[IB_SIDR_UNSUPPORTED] = IB_CM_REJ_INVALID_SERVICE_ID,
		[IB_SIDR_REJECT] = IB_CM_REJ_CONSUMER_DEFINED,
		[IB_SIDR_NO_QP] = IB_CM_REJ_NO_QP,
		[IB_SIDR_REDIRECT] = IB_CM_REJ_PORT_CM_REDIRECT,
		[IB_SIDR_UNSUPPORTED_VERSION] = IB_CM_REJ_INVALID_CLASS_VERSION,
	};

	return status < ARRAY_SIZE(reasons) ? reasons[status] : IBMF_CM_UNKNOWN_REASON;
}

/* Returns false for a message that is cut short, or of a type that the CM does not have. */
bool ibmf_cm_decode(struct ibmf_cm_fields *fields, const struct ib_mad_hdr *hdr, u32 len)
{
	const void *mad = hdr;

	if (len < IB_MGMT_MAD_SIZE)
		return false;
	/* Every message begins with its sender's ID, and most go on with the receiver's. */
	*fields = (struct ibmf_cm_fields){
		.type = be16_to_cpu(hdr->attr_id),
		.sender_id = IBA_GET(CM_RTU_LOCAL_COMM_ID, mad),
		.receiver_id = IBA_GET(CM_RTU_REMOTE_COMM_ID, mad),
	};
	switch (fields->type) {
	case IBMF_CM_REQ:
		fields->service_id = IBA_GET(CM_REQ_SERVICE_ID, mad);
		fields->receiver_id = 0;
		break;
	case IBMF_CM_SIDR_REQ:
		fields->service_id = IBA_GET(CM_SIDR_REQ_SERVICEID, mad);
		fields->receiver_id = 0;
		break;
	case IBMF_CM_SIDR_REP:
		fields->reason = sidr_reason(IBA_GET(CM_SIDR_REP_STATUS, mad));
		fields->receiver_id = fields->sender_id;
		fields->sender_id = 0;
		break;
	case IBMF_CM_MRA:
		fields->wait_ms = wait_ms(IBA_GET(CM_MRA_SERVICE_TIMEOUT, mad));
		break;
	case IBMF_CM_REJ:
		fields->reason = reject_reason(IBA_GET(CM_REJ_REASON, mad));
		break;
	default:
		return fields->type >= IBMF_CM_REQ && fields->type <= IBMF_CM_APR;
	}
	return true;
}
