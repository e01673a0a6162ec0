/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_TIMER_H
#define IBMF_TIMER_H

#include <linux/timerqueue.h>

#include "core.h"

/* A timer that starts, stops and fires under its client's lock, so it never races. */
struct ibmf_timer {
	struct timerqueue_node node;
	void (*fire)(struct ibmf_timer *timer);
};

struct ibmf_timers {
	struct timerqueue_head queue;
	struct delayed_work work;
	ktime_t due;			/* when the work will run, or KTIME_MAX */
};

static inline void ibmf_timer_init(struct ibmf_timer *timer, void (*fire)(struct ibmf_timer *))
{
	timerqueue_init(&timer->node);
	timer->fire = fire;
}

void ibmf_timers_init(struct ibmf_timers *timers);
void ibmf_timer_start(struct ibmf_client *client, struct ibmf_timer *timer, ktime_t deadline);
void ibmf_timer_stop(struct ibmf_client *client, struct ibmf_timer *timer);

#endif
