/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_MESSAGE_H
#define IBMF_MESSAGE_H

#include "client.h"

/* A place in a client's queue of callbacks. */
struct ibmf_callback {
	struct list_head node;
	enum {
		IBMF_CALLBACK_DONE,
		IBMF_CALLBACK_RECV,
		IBMF_CALLBACK_EVENT,
	} kind;
};

/*
 * A buffer, and where it came from. While ibmf has it, which is from a send's
 * acceptance or a packet's arrival until the callback, the client's lock guards
 * it. At other times it is its owner's alone. ibmf_msg_free() frees it.
 */
struct ibmf_msg {
	struct ibmf_spare spare;
	struct ibmf_client *client;
	struct ib_mad_hdr *hdr;		/* the buffer: packet, or one of its own if longer */
	struct ibmf_request *request;	/* while it is being sent, or NULL */
	struct ibmf_callback callback;
	u32 len;

	/* What RMPP has shown about its latest send. */
	u8 rmpp_status;
	bool rmpp_arrived;

	/*
	 * A received message holds these three of the client's shares until it is handed
	 * over. They are not cleared then, so it must not be discarded afterwards.
	 */
	bool holds_recv_wqe;
	bool holds_queue_share;
	u32 reassembly_bytes;
	struct ibmf_addr source;
	u64 source_qp_id;		/* 0 if it was not received */

	u8 packet[IB_MGMT_MAD_SIZE] __aligned(8);
};

int ibmf_messages_init(void);
void ibmf_messages_exit(void);
void ibmf_msg_free_spares(struct ibmf_client *client);

/* These need the client's lock. */
struct ibmf_msg *ibmf_msg_alloc_received(struct ibmf_client *client, const struct ib_mad_hdr *hdr,
					 u32 len, const struct ibmf_addr *source, u64 qp_id);
bool ibmf_msg_take_recv_wqe(struct ibmf_msg *msg);
void ibmf_msg_charge_peer(struct ibmf_msg *msg);
int ibmf_msg_grow(struct ibmf_msg *msg, u32 size);
void ibmf_msg_hand_over(struct ibmf_msg *msg);
void ibmf_msg_free_locked(struct ibmf_msg *msg);
void ibmf_msg_discard(struct ibmf_msg *msg);

void ibmf_count_fault(struct ibmf_client *client, enum ibmf_log_event fault,
		      const struct ibmf_addr *peer, const struct ib_mad_hdr *hdr, bool sent,
		      u16 detail);
void ibmf_count_drop(struct ibmf_client *client, const struct ibmf_addr *source,
		     const struct ib_mad_hdr *hdr, u16 detail);
void ibmf_count_unmatched(struct ibmf_client *client, const struct ib_mad_hdr *hdr);

#endif
