/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_CLIENT_H
#define IBMF_CLIENT_H

#include "port.h"
#include "timer.h"

#define IBMF_EVENT_COUNT (IBMF_EVENT_REMOVED + 1)

/* A place in a client's queue of callbacks. */
struct ibmf_callback {
	struct list_head node;
	enum {
		IBMF_CALLBACK_DONE,
		IBMF_CALLBACK_RECV,
		IBMF_CALLBACK_EVENT,
	} kind;
};

struct ibmf_client {
	/* The registration holds a reference, as do messages and the handles given out. */
	struct kref ref;
	struct ibmf_port *port;
	struct ibmf_client_attr attr;	/* with the defaults filled in */
	u32 qpn;			/* 0 or 1 */
	struct ibmf_qp *agent;		/* valid until it is detached */
	u32 hi_tid;			/* the agent's, by which ib_mad routes replies */
	struct ibmf_account account;
	struct list_head node;		/* port->lock */
	struct list_head server_node;	/* port->route_lock */

	struct mutex teardown_lock;	/* closing QPs, ibmf_qp_modify(), and this */
	bool detached;

	struct mutex lock;		/* all that follows */
	int closed;			/* 0, or the error for whoever asks for more */
	bool unregistered;
	unsigned int verbs_users;	/* tasks that are calling the device without the lock */
	wait_queue_head_t quiet;	/* verbs, callbacks or a QP have come to rest */
	struct ibmf_timers timers;

	/* callback.c */
	struct list_head callbacks;
	struct task_struct *callback_task;	/* a task may look for itself here unlocked */
	struct work_struct callback_work;
	struct ibmf_callback events[IBMF_EVENT_COUNT];

	/* destination.c */
	struct rhashtable dest_table;
	struct ibmf_dest *recent_dest;	/* packets come in bursts, and hashing is dear */
	struct list_head cached_dests;	/* those with an address handle */
	struct list_head idle_dests;	/* of them, those that nobody holds, oldest first */
	unsigned int dest_count;
	unsigned int resolvers;		/* address handles that workers have yet to make */
	unsigned int addr_epoch;	/* moves when address handles go stale */

	/* transaction.c and window.c */
	struct list_head sends;
	struct rhltable send_table;	/* by class and TID, those that can be answered */
	struct list_head open_dests;	/* those with a backlog, and room in their own window */
	u32 in_window;
	u32 in_backlog;
	u32 controls;			/* RMPP control packets on their way out */
	u32 unpaced;			/* sends that no window holds back, apart from those */
	struct ibmf_share response_bytes;	/* of those that go by RMPP */
	u32 next_tid;

	/* receive.c and inbound.c */
	u32 arrivals;			/* unsolicited messages, in reassembly or queued */
	struct ibmf_share recv_wqes;
	struct ibmf_share reassembly;
	struct rhashtable inbound_table;
	struct ibmf_inbound *recent_inbound;	/* like recent_dest */
	struct list_head inbound;
	struct list_head lingering;	/* oldest first */
	unsigned int inbound_count;	/* both lists */

	/* alternate.c and datagram.c */
	struct list_head alternates;
	struct list_head unflushed;	/* alternates with sends that the device has yet to see */
	unsigned int alternate_count;
	bool opening_automatic;		/* waited for unlocked, on quiet */
};

#define ibmf_client_inc(client, stat) ibmf_account_inc(&(client)->account, stat)
#define ibmf_client_dec(client, stat) ibmf_account_dec(&(client)->account, stat)
#define ibmf_port_inc(port, stat) atomic64_inc(&(port)->stats.stat)
#define ibmf_port_dec(port, stat) atomic64_dec(&(port)->stats.stat)

static inline struct ibmf_client *ibmf_client_hold(struct ibmf_client *client)
{
	kref_get(&client->ref);
	return client;
}

static inline bool ibmf_client_raw_rmpp(const struct ibmf_client *client)
{
	return client->attr.flags & IBMF_CLIENT_RAW_RMPP;
}

/* Brackets a use of the device during which the lock is dropped. Detaching waits for it. */
static inline void ibmf_client_enter_verbs(struct ibmf_client *client)
{
	lockdep_assert_held(&client->lock);
	client->verbs_users++;
}

static inline void ibmf_client_leave_verbs(struct ibmf_client *client)
{
	lockdep_assert_held(&client->lock);
	if (!--client->verbs_users)
		wake_up_all(&client->quiet);
}

/* client.c */
void ibmf_client_put(struct ibmf_client *client);
void ibmf_clients_notify(struct ibmf_port *port, enum ibmf_event event);
void ibmf_clients_revoke(struct ibmf_port *port);
bool ibmf_clients_serve(struct ibmf_port *port, const struct ib_mad_hdr *hdr, u8 method);

/* callback.c */
void ibmf_callbacks_init(struct ibmf_client *client);
void ibmf_callbacks_drop_unsolicited(struct ibmf_client *client);
void ibmf_callbacks_finish(struct ibmf_client *client);
void ibmf_callback_event(struct ibmf_client *client, enum ibmf_event event);
void ibmf_client_unlock(struct ibmf_client *client);
void ibmf_client_unlock_deliver(struct ibmf_client *client);

static inline bool ibmf_in_callback(const struct ibmf_client *client)
{
	return READ_ONCE(client->callback_task) == current;
}

#endif
