/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RMPP_TRIAL_H
#define RMPP_TRIAL_H

#include <kunit/test.h>

#include "../../drivers/core/transfer/rmpp.h"

#define TRIAL_RTT	((s64)NSEC_PER_MSEC)
#define TRIAL_SEG_LEN	IB_MGMT_VENDOR_DATA
#define TRIAL_SHAPE	((struct ibmf_rmpp_shape){ IB_MGMT_VENDOR_HDR, TRIAL_SEG_LEN })

/* The end that is not ibmf's, if there is one. */
enum trial_peer {
	PEER_IBMF,
	PEER_ACKS_WINDOW_ENDS,		/* receives as Linux does */
	PEER_DISCARDS_DISORDER,		/* the same, but keeps nothing after a hole */
	PEER_RESENDS_WINDOWS,		/* sends as Linux does */
};

/* One transfer over a simulated network. */
struct trial {
	enum trial_peer peer;
	u32 len;
	bool hide_total;
	s64 lag;			/* added to the round trip, unknown to the sender */
	u32 seed;
	u32 loss, repeats, reordering;	/* percentages, in each direction */
	u32 lose_data, lose_ack;	/* one packet to lose, counting from 1 */
	u32 repeat_data;		/* likewise, to deliver twice */
};

struct trial_result {
	s64 duration;			/* until the sender has the final ACK */
	u32 segments, data, acks;	/* of the message; packets sent each way */
	u32 silences;
};

/* Fails the test unless both ends keep to the protocol and each byte is stored exactly once. */
struct trial_result trial_run(struct kunit *test, const struct trial *trial);

#endif
