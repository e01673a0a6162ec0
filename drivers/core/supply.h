/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A supply is a bounded resource that a port's clients share. A share may
 * hold no more than it leaves free, so one takes half at most, and however
 * many greedy ones there are, a modest one still finds some.
 */
#ifndef IBMF_SUPPLY_H
#define IBMF_SUPPLY_H

#include <linux/atomic.h>

struct ibmf_supply {
	atomic_long_t free;
};

/* One client's part of a supply, under the client's lock. */
struct ibmf_share {
	struct ibmf_supply *supply;
	long held;
};

static inline void ibmf_supply_init(struct ibmf_supply *supply, long size)
{
	atomic_long_set(&supply->free, size);
}

/* @reserve is a part of the supply that this use must pretend is not there. */
static inline bool ibmf_share_take(struct ibmf_share *share, long amount, long reserve)
{
	if (atomic_long_sub_return(amount, &share->supply->free) - reserve < share->held + amount) {
		atomic_long_add(amount, &share->supply->free);
		return false;
	}
	share->held += amount;
	return true;
}

static inline void ibmf_share_give(struct ibmf_share *share, long amount)
{
	share->held -= amount;
	atomic_long_add(amount, &share->supply->free);
}

#endif
