// SPDX-License-Identifier: GPL-2.0-only
/* All of a client's deadlines, served by one delayed work item. */
#include "client.h"

/* Timers to fire before the client's lock is let go. */
#define FIRE_BUDGET 64

/* Stopping a timer leaves the work as it is: an idle run is cheaper than moving it. */
static void run_by(struct ibmf_timers *timers, ktime_t deadline)
{
	s64 wait;

	if (deadline >= timers->due)
		return;
	timers->due = deadline;
	wait = min_t(s64, ktime_sub(deadline, ktime_get()), 3600LL * NSEC_PER_SEC);
	mod_delayed_work(ibmf_timer_wq, &timers->work, wait > 0 ? nsecs_to_jiffies(wait) + 1 : 0);
}

void ibmf_timer_stop(struct ibmf_client *client, struct ibmf_timer *timer)
{
	lockdep_assert_held(&client->lock);
	if (!list_empty(&timer->link))
		list_del_init(&timer->link);
	else if (timerqueue_node_queued(&timer->node))
		timerqueue_del(&client->timers.tree, &timer->node);
}

static struct ibmf_timer *to_timer(struct list_head *link)
{
	return list_entry(link, struct ibmf_timer, link);
}

static void move_later_to_tree(struct ibmf_timers *timers, ktime_t deadline)
{
	struct list_head *kept = timers->line.prev;

	while (kept != &timers->line && to_timer(kept)->node.expires > deadline)
		kept = kept->prev;
	/* Forwards, so that equal deadlines keep their order. */
	while (!list_is_last(kept, &timers->line)) {
		struct ibmf_timer *timer = to_timer(kept->next);

		list_del_init(&timer->link);
		timerqueue_add(&timers->tree, &timer->node);
	}
}

void ibmf_timer_start(struct ibmf_client *client, struct ibmf_timer *timer, ktime_t deadline)
{
	struct ibmf_timers *timers = &client->timers;

	ibmf_timer_stop(client, timer);
	move_later_to_tree(timers, deadline);
	timer->node.expires = deadline;
	list_add_tail(&timer->link, &timers->line);
	run_by(timers, deadline);
}

static struct ibmf_timer *earliest(struct ibmf_timers *timers)
{
	struct ibmf_timer *first = list_first_entry_or_null(&timers->line, struct ibmf_timer, link);
	struct timerqueue_node *node = timerqueue_getnext(&timers->tree);

	if (node && (!first || node->expires <= first->node.expires))
		return container_of(node, struct ibmf_timer, node);
	return first;
}

static void fire_timers(struct work_struct *work)
{
	struct ibmf_client *client = container_of(work, struct ibmf_client, timers.work.work);
	struct ibmf_timers *timers = &client->timers;
	int budget = FIRE_BUDGET;
	struct ibmf_timer *next;
	ktime_t now;

	ibmf_client_lock(client);
	now = ktime_get();
	while ((next = earliest(timers)) && next->node.expires <= now && budget--) {
		ibmf_timer_stop(client, next);
		next->fire(next);
	}
	timers->due = KTIME_MAX;
	if (next)
		run_by(timers, next->node.expires);
	ibmf_client_unlock_handler(client);
}

void ibmf_timers_init(struct ibmf_timers *timers)
{
	INIT_LIST_HEAD(&timers->line);
	timerqueue_init_head(&timers->tree);
	INIT_DELAYED_WORK(&timers->work, fire_timers);
	timers->due = KTIME_MAX;
}
