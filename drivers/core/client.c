// SPDX-License-Identifier: GPL-2.0-only
/*
 * Registration, and the way out of it. Unregistering and device removal share
 * two stages, either of which may find that the other party has done it:
 *
 * close	Nothing new is accepted, and everything pending gets its outcome.
 * detach	The QPs and address handles go, and the client leaves its port.
 *
 * Neither waits for a callback that may block. Only unregistering then does.
 */
#include <linux/rhashtable.h>

#include "destination.h"
#include "qp.h"
#include "transaction.h"
#include "transfer.h"

#define DEFAULT_WINDOW		256
#define DEFAULT_DEST_WINDOW	16
#define DEFAULT_BACKLOG		65536
#define DEFAULT_RECV_QUEUE	4096

/* The largest that ib_mad has room for; its own constants are private. */
#define MAX_CLASS		IB_MGMT_CLASS_VENDOR_RANGE2_END
#define MAX_CLASS_VERSION	0x82

#define KNOWN_FLAGS (IBMF_CLIENT_QP0 | IBMF_CLIENT_INLINE | IBMF_CLIENT_RAW_RMPP)

static bool has_methods(const struct ibmf_client_attr *attr)
{
	return !bitmap_empty(attr->methods, IB_MGMT_MAX_METHODS);
}

static bool attr_is_valid(const struct ibmf_client_attr *attr)
{
	if (!attr->name || !*attr->name || strnlen(attr->name, IBMF_NAME_MAX) == IBMF_NAME_MAX ||
	    attr->pid < 0 || attr->flags & ~KNOWN_FLAGS)
		return false;
	if (!attr->mgmt_class)
		return !has_methods(attr);
	if (attr->class_version > MAX_CLASS_VERSION || (has_methods(attr) && !attr->recv))
		return false;
	if (ibmf_class_is_smp(attr->mgmt_class))
		return true;
	if (attr->mgmt_class > MAX_CLASS || attr->flags & IBMF_CLIENT_QP0)
		return false;
	return !ibmf_class_has_oui(attr->mgmt_class) || (attr->oui && attr->oui <= 0xffffff);
}

static void client_release(struct kref *ref)
{
	struct ibmf_client *client = container_of(ref, struct ibmf_client, ref);

	ibmf_inbound_exit_client(client);
	ibmf_txn_exit_client(client);
	ibmf_dests_exit_client(client);
	ibmf_account_exit(&client->account);
	kfree(client);
}

void ibmf_client_put(struct ibmf_client *client)
{
	kref_put(&client->ref, client_release);
}

static void set_attr(struct ibmf_client *client, const struct ibmf_client_attr *attr)
{
	client->attr = *attr;
	client->attr.name = client->account.sum.name;
	client->account.mgmt_class = attr->mgmt_class;
	client->attr.oui = ibmf_class_has_oui(attr->mgmt_class) ? attr->oui : 0;
	client->attr.window = attr->window ?: DEFAULT_WINDOW;
	client->attr.dest_window = attr->dest_window ?: DEFAULT_DEST_WINDOW;
	client->attr.backlog = attr->backlog ?: DEFAULT_BACKLOG;
	client->attr.recv_queue = attr->recv_queue ?: DEFAULT_RECV_QUEUE;
	client->qpn = !(ibmf_class_is_smp(attr->mgmt_class) || attr->flags & IBMF_CLIENT_QP0);
}

static struct ibmf_client *client_alloc(struct ibmf_port *port, const struct ibmf_client_attr *attr)
{
	struct ibmf_client *client = kzalloc(sizeof(*client), GFP_KERNEL);
	bool for_caller = attr->pid == task_tgid_nr(current);
	struct ibmf_actor *actor;

	if (!client)
		return NULL;
	actor = ibmf_actor_get(attr->name, for_caller ? current : NULL, GFP_KERNEL);
	if (!actor)
		goto free_client;
	if (ibmf_dests_init_client(client))
		goto put_actor;
	if (ibmf_txn_init_client(client))
		goto exit_dests;
	if (ibmf_inbound_init_client(client))
		goto exit_txn;
	kref_init(&client->ref);
	client->port = port;
	ibmf_account_init(&client->account, port, actor, attr->pid);
	ibmf_actor_put(actor);
	set_attr(client, attr);
	/* Until registration cannot fail, packets that reach the agent are dropped. */
	client->closed = -ESHUTDOWN;
	client->recv_wqes.supply = &port->recv_wqes[client->qpn];
	client->reassembly.supply = &port->reassembly;
	client->response_bytes.supply = &port->response_bytes;
	mutex_init(&client->teardown_lock);
	mutex_init(&client->lock);
	init_waitqueue_head(&client->quiet);
	INIT_LIST_HEAD(&client->server_node);
	INIT_LIST_HEAD(&client->alternates);
	INIT_LIST_HEAD(&client->unflushed);
	ibmf_timers_init(&client->timers);
	ibmf_callbacks_init(client);
	return client;

exit_txn:
	ibmf_txn_exit_client(client);
exit_dests:
	ibmf_dests_exit_client(client);
put_actor:
	ibmf_actor_put(actor);
free_client:
	kfree(client);
	return NULL;
}

