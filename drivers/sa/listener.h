/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_SA_LISTENER_H
#define IBMF_SA_LISTENER_H

#include "port.h"
#include "queue.h"

struct sa_listener_attr {
	const u16 *traps;
	u32 trap_count;
	u32 queue_len;			/* 0 for the default */
	u64 sm_key;
	/* An event has been queued. It is called under the subscriber's lock, and must not wait. */
	void (*wake)(void *context);
	void *context;
};

/* A handle or an open file, as the port's subscriber sees it. sa_unlisten() frees it. */
struct sa_listener {
	/* These do not change. */
	struct sa_port *port;
	struct sa_listener_attr attr;
	u16 traps[IBMF_SA_MAX_TRAPS];	/* attr.traps points here */

	struct sa_queue queue;		/* it has a lock of its own */

	struct list_head node;		/* the subscriber's lock guards these two */
	int status;			/* as last told */
};

static inline bool sa_listener_wants(const struct sa_listener *listener, u16 trap)
{
	for (u32 i = 0; i < listener->attr.trap_count; i++)
		if (listener->traps[i] == trap)
			return true;
	return false;
}

/* Both block. The caller keeps @port valid until the second returns, which ignores NULL. */
struct sa_listener *sa_listen(struct ibmf_port *port, const struct sa_listener_attr *attr);
void sa_unlisten(struct sa_listener *listener);

#endif
