// SPDX-License-Identifier: GPL-2.0-only
/*
 * A bounded table of things that wait for a packet: each has a key by which the
 * packet finds it, and a deadline. Callers hold the table's lock, with
 * interrupts off, except where a function says that it sleeps.
 *
 * Nearly every entry is removed within a millisecond. So a new entry is "young":
 * it has no timer, and if it is removed it is kept as a spare for the next. A few
 * times a second the table's work ages the young entries. It frees the spare ones,
 * queues the others by deadline, and moves each to its holder's list.
 *
 * The index is a hash table of trees, which stays quick even if a peer makes its
 * keys collide.
 */
#include "../spare.h"
#include "pending.h"

/* Entries to deal with before interrupts are let in again. */
#define BUDGET 32
/* No deadline is nearer than this when its entry is added. */
#define YOUTH_MS 250
/* The work wakes at least this often, so that a far deadline cannot overflow its timer. */
#define LONGEST_SLEEP (3600LL * NSEC_PER_SEC)

static bool key_is_less(struct rb_node *a, const struct rb_node *b)
{
	return ibmf_pending_compare(&rb_entry(a, struct ibmf_pending, by_key)->key, b) < 0;
}

/* Removing an entry leaves the work as it is: an idle run is cheaper than moving it. */
static void run_by(struct ibmf_pending_table *table, ktime_t deadline)
{
	s64 wait;

	if (deadline >= table->due)
		return;
	table->due = deadline;
	wait = clamp_t(s64, ktime_sub(deadline, ktime_get()), 0, LONGEST_SLEEP);
	mod_delayed_work(ibmf_timer_wq, &table->work, wait ? nsecs_to_jiffies(wait) + 1 : 0);
}

static void entry_free(struct ibmf_pending *entry)
{
	list_del(&entry->link);
	kfree(entry);
}

static void age_one(struct ibmf_pending_table *table)
{
	struct ibmf_pending *entry = list_first_entry(&table->young, struct ibmf_pending, link);

	if (!entry->holder) {
		hlist_del(&entry->spare);
		entry_free(entry);
		return;
	}
	list_move_tail(&entry->link, &entry->holder->entries);
	timerqueue_add(&table->deadlines, &entry->timer);
	run_by(table, entry->timer.expires);
}

static void age_and_expire(struct work_struct *work)
{
	struct ibmf_pending_table *table = container_of(work, typeof(*table), work.work);
	int to_age = BUDGET, to_expire = BUDGET;
	struct timerqueue_node *next;
	ktime_t now = ktime_get();

	spin_lock_irq(table->lock);
	while (!list_empty(&table->young) && to_age--)
		age_one(table);
	while ((next = timerqueue_getnext(&table->deadlines)) && next->expires <= now &&
	       to_expire--)
		table->expire(table, container_of(next, struct ibmf_pending, timer));
	table->due = KTIME_MAX;
	if (!list_empty(&table->young))
		run_by(table, now);
	if (next)
		run_by(table, next->expires);
	spin_unlock_irq(table->lock);
}

/* For a zeroed table. */
void ibmf_pending_init(struct ibmf_pending_table *table, spinlock_t *lock, unsigned int limit,
		       size_t entry_size,
		       void (*expire)(struct ibmf_pending_table *, struct ibmf_pending *))
{
	table->lock = lock;
	table->expire = expire;
	table->entry_size = entry_size;
	table->limit = limit;
	table->due = KTIME_MAX;
	INIT_LIST_HEAD(&table->young);
	INIT_HLIST_HEAD(&table->spare);
	timerqueue_init_head(&table->deadlines);
	INIT_DELAYED_WORK(&table->work, age_and_expire);
}

/* Sleeps. For a table that is empty, and stays so. */
void ibmf_pending_exit(struct ibmf_pending_table *table)
{
	struct ibmf_pending *entry, *next;

	cancel_delayed_work_sync(&table->work);
	list_for_each_entry_safe(entry, next, &table->young, link)
		kfree(entry);
}

/* Sleeps. Calls @end, which must remove the entry, under the lock for each of the holder's. */
void ibmf_pending_drain(struct ibmf_pending_table *table, struct ibmf_holder *holder,
			void (*end)(struct ibmf_pending_table *, struct ibmf_pending *))
{
	struct ibmf_pending *entry;
	bool more;

	do {
		spin_lock_irq(table->lock);
		entry = ibmf_holder_oldest(holder);
		if (entry)
			end(table, entry);
		else if (holder->count)
			age_one(table);
		more = holder->count;
		spin_unlock_irq(table->lock);
		cond_resched();
	} while (more);
}

/* A spare entry is still young, so the work is already due. Only a new entry must ask for it. */
static noinline struct ibmf_pending *entry_new(struct ibmf_pending_table *table)
{
	struct ibmf_pending *entry = kmalloc(table->entry_size, IBMF_RECORD_GFP);

	if (!entry)
		return NULL;
	list_add_tail(&entry->link, &table->young);
	run_by(table, ktime_add_ms(ktime_get(), YOUTH_MS));
	return entry;
}

/* Returns the entry, or NULL if there is no room. The caller fills in all that follows it. */
void *ibmf_pending_add(struct ibmf_pending_table *table, struct ibmf_holder *holder,
		       const struct ibmf_key *key, ktime_t deadline)
{
	struct ibmf_pending *entry;

	lockdep_assert_held(table->lock);
	if (!ibmf_pending_has_room(table, holder))
		return NULL;
	entry = hlist_entry_safe(table->spare.first, struct ibmf_pending, spare);
	if (likely(entry)) {
		hlist_del(&entry->spare);
		ibmf_set_usable_size(entry, table->entry_size);
	} else {
		entry = entry_new(table);
		if (!entry)
			return NULL;
	}
	timerqueue_init(&entry->timer);
	entry->key = *key;
	entry->holder = holder;
	entry->timer.expires = deadline;
	holder->count++;
	table->count++;
	rb_add(&entry->by_key, ibmf_pending_bucket(table, key), key_is_less);
	return entry;
}

void ibmf_pending_postpone(struct ibmf_pending_table *table, struct ibmf_pending *entry,
			   ktime_t deadline)
{
	lockdep_assert_held(table->lock);
	if (!timerqueue_node_queued(&entry->timer)) {
		entry->timer.expires = deadline;
		return;
	}
	timerqueue_del(&table->deadlines, &entry->timer);
	entry->timer.expires = deadline;
	timerqueue_add(&table->deadlines, &entry->timer);
	run_by(table, deadline);
}

void ibmf_pending_remove(struct ibmf_pending_table *table, struct ibmf_pending *entry)
{
	lockdep_assert_held(table->lock);
	rb_erase(&entry->by_key, ibmf_pending_bucket(table, &entry->key));
	entry->holder->count--;
	table->count--;
	if (timerqueue_node_queued(&entry->timer)) {
		timerqueue_del(&table->deadlines, &entry->timer);
		entry_free(entry);
	} else {
		entry->holder = NULL;
		hlist_add_head(&entry->spare, &table->spare);
		ibmf_set_usable_size(entry, offsetof(struct ibmf_pending, timer));
	}
}
