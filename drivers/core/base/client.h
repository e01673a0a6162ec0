/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The part of a client that every layer shares. Each layer keeps the rest in a
 * struct of its own, which only that layer's header defines, so a file cannot
 * reach the state of a layer above it.
 */
#ifndef IBMF_CLIENT_H
#define IBMF_CLIENT_H

#include "../port.h"
#include "../spare.h"
#include "peer.h"
#include "timer.h"

/*
 * The last reference frees it. The registration holds one, and so does each of the client's
 * messages, destinations, QPs and resolvers.
 */
struct ibmf_client {
	/* These are set before it is registered. The account has its own rules of locking. */
	struct kref ref;
	void (*release)(struct kref *ref);
	struct ibmf_port *port;
	struct ibmf_client_attr attr;	/* with the defaults filled in */
	u32 qpn;			/* 0 or 1 */
	struct ibmf_callbacks *callbacks;
	struct ibmf_requests *requests;
	struct ibmf_transfers *transfers;
	struct ibmf_wire *wire;
	struct ibmf_account account;

	struct mutex teardown_lock;	/* detaching, closing a QP, and ibmf_qp_modify() */

	struct mutex lock;		/* all that follows, and each layer's struct */
	int closed;			/* 0, or the error for whoever asks for more */
	unsigned int verbs_users;	/* tasks that are calling the device without the lock */
	wait_queue_head_t quiet;	/* verbs, callbacks or a QP have come to rest */
	struct ibmf_timers timers;
	struct ibmf_share recv_wqes;	/* these three are held by messages not yet delivered */
	struct ibmf_share reassembly;
	struct rb_root queue_shares;	/* by peer */

	/*
	 * The task that runs its callbacks, their work item while a run passes to the
	 * worker, or NULL. It is set and cleared under the lock, and only the runner
	 * passes it on without. Anyone may compare it with current.
	 */
	void *runner;
	/* Freed messages. They are the runner's, and the lock's only while there is no runner. */
	struct ibmf_spares spare_msgs;
};

#define ibmf_client_inc(client, stat) ibmf_account_inc(&(client)->account, stat)
#define ibmf_client_dec(client, stat) ibmf_account_dec(&(client)->account, stat)
/* For a counter that is only ever written under the client's lock. It takes no atomic operation. */
#define ibmf_client_add_locked(client, stat, amount) \
	ibmf_stat_add(&(client)->account.sum.stats.stat, amount)
#define ibmf_port_inc(port, stat) atomic64_inc(&(port)->stats.stat)
#define ibmf_port_dec(port, stat) atomic64_dec(&(port)->stats.stat)

static inline struct ibmf_client *ibmf_client_hold(struct ibmf_client *client)
{
	kref_get(&client->ref);
	return client;
}

static inline void ibmf_client_put(struct ibmf_client *client)
{
	kref_put(&client->ref, client->release);
}

static inline void ibmf_client_lock(struct ibmf_client *client)
{
	mutex_lock(&client->lock);
}

/*
 * This is the one call that goes up the layers, to client/callback.c. Before it drops the lock, it
 * starts the requests and callbacks that the holder has made possible, so that nothing recurses.
 */
void __ibmf_client_unlock(struct ibmf_client *client, bool in_handler);

static inline void ibmf_client_unlock(struct ibmf_client *client)
{
	__ibmf_client_unlock(client, false);
}

/* For the handler of a completion or a timer, in which inline callbacks may run. */
static inline void ibmf_client_unlock_handler(struct ibmf_client *client)
{
	__ibmf_client_unlock(client, true);
}

/* Drops the lock while it sleeps. Whoever makes @condition true wakes client->quiet. */
#define ibmf_client_wait(client, condition) do {					\
	struct ibmf_client *__client = (client);					\
											\
	wait_event_cmd(__client->quiet, condition, mutex_unlock(&__client->lock),	\
		       mutex_lock(&__client->lock));					\
} while (0)

static inline bool ibmf_in_callback(const struct ibmf_client *client)
{
	return READ_ONCE(client->runner) == current;
}

static inline bool ibmf_in_inline_callback(const struct ibmf_client *client)
{
	return client->attr.flags & IBMF_CLIENT_INLINE && ibmf_in_callback(client);
}

static inline bool ibmf_client_raw_rmpp(const struct ibmf_client *client)
{
	return client->attr.flags & IBMF_CLIENT_RAW_RMPP;
}

/*
 * So many places at the head of a client's queue are charged to no peer, which spares a client that
 * keeps up the cost. A handler takes no more packets at once, so an inline client never drops one.
 */
static inline u32 ibmf_client_burst(const struct ibmf_client *client)
{
	return clamp(min(client->attr.recv_queue / 2, ibmf_limits.recv_wqes / 4), 1U, 64U);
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

#endif
