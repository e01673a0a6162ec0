// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client's window, its destinations' windows, and the backlog before them.
 * Each destination has its own backlog. Those that only the client's window
 * holds up are open, and take turns as it frees.
 */
#include "destination.h"
#include "transaction.h"
#include "window.h"

static bool dest_has_room(const struct ibmf_dest *dest)
{
	return dest->in_window < dest->client->attr.dest_window;
}

static void update_open(struct ibmf_dest *dest)
{
	bool open = !list_empty(&dest->backlog) && dest_has_room(dest);
	bool was_open = !list_empty(&dest->open_node);

	if (open && !was_open)
		list_add_tail(&dest->open_node, &dest->client->open_dests);
	else if (was_open && !open)
		list_del_init(&dest->open_node);
}

static void occupy(struct ibmf_msg *msg)
{
	msg->in_window = true;
	msg->dest->in_window++;
	msg->client->in_window++;
}

static void leave_backlog(struct ibmf_msg *msg)
{
	list_del_init(&msg->queue);
	msg->client->in_backlog--;
	ibmf_client_dec(msg->client, backlog);
}

/* 0 if the request can go now, IBMF_PARKED if it is in the backlog, or -EAGAIN. */
int ibmf_window_enter(struct ibmf_msg *msg)
{
	struct ibmf_client *client = msg->client;
	struct ibmf_dest *dest = msg->dest;

	if (list_empty(&dest->backlog) && dest_has_room(dest) &&
	    client->in_window < client->attr.window) {
		occupy(msg);
		return 0;
	}
	if (client->in_backlog >= client->attr.backlog) {
		ibmf_client_inc(client, backlog_refused);
		return -EAGAIN;
	}
	msg->state = IBMF_MSG_BACKLOG;
	list_add_tail(&msg->queue, &dest->backlog);
	client->in_backlog++;
	ibmf_client_inc(client, backlog);
	update_open(dest);
	return IBMF_PARKED;
}

void ibmf_window_leave(struct ibmf_msg *msg)
{
	if (msg->state == IBMF_MSG_BACKLOG) {
		leave_backlog(msg);
	} else if (msg->in_window) {
		msg->in_window = false;
		msg->dest->in_window--;
		msg->client->in_window--;
	} else {
		return;
	}
	update_open(msg->dest);
}

/* Moves the request whose turn it is from the backlog into the windows, if there is room. */
struct ibmf_msg *ibmf_window_admit(struct ibmf_client *client)
{
	struct ibmf_dest *dest;
	struct ibmf_msg *msg;

	if (list_empty(&client->open_dests) || client->in_window >= client->attr.window)
		return NULL;
	dest = list_first_entry(&client->open_dests, struct ibmf_dest, open_node);
	msg = list_first_entry(&dest->backlog, struct ibmf_msg, queue);
	leave_backlog(msg);
	occupy(msg);
	list_del_init(&dest->open_node);
	update_open(dest);
	return msg;
}
