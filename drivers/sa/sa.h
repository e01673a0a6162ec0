/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_SA_SA_H
#define IBMF_SA_SA_H

#include <linux/xarray.h>
#include <rdma/ibmf_sa.h>

#include "wire.h"

enum sa_state {
	SA_HELD,
	SA_POSTED,
	SA_RECALLED,
};

struct sa_request {
	struct list_head node;
	struct ibmf_sa *sa;
	struct ibmf_msg *msg;
	struct sa_expected expected;
	enum sa_state state;
	bool canceled;
	u32 id;
	/* A reply or an error pointer. */
	struct ibmf_sa_reply *outcome;
	/* Without a callback, a task waits for @finished. */
	ibmf_sa_done_t done;
	void *context;
	struct completion finished;
};

struct ibmf_sa {
	struct ib_device *device;
	u32 port_num;
	struct ibmf_send_attr send;
	u64 sm_key;
	struct workqueue_struct *wq;
	struct work_struct deliver;
	struct delayed_work retry;
	void (*changed)(struct ibmf_sa *sa, const struct ibmf_addr *sm, void *context);
	void (*event)(struct ibmf_sa *sa, const struct ibmf_sa_event *event, void *context);
	void *context;

	/*
	 * Guards all that follows, and the requests on @pending. ibmf's callbacks take it, so
	 * it is not held across ibmf_unregister(), which waits for them.
	 */
	struct mutex lock;
	/* NULL before binding is complete, and once release has begun. */
	struct ibmf_client *client;
	struct sa_listener *listener;	/* likewise, and without traps; release frees it */
	struct ibmf_dest *dest;
	struct ibmf_addr addr;
	unsigned long checked;
	bool forgotten;			/* @changed is owed, once the SA can be found */
	bool change_due;
	struct list_head pending;
	struct list_head finished;
	unsigned int recalled;
	struct xarray ids;
	u32 next_id;
};

static inline void sa_deliver_soon(struct ibmf_sa *sa)
{
	queue_work(sa->wq, &sa->deliver);
}

/* handle.c */
int sa_handles_init(void);
void sa_handles_exit(void);

/* chardev.c */
int sa_chardev_init(void);
void sa_chardev_exit(void);

/* sm.c; both need the lock. */
int sa_follow_sm(struct ibmf_sa *sa);
void sa_recheck_sm(struct ibmf_sa *sa);

/* query.c; both take the lock. */
void sa_deliver_outcomes(struct ibmf_sa *sa);
void sa_request_done(struct ibmf_msg *msg, struct ibmf_msg *reply, int status, void *context);

#endif
