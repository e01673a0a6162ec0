/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_TRANSACTION_H
#define IBMF_TRANSACTION_H

#include "message.h"

struct ibmf_incoming;
struct ibmf_outgoing;

/* Not an error: the send is on a list, and will be resumed when it can go on. */
#define IBMF_PARKED 1

/* A reply may come while an RMPP request is still going out: it proves that all has arrived. */
static inline bool ibmf_txn_awaits_reply(const struct ibmf_msg *msg)
{
	return msg->expects_reply && msg->state != IBMF_MSG_RECEIVING;
}

/* transaction.c; all but the first two need the client's lock. */
int ibmf_txn_init_client(struct ibmf_client *client);
void ibmf_txn_exit_client(struct ibmf_client *client);

int ibmf_txn_submit(struct ibmf_msg *msg, bool rmpp);
int ibmf_txn_post(struct ibmf_msg *msg, const struct ibmf_outgoing *out, bool track);
void ibmf_txn_await_reply(struct ibmf_msg *msg);
void ibmf_txn_reply_begins(struct ibmf_msg *msg, struct ibmf_inbound *inbound);
void ibmf_txn_take_reply(struct ibmf_msg *msg, struct ibmf_msg *reply);
void ibmf_txn_finish(struct ibmf_msg *msg, int status);
void ibmf_txn_cancel(struct ibmf_msg *msg, int status);
void ibmf_txn_hand_back(struct ibmf_msg *msg);
void ibmf_txn_fail_all(struct ibmf_client *client, const struct ibmf_qp *qp, int status);

struct ibmf_msg *ibmf_txn_find(struct ibmf_client *client, const struct ibmf_incoming *in);
void ibmf_txn_wqe_returned(struct ibmf_msg *msg, int status);
void ibmf_txn_resume_all(struct list_head *parked, int error);
void ibmf_txn_resume_qp(struct ibmf_qp *qp);
void __ibmf_txn_advance(struct ibmf_client *client);

/* Work that is left for the moment before the lock is dropped, so that nothing recurses. */
static inline void ibmf_txn_advance(struct ibmf_client *client)
{
	if (!list_empty(&client->open_dests) || !list_empty(&client->unflushed))
		__ibmf_txn_advance(client);
}

/* receive.c */
void ibmf_receive(struct ibmf_qp *qp, const struct ibmf_incoming *in);
void ibmf_receive_unmatched(struct ibmf_client *client, const struct ib_mad_hdr *hdr);
bool ibmf_arrival_begin(struct ibmf_qp *qp, const struct ibmf_incoming *in);
void ibmf_arrival_end(struct ibmf_client *client);
void ibmf_arrival_queue(struct ibmf_msg *msg);

#endif
