// SPDX-License-Identifier: GPL-2.0-only
/*
 * A bounded table of things that wait for a packet: each has a key by which the
 * packet finds it, and a deadline. Callers hold the table's lock, with
 * interrupts off, except where a function says that it sleeps.
 */
#include "../core.h"
#include "pending.h"

/* Entries to end before interrupts are let in again. */
#define BUDGET 32
/* The work wakes at least this often, so that a far deadline cannot overflow its timer. */
#define LONGEST_SLEEP (3600LL * NSEC_PER_SEC)

static int compare_key(const void *key, const struct rb_node *node)
{
	return ibmf_key_compare(key, &rb_entry(node, struct ibmf_pending, by_key)->key);
}

static bool key_is_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_key(&rb_entry(a, struct ibmf_pending, by_key)->key, b) < 0;
}

/* Removing an entry leaves the work as it is: an idle run is cheaper than moving it. */
static void run_by(struct ibmf_pending_table *table, ktime_t deadline)
{
	s64 wait;

	if (likely(deadline >= table->due))
		return;
	table->due = deadline;
	wait = clamp_t(s64, ktime_sub(deadline, ktime_get()), 0, LONGEST_SLEEP);
	mod_delayed_work(ibmf_timer_wq, &table->work, wait ? nsecs_to_jiffies(wait) + 1 : 0);
}

static void expire_entries(struct work_struct *work)
{
	struct ibmf_pending_table *table = container_of(work, typeof(*table), work.work);
	struct timerqueue_node *next;
	ktime_t now = ktime_get();
	int budget = BUDGET;

	spin_lock_irq(table->lock);
	while ((next = timerqueue_getnext(&table->deadlines)) && next->expires <= now && budget--)
		table->expire(table, container_of(next, struct ibmf_pending, timer));
	table->due = KTIME_MAX;
	if (next)
		run_by(table, next->expires);
	spin_unlock_irq(table->lock);
}

void ibmf_pending_init(struct ibmf_pending_table *table, spinlock_t *lock, unsigned int limit,
		       void (*expire)(struct ibmf_pending_table *, struct ibmf_pending *))
{
	*table = (struct ibmf_pending_table){
		.lock = lock,
		.expire = expire,
		.limit = limit,
		.due = KTIME_MAX,
	};
	timerqueue_init_head(&table->deadlines);
	INIT_DELAYED_WORK(&table->work, expire_entries);
}
EXPORT_SYMBOL_GPL(ibmf_pending_init);

/* Sleeps. Calls @end, which must remove the entry, under the lock for each of the holder's. */
void ibmf_pending_drain(struct ibmf_pending_table *table, struct ibmf_holder *holder,
			void (*end)(struct ibmf_pending_table *, struct ibmf_pending *))
{
	struct ibmf_pending *entry;

	do {
		spin_lock_irq(table->lock);
		entry = ibmf_holder_oldest(holder);
		if (entry)
			end(table, entry);
		spin_unlock_irq(table->lock);
		cond_resched();
	} while (entry);
}
EXPORT_SYMBOL_GPL(ibmf_pending_drain);

void *ibmf_pending_find(struct ibmf_pending_table *table, const struct ibmf_key *key)
{
	lockdep_assert_held(table->lock);
	return rb_entry_safe(rb_find(key, &table->by_key, compare_key), struct ibmf_pending,
			     by_key);
}
EXPORT_SYMBOL_GPL(ibmf_pending_find);

/* Returns a zeroed struct of @size that begins with the entry, or NULL if there is no room. */
void *ibmf_pending_add(struct ibmf_pending_table *table, struct ibmf_holder *holder,
		       const struct ibmf_key *key, ktime_t deadline, size_t size)
{
	struct ibmf_pending *entry;

	lockdep_assert_held(table->lock);
	entry = ibmf_pending_has_room(table, holder) ? kzalloc(size, IBMF_RECORD_GFP) : NULL;
	if (!entry)
		return NULL;
	entry->key = *key;
	entry->holder = holder;
	rb_add(&entry->by_key, &table->by_key, key_is_less);
	list_add_tail(&entry->link, &holder->entries);
	holder->count++;
	table->count++;
	timerqueue_init(&entry->timer);
	entry->timer.expires = deadline;
	timerqueue_add(&table->deadlines, &entry->timer);
	run_by(table, deadline);
	return entry;
}
EXPORT_SYMBOL_GPL(ibmf_pending_add);

void ibmf_pending_postpone(struct ibmf_pending_table *table, struct ibmf_pending *entry,
			   ktime_t deadline)
{
	lockdep_assert_held(table->lock);
	timerqueue_del(&table->deadlines, &entry->timer);
	entry->timer.expires = deadline;
	timerqueue_add(&table->deadlines, &entry->timer);
	run_by(table, deadline);
}
EXPORT_SYMBOL_GPL(ibmf_pending_postpone);

void ibmf_pending_remove(struct ibmf_pending_table *table, struct ibmf_pending *entry)
{
	lockdep_assert_held(table->lock);
	timerqueue_del(&table->deadlines, &entry->timer);
	rb_erase(&entry->by_key, &table->by_key);
	list_del(&entry->link);
	entry->holder->count--;
	table->count--;
	kfree(entry);
}
EXPORT_SYMBOL_GPL(ibmf_pending_remove);
