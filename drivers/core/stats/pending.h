/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_PENDING_H
#define IBMF_PENDING_H

#include <linux/timerqueue.h>
#include <linux/workqueue.h>

#include "key.h"

/* The entries that one account has in one table. */
struct ibmf_holder {
	struct list_head entries;	/* oldest first */
	unsigned int count;
};

/* The first member of a larger struct, which the table allocates and frees. */
struct ibmf_pending {
	struct rb_node by_key;
	struct timerqueue_node timer;
	struct list_head link;
	struct ibmf_holder *holder;
	struct ibmf_key key;
};

struct ibmf_pending_table {
	spinlock_t *lock;		/* the rest, the holders and the entries */
	/* Called under the lock. It must remove the entry or give it a later deadline. */
	void (*expire)(struct ibmf_pending_table *table, struct ibmf_pending *entry);
	struct rb_root by_key;
	struct timerqueue_head deadlines;
	unsigned int count;
	unsigned int limit;
	ktime_t due;			/* when the work will run, or KTIME_MAX */
	struct delayed_work work;
};

static inline void ibmf_holder_init(struct ibmf_holder *holder)
{
	INIT_LIST_HEAD(&holder->entries);
}

static inline struct ibmf_pending *ibmf_holder_oldest(struct ibmf_holder *holder)
{
	return list_first_entry_or_null(&holder->entries, struct ibmf_pending, link);
}

/* A holder may have no more than it leaves free, so a modest one always finds room. */
static inline bool ibmf_pending_has_room(const struct ibmf_pending_table *table,
					 const struct ibmf_holder *holder)
{
	return holder->count < table->limit - table->count;
}

void ibmf_pending_init(struct ibmf_pending_table *table, spinlock_t *lock, unsigned int limit,
		       void (*expire)(struct ibmf_pending_table *, struct ibmf_pending *));
void ibmf_pending_drain(struct ibmf_pending_table *table, struct ibmf_holder *holder,
			void (*end)(struct ibmf_pending_table *, struct ibmf_pending *));

void *ibmf_pending_find(struct ibmf_pending_table *table, const struct ibmf_key *key);
void *ibmf_pending_add(struct ibmf_pending_table *table, struct ibmf_holder *holder,
		       const struct ibmf_key *key, ktime_t deadline, size_t size);
void ibmf_pending_postpone(struct ibmf_pending_table *table, struct ibmf_pending *entry,
			   ktime_t deadline);
void ibmf_pending_remove(struct ibmf_pending_table *table, struct ibmf_pending *entry);

/* For a table that is empty, and stays so. */
static inline void ibmf_pending_exit(struct ibmf_pending_table *table)
{
	cancel_delayed_work_sync(&table->work);
}

#endif
