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
	if (timerqueue_node_queued(&timer->node))
		timerqueue_del(&client->timers.queue, &timer->node);
}

void ibmf_timer_start(struct ibmf_client *client, struct ibmf_timer *timer, ktime_t deadline)
{
	ibmf_timer_stop(client, timer);
	timer->node.expires = deadline;
	timerqueue_add(&client->timers.queue, &timer->node);
	run_by(&client->timers, deadline);
}

static void fire_timers(struct work_struct *work)
{
	struct ibmf_client *client = container_of(work, struct ibmf_client, timers.work.work);
	struct ibmf_timers *timers = &client->timers;
	struct timerqueue_node *next;
	int budget = FIRE_BUDGET;
	ktime_t now;

	mutex_lock(&client->lock);
	now = ktime_get();
	while ((next = timerqueue_getnext(&timers->queue)) && next->expires <= now && budget--) {
		struct ibmf_timer *timer = container_of(next, struct ibmf_timer, node);

		timerqueue_del(&timers->queue, next);
		timer->fire(timer);
	}
	timers->due = KTIME_MAX;
	if (next)
		run_by(timers, next->expires);
	ibmf_client_unlock_deliver(client);
}

void ibmf_timers_init(struct ibmf_timers *timers)
{
	timerqueue_init_head(&timers->queue);
	INIT_DELAYED_WORK(&timers->work, fire_timers);
	timers->due = KTIME_MAX;
}
