/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one rule for a resource that parties share: a party may hold no more than
 * it leaves free. So one takes half at most, a second a quarter, and a modest
 * one still finds some beside them.
 *
 * A quota is such a resource of a port, and a share is one client's part of it.
 * The same rule divides a client's transfers and its queue among its peers.
 */
#ifndef IBMF_QUOTA_H
#define IBMF_QUOTA_H

#include <linux/atomic.h>

struct ibmf_quota {
	atomic_long_t free;
};

/* One client's part of a quota, under the client's lock. */
struct ibmf_share {
	struct ibmf_quota *quota;
	long held;
};

static inline void ibmf_quota_init(struct ibmf_quota *quota, long size)
{
	atomic_long_set(&quota->free, size);
}

/* @reserve is a part of the quota that this use must pretend is not there. */
static inline bool ibmf_share_take(struct ibmf_share *share, long amount, long reserve)
{
	long free = atomic_long_read(&share->quota->free);

	/* Taking first and giving back would let a refused client cause another's refusal. */
	do {
		if (free - amount - reserve < share->held + amount)
			return false;
	} while (!atomic_long_try_cmpxchg(&share->quota->free, &free, free - amount));
	share->held += amount;
	return true;
}

static inline void ibmf_share_give(struct ibmf_share *share, long amount)
{
	share->held -= amount;
	atomic_long_add(amount, &share->quota->free);
}

#endif
