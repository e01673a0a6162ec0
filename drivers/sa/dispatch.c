// SPDX-License-Identifier: GPL-2.0-only
/* Telling each listener what it asked for, and the port's log what any of them did. */
#include <uapi/rdma/ibmf_netlink.h>

#include "notice.h"
#include "subscriber.h"

static void tell(struct sa_listener *listener, struct ibmf_sa_event *event)
{
	event->status = listener->status;
	if (!sa_queue_push(&listener->queue, event))
		sa_count(listener->port, SA_STAT_MISSED, 1);
	listener->attr.wake(listener->attr.context);
}

static void log_event(struct sa_subscriber *subscriber, const struct ibmf_sa_event *event,
		      u16 detail)
{
	BUILD_BUG_ON(IBMF_LOG_SUBSCRIPTION_LOST - IBMF_LOG_GID_IN_SERVICE !=
		     IBMF_SA_EVENT_SUBSCRIPTION_LOST);
	ibmf_port_log(subscriber->port->ibmf, IBMF_LOG_GID_IN_SERVICE + event->type,
		      sa_trap_is_paired(event->trap) ? &event->gid : NULL,
		      event->lid ?: event->issuer_lid, detail);
}

void sa_dispatch_notice(struct sa_subscriber *subscriber, struct ibmf_sa_event *event)
{
	struct sa_listener *listener;

	lockdep_assert_held(&subscriber->lock);
	event->time = ktime_get_real();
	log_event(subscriber, event, event->trap);
	list_for_each_entry(listener, &subscriber->listeners, node)
		if (sa_listener_wants(listener, event->trap))
			tell(listener, event);
}

/* The worst status of a listener's traps, or of all that are wanted if @listener is NULL. */
static int status_of(struct sa_subscriber *subscriber, const struct sa_listener *listener)
{
	struct sa_subscription *subscription;
	int status = 0;

	list_for_each_entry(subscription, &subscriber->subscriptions, node) {
		if (!subscription->listeners || !subscription->status ||
		    (listener && !sa_listener_wants(listener, subscription->trap)))
			continue;
		/* These two only say that the SA has yet to answer. */
		if (subscription->status != -EINPROGRESS && subscription->status != -ECONNRESET)
			return subscription->status;
		if (status != -ECONNRESET)
			status = subscription->status;
	}
	return status;
}

/* If @status is news to somebody who was last told *@told, this makes the event. */
static bool is_news(int *told, int status, struct ibmf_sa_event *event)
{
	if (status == *told || status == -EINPROGRESS)
		return false;
	*told = status;
	*event = (struct ibmf_sa_event){
		.type = status ? IBMF_SA_EVENT_SUBSCRIPTION_LOST : IBMF_SA_EVENT_SUBSCRIBED,
		.time = ktime_get_real(),
	};
	return true;
}

void sa_dispatch_status(struct sa_subscriber *subscriber)
{
	struct sa_listener *listener;
	struct ibmf_sa_event event;

	lockdep_assert_held(&subscriber->lock);
	if (list_empty(&subscriber->listeners))
		return;
	/* The log of a port that has gone has been put aside, with an entry that says so. */
	if (is_news(&subscriber->status, status_of(subscriber, NULL), &event) &&
	    subscriber->status != -ENODEV)
		log_event(subscriber, &event, -subscriber->status);
	list_for_each_entry(listener, &subscriber->listeners, node)
		if (is_news(&listener->status, status_of(subscriber, listener), &event))
			tell(listener, &event);
}
