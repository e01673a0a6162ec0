/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The request layer: a send, from its acceptance to its one completion.
 *
 * Every accepted send is a request here, whether or not it expects a reply. The
 * request borrows the message, and ibmf_request_free() gives it back.
 *
 * The client's lock guards everything here, unless a comment says otherwise.
 */
#ifndef IBMF_REQUEST_H
#define IBMF_REQUEST_H

#include "../transfer/transfer.h"

enum ibmf_request_state {
	IBMF_REQUEST_NEW,
	IBMF_REQUEST_BACKLOG,		/* waiting for room in the windows */
	IBMF_REQUEST_SENDING,		/* going out: one way, or by RMPP */
	IBMF_REQUEST_WAITING,		/* for its reply to begin, or for the next try */
	IBMF_REQUEST_RECEIVING,		/* its reply is in reassembly */
	IBMF_REQUEST_DONE,		/* it has its outcome, and holds only the two messages */
};

/* What is to be sent. The hold on the destination passes to the request, even if it is refused. */
struct ibmf_submission {
	struct ibmf_msg *msg;
	struct ibmf_qp *qp;
	struct ibmf_dest *dest;
	const struct ibmf_send_attr *attr;
	struct ibmf_waiter *waiter;	/* only the layer above knows what this is */
	bool expects_reply;
	bool rmpp;
};

/* The client's lock guards it. ibmf_request_free() frees it, or keeps it as a spare. */
struct ibmf_request {
	struct ibmf_spare spare;
	enum ibmf_request_state state;	/* only set_state() changes it */
	bool paced;			/* by the windows: it asks, and expects an answer */
	struct ibmf_send_attr attr;	/* with the defaults filled in */
	struct ibmf_waiter *waiter;
	struct list_head link;		/* in requests->all */
	struct hlist_node table_node;	/* hashed if it can be answered */
	u64 key;

	struct ibmf_transfer transfer;	/* it has the message */
	struct ibmf_tx tx;

	struct ibmf_timer timer;
	u32 timeout_ms;			/* of this try */
	u32 retries_left;
	union {
		struct list_head backlog_node;	/* in the state BACKLOG */
		struct {
			ktime_t began;		/* its first try */
			ktime_t try_began;
		};
	};
	struct ibmf_exchange exchange;	/* if it is paced, from its first packet on */

	int status;			/* these two are the outcome */
	struct ibmf_msg *reply;
};

/* What the layer above provides. */
struct ibmf_request_ops {
	/* Called once for each accepted request. It must see to ibmf_request_free(). */
	void (*done)(struct ibmf_request *request);
	/* These two are as in struct ibmf_transfer_ops, for unsolicited messages of any length. */
	bool (*admit)(struct ibmf_qp *qp, const struct ibmf_incoming *in);
	void (*arrived)(struct ibmf_msg *msg);
};

#define IBMF_TABLE_MIN_BITS 4

/* The requests that can be answered, by class and TID. Several may have one key. */
struct ibmf_request_table {
	struct hlist_head *buckets;
	unsigned int bits;
	unsigned int count;
	struct hlist_head first_buckets[1 << IBMF_TABLE_MIN_BITS];
};

/* This layer's part of a client, with which it is freed. */
struct ibmf_requests {
	const struct ibmf_request_ops *ops;
	struct list_head all;		/* those without an outcome, oldest first */
	struct ibmf_spares spares;
	unsigned int unpaced;
	u32 next_tid;
	struct ibmf_request_table table;

	/* window.c */
	struct list_head open_dests;	/* those with a backlog, and room in their own window */
	u32 in_flight;
	u32 in_backlog;
};

static inline struct ibmf_msg *ibmf_request_msg(const struct ibmf_request *request)
{
	return request->transfer.msg;
}

static inline struct ibmf_client *ibmf_request_client(const struct ibmf_request *request)
{
	return request->transfer.msg->client;
}

/* request.c. The first four are called without the client's lock. */
int ibmf_request_cache_init(void);
void ibmf_request_cache_exit(void);
int ibmf_requests_init(struct ibmf_requests *requests, struct ibmf_client *client,
		       struct ibmf_transfers *transfers, const struct ibmf_request_ops *ops);
void ibmf_requests_exit(struct ibmf_client *client);

int ibmf_request_submit(const struct ibmf_submission *send);
void ibmf_request_cancel(struct ibmf_request *request, int status);
void ibmf_request_free(struct ibmf_request *request);
struct ibmf_request *ibmf_request_find(struct ibmf_client *client, const struct ibmf_incoming *in);
void ibmf_request_take_reply(struct ibmf_request *request, struct ibmf_msg *reply);
void ibmf_requests_end(struct ibmf_client *client, const struct ibmf_qp *qp, int status);
void __ibmf_requests_advance(struct ibmf_client *client);

/* Work that is left for the moment before the lock is dropped, so that nothing recurses. */
static inline void ibmf_requests_advance(struct ibmf_client *client)
{
	if (!list_empty(&client->requests->open_dests) || !list_empty(&client->wire->unposted))
		__ibmf_requests_advance(client);
}

/* receive.c */
void ibmf_receive(struct ibmf_qp *qp, const struct ibmf_incoming *in);

/* table.c */
void ibmf_request_table_init(struct ibmf_request_table *table);
void ibmf_request_table_exit(struct ibmf_request_table *table);
struct ibmf_request *ibmf_request_table_find(const struct ibmf_request_table *table, u64 key);
void ibmf_request_table_add(struct ibmf_request_table *table, struct ibmf_request *request);
void ibmf_request_table_remove(struct ibmf_request_table *table, struct ibmf_request *request);

/* window.c */
int ibmf_window_enter(struct ibmf_request *request);
void ibmf_window_leave(struct ibmf_request *request);
struct ibmf_request *ibmf_window_admit(struct ibmf_client *client);

#endif
