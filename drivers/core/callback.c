// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client's callbacks: one queue, run by one task at a time. That task is a
 * worker, or for an inline client whoever has just handled a completion. It is
 * never a task inside an ibmf call, which may hold the client's own locks.
 */
#include "transaction.h"

/* Callbacks to run before a task turns to its other duties. */
#define RUN_BUDGET 64

static void run_done(struct ibmf_client *client, struct ibmf_msg *msg)
{
	struct ibmf_msg *reply = msg->reply;

	ibmf_client_inc(client, send_cb_active);
	ibmf_txn_hand_back(msg);
	mutex_unlock(&client->lock);
	msg->attr.done(msg, reply, msg->status, msg->attr.context);
	ibmf_client_dec(client, send_cb_active);
	mutex_lock(&client->lock);
}

static void run_recv(struct ibmf_client *client, struct ibmf_msg *msg)
{
	client->arrivals--;
	ibmf_client_inc(client, recv_cb_active);
	ibmf_msg_hand_over(msg);
	mutex_unlock(&client->lock);
	client->attr.recv(msg, client->attr.context);
	ibmf_client_dec(client, recv_cb_active);
	ibmf_client_dec(client, recvs_active);
	mutex_lock(&client->lock);
}

static void run_event(struct ibmf_client *client, enum ibmf_event event)
{
	mutex_unlock(&client->lock);
	client->attr.event(client, event, client->attr.context);
	mutex_lock(&client->lock);
}

static struct ibmf_msg *to_msg(struct ibmf_callback *callback)
{
	return container_of(callback, struct ibmf_msg, callback);
}

static bool callbacks_await_task(const struct ibmf_client *client)
{
	return !list_empty(&client->callbacks) && !client->callback_task;
}

static void run_callbacks(struct ibmf_client *client)
{
	struct ibmf_callback *callback;

	WRITE_ONCE(client->callback_task, current);
	for (int budget = RUN_BUDGET; budget && !list_empty(&client->callbacks); budget--) {
		callback = list_first_entry(&client->callbacks, struct ibmf_callback, node);
		list_del_init(&callback->node);
		if (callback->kind == IBMF_CALLBACK_DONE)
			run_done(client, to_msg(callback));
		else if (callback->kind == IBMF_CALLBACK_RECV)
			run_recv(client, to_msg(callback));
		else
			run_event(client, callback - client->events);
	}
	WRITE_ONCE(client->callback_task, NULL);
	ibmf_txn_advance(client);
	if (client->unregistered)
		wake_up_all(&client->quiet);
}

static void unlock_and_defer(struct ibmf_client *client)
{
	if (callbacks_await_task(client))
		queue_work(ibmf_callback_wq, &client->callback_work);
	mutex_unlock(&client->lock);
}

/* The way to drop the lock after anything that may have started or finished a send. */
void ibmf_client_unlock(struct ibmf_client *client)
{
	/* An inline callback is soon over, and what a run of them sends leaves as one chain. */
	if (client->attr.flags & IBMF_CLIENT_INLINE && ibmf_in_callback(client)) {
		mutex_unlock(&client->lock);
		return;
	}
	ibmf_txn_advance(client);
	unlock_and_defer(client);
}

/* The same, for the handlers of completions and timers, where inline callbacks run. */
void ibmf_client_unlock_deliver(struct ibmf_client *client)
{
	ibmf_txn_advance(client);
	/* A closed client's handlers can run inside ibmf_unregister(). */
	if (client->attr.flags & IBMF_CLIENT_INLINE && !client->closed &&
	    callbacks_await_task(client))
		run_callbacks(client);
	unlock_and_defer(client);
}

static void callback_worker(struct work_struct *work)
{
	struct ibmf_client *client = container_of(work, struct ibmf_client, callback_work);

	mutex_lock(&client->lock);
	if (callbacks_await_task(client))
		run_callbacks(client);
	unlock_and_defer(client);
}

void ibmf_callback_event(struct ibmf_client *client, enum ibmf_event event)
{
	lockdep_assert_held(&client->lock);
	if (client->attr.event)
		list_move_tail(&client->events[event].node, &client->callbacks);
}

void ibmf_callbacks_init(struct ibmf_client *client)
{
	INIT_LIST_HEAD(&client->callbacks);
	INIT_WORK(&client->callback_work, callback_worker);
	for (int i = 0; i < IBMF_EVENT_COUNT; i++) {
		INIT_LIST_HEAD(&client->events[i].node);
		client->events[i].kind = IBMF_CALLBACK_EVENT;
	}
}

/* A closed client could not answer them. */
void ibmf_callbacks_drop_unsolicited(struct ibmf_client *client)
{
	struct ibmf_callback *callback, *next;

	lockdep_assert_held(&client->lock);
	list_for_each_entry_safe(callback, next, &client->callbacks, node) {
		if (callback->kind != IBMF_CALLBACK_RECV)
			continue;
		list_del(&callback->node);
		ibmf_arrival_end(client);
		ibmf_msg_discard(to_msg(callback));
	}
}

/* For an unregistered client, whose queue can only shrink. */
void ibmf_callbacks_finish(struct ibmf_client *client)
{
	mutex_lock(&client->lock);
	wait_event_cmd(client->quiet, list_empty(&client->callbacks) && !client->callback_task,
		       mutex_unlock(&client->lock), mutex_lock(&client->lock));
	mutex_unlock(&client->lock);
	cancel_work_sync(&client->callback_work);
}
