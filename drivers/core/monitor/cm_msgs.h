/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_CM_MSGS_H
#define IBMF_CM_MSGS_H

#include <rdma/ib_cm.h>

/* The attribute IDs of the CM's messages, in host order. */
enum ibmf_cm_type {
	IBMF_CM_REQ = 0x10,
	IBMF_CM_MRA,
	IBMF_CM_REJ,
	IBMF_CM_REP,
	IBMF_CM_RTU,
	IBMF_CM_DREQ,
	IBMF_CM_DREP,
	IBMF_CM_SIDR_REQ,
	IBMF_CM_SIDR_REP,
	IBMF_CM_LAP,
	IBMF_CM_APR,
};

/* It stands for every reason that the specification does not define, so their number is bounded. */
#define IBMF_CM_UNKNOWN_REASON	0xffff
#define IBMF_CM_LONGEST_WAIT_MS	(3600 * MSEC_PER_SEC)

struct ibmf_cm_fields {
	enum ibmf_cm_type type;
	u32 sender_id;			/* these two are communication IDs, or a request ID */
	u32 receiver_id;
	u64 service_id;			/* of REQ and SIDR_REQ */
	u32 wait_ms;			/* what an MRA asks for */
	u16 reason;			/* of a REJ or a SIDR_REP that refuses, and otherwise 0 */
};

bool ibmf_cm_decode(struct ibmf_cm_fields *fields, const struct ib_mad_hdr *hdr, u32 len);

#endif