static int client_attach(struct ibmf_client *client)
{
	struct ibmf_port *port = client->port;
	int err;

	lockdep_assert_held(&port->lock);
	if (port->gone)
		return -ENODEV;
	if (atomic64_read(&port->stats.clients_registered) >= ibmf_limits.max_clients)
		return -EUSERS;
	err = ibmf_agent_open(client);
	if (err)
		return err;
	err = ibmf_account_publish_locked(&client->account, true);
	if (err) {
		ibmf_agent_close(client);
		return err;
	}

	list_add_tail(&client->node, &port->clients);
	ibmf_port_inc(port, clients_registered);
	if (has_methods(&client->attr)) {
		spin_lock(&port->route_lock);
		list_add_tail(&client->server_node, &port->servers);
		spin_unlock(&port->route_lock);
	}
	mutex_lock(&client->lock);
	client->closed = 0;
	mutex_unlock(&client->lock);
	return 0;
}

struct ibmf_client *ibmf_register(struct ibmf_port *port, const struct ibmf_client_attr *attr)
{
	struct ibmf_client *client;
	int err = -EINVAL;

	if (!attr || !attr_is_valid(attr))
		goto count_failure;
	err = -ENOMEM;
	client = client_alloc(port, attr);
	if (!client)
		goto count_failure;
	mutex_lock(&port->lock);
	err = client_attach(client);
	mutex_unlock(&port->lock);
	if (!err)
		return client;
	ibmf_client_put(client);
count_failure:
	ibmf_port_inc(port, client_regs_failed);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(ibmf_register);

static void client_close(struct ibmf_client *client, int reason)
{
	mutex_lock(&client->lock);
	if (reason == -ESHUTDOWN)
		client->unregistered = true;
	if (!client->closed) {
		client->closed = reason;
		ibmf_inbound_drop_all(client, NULL);
		ibmf_txn_fail_all(client, NULL, reason == -ENODEV ? -ENODEV : -ECANCELED);
		ibmf_callbacks_drop_unsolicited(client);
	}
	if (client->unregistered)
		client->closed = -ESHUTDOWN;
	ibmf_client_unlock(client);
}

static void client_detach(struct ibmf_client *client)
{
	struct ibmf_port *port = client->port;

	mutex_lock(&client->teardown_lock);
	if (client->detached)
		goto unlock;
	client->detached = true;

	/* Being closed, the client gains no QP, address handle or timer after this wait. */
	mutex_lock(&client->lock);
	wait_event_cmd(client->quiet, !client->verbs_users,
		       mutex_unlock(&client->lock), mutex_lock(&client->lock));
	ibmf_dests_invalidate(client);
	mutex_unlock(&client->lock);
	cancel_delayed_work_sync(&client->timers.work);

	spin_lock(&port->route_lock);
	list_del_init(&client->server_node);
	spin_unlock(&port->route_lock);
	/* The last address handles go with the WQEs that hold them. */
	ibmf_alternates_close(client);
	ibmf_agent_close(client);
	ibmf_event_closed(&client->account);

	mutex_lock(&port->lock);
	ibmf_account_hide_locked(&client->account);
	list_del(&client->node);
	ibmf_port_dec(port, clients_registered);
	mutex_unlock(&port->lock);
unlock:
	mutex_unlock(&client->teardown_lock);
}

int ibmf_unregister(struct ibmf_client *client)
{
	if (IS_ERR_OR_NULL(client))
		return 0;
	if (ibmf_in_callback(client))
		return -EDEADLK;
	client_close(client, -ESHUTDOWN);
	client_detach(client);
	ibmf_callbacks_finish(client);
	ibmf_client_put(client);
	return 0;
}
EXPORT_SYMBOL_GPL(ibmf_unregister);

void ibmf_clients_revoke(struct ibmf_port *port)
{
	struct ibmf_client *client;

	mutex_lock(&port->lock);
	port->gone = true;
	list_for_each_entry(client, &port->clients, node)
		client_close(client, -ENODEV);
	while ((client = list_first_entry_or_null(&port->clients, struct ibmf_client, node))) {
		ibmf_client_hold(client);
		mutex_unlock(&port->lock);
		client_detach(client);

		mutex_lock(&client->lock);
		if (!client->unregistered)
			ibmf_callback_event(client, IBMF_EVENT_REMOVED);
		ibmf_client_unlock(client);
		ibmf_client_put(client);
		mutex_lock(&port->lock);
	}
	mutex_unlock(&port->lock);
}

void ibmf_clients_notify(struct ibmf_port *port, enum ibmf_event event)
{
	struct ibmf_client *client;

	mutex_lock(&port->lock);
	list_for_each_entry(client, &port->clients, node) {
		mutex_lock(&client->lock);
		if (!client->closed) {
			ibmf_dests_invalidate(client);
			if (event == IBMF_EVENT_PKEY_CHANGE)
				ibmf_alternates_follow_pkeys(client);
			ibmf_callback_event(client, event);
		}
		ibmf_client_unlock(client);
	}
	mutex_unlock(&port->lock);
}

/* Would ib_mad give a packet like @hdr, but with @method, to one of our clients? */
bool ibmf_clients_serve(struct ibmf_port *port, const struct ib_mad_hdr *hdr, u8 method)
{
	struct ibmf_client *client;
	bool served = false;

	spin_lock(&port->route_lock);
	list_for_each_entry(client, &port->servers, server_node) {
		const struct ibmf_client_attr *attr = &client->attr;

		served = attr->mgmt_class == hdr->mgmt_class &&
			 attr->class_version == hdr->class_version &&
			 attr->oui == ibmf_mad_oui(hdr) && test_bit(method, attr->methods);
		if (served)
			break;
	}
	spin_unlock(&port->route_lock);
	return served;
}
