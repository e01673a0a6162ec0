/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_MESSAGE_H
#define IBMF_MESSAGE_H

#include "client.h"

enum ibmf_msg_state {
	IBMF_MSG_IDLE,		/* not being sent */
	IBMF_MSG_BACKLOG,	/* waiting for room in the windows */
	IBMF_MSG_SENDING,	/* going out: one way, or by RMPP */
	IBMF_MSG_WAITING,	/* for its reply to begin */
	IBMF_MSG_RECEIVING,	/* its reply is in reassembly */
	IBMF_MSG_DONE,		/* it has its outcome, and its callback is queued */
};

/* Under its client's lock while ibmf has it; otherwise its owner's alone. */
struct ibmf_msg {
	struct ibmf_client *client;
	struct ib_mad_hdr *hdr;		/* the buffer: packet, or one of its own if longer */
	u32 len;
	enum ibmf_msg_state state;
	struct ibmf_callback callback;

	/* As a received message. */
	struct ibmf_addr source;
	u32 source_qp_id;		/* 0 if it was not received */
	u32 reassembly_bytes;		/* of the client's share, until it is handed over */
	bool holds_recv_wqe;		/* likewise */

	/* As a send. */
	bool control;			/* ibmf's own RMPP packet, and no message of the client's */
	bool response;			/* by its method */
	bool expects_reply;
	bool indexed;			/* it is in send_table */
	bool in_window;
	bool posted;			/* at least once */
	bool wqe_listens;
	bool arrived;			/* RMPP has shown that the peer has all of it */
	u8 rmpp_status;
	int status;
	u32 timeout_ms;			/* of this try */
	u32 retries_left;
	struct ibmf_send_attr attr;	/* with the defaults filled in */
	struct ibmf_dest *dest;
	struct list_head link;		/* in client->sends */
	struct list_head queue;		/* in the backlog, or parked for an AH or a WQE */
	struct rhlist_head hash;
	u64 key;
	struct ibmf_timer timer;
	struct ibmf_exchange exchange;	/* of a request, from its first packet on */
	ktime_t began;			/* its first try */
	ktime_t try_began;
	struct ibmf_wqe *wqe;		/* the packet whose fate it awaits */
	struct ibmf_outbound *outbound;	/* if it goes by RMPP */
	struct ibmf_inbound *inbound;	/* in IBMF_MSG_RECEIVING */
	struct ibmf_msg *reply;
	struct completion *waiter;	/* of a blocking call */

	u8 packet[IB_MGMT_MAD_SIZE] __aligned(8);
};

/* Requests are what the windows pace. */
static inline bool ibmf_msg_is_request(const struct ibmf_msg *msg)
{
	return msg->expects_reply && !msg->response;
}

int ibmf_messages_init(void);
void ibmf_messages_exit(void);

struct ibmf_msg *ibmf_msg_alloc_control(struct ibmf_client *client);
struct ibmf_msg *ibmf_msg_alloc_received(struct ibmf_client *client, const struct ib_mad_hdr *hdr,
					 u32 len, const struct ibmf_addr *source, u32 qp_id);
int ibmf_msg_grow(struct ibmf_msg *msg, u32 size);
void ibmf_msg_hand_over(struct ibmf_msg *msg);
void ibmf_msg_discard(struct ibmf_msg *msg);
void ibmf_client_fault(struct ibmf_client *client, enum ibmf_log_event fault,
		       const struct ibmf_addr *peer, const struct ib_mad_hdr *hdr, bool sent,
		       u16 detail);
void ibmf_msg_count_drop(struct ibmf_client *client, const struct ibmf_addr *source,
			 const struct ib_mad_hdr *hdr, u16 detail);

#endif
