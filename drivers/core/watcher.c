// SPDX-License-Identifier: GPL-2.0-only
/*
 * Telling other modules of ports. A watcher's remove callback usually
 * unregisters a client and so waits for that client's callbacks. It therefore
 * runs from a work item, after the port has gone and outside every lock.
 */
#include "device.h"

/* ibmf_unwatch() frees it. watch_lock guards node, and binding_lock the last two. */
struct ibmf_watcher {
	struct ibmf_watcher_attr attr;
	struct list_head node;
	struct list_head bindings;
	unsigned int removals;		/* work items that have yet to finish */
};

/* A port that a watcher has accepted. binding_lock guards the nodes, and its work frees it. */
struct binding {
	struct ibmf_watcher *watcher;
	struct ibmf_port *port;
	void *data;
	struct list_head watcher_node;
	struct list_head port_node;
	struct work_struct removal;
};

/* Add callbacks run under this one, so removing a port must not take it. */
static DEFINE_MUTEX(watch_lock);
static LIST_HEAD(watchers);

/* The lists of bindings, and the counts of removals. */
static DEFINE_MUTEX(binding_lock);
static DECLARE_WAIT_QUEUE_HEAD(removed);

static void run_removal(struct work_struct *work)
{
	struct binding *binding = container_of(work, struct binding, removal);
	struct ibmf_watcher *watcher = binding->watcher;

	watcher->attr.remove(binding->port, binding->data);
	ibmf_port_put(binding->port);
	kfree(binding);

	mutex_lock(&binding_lock);
	watcher->removals--;
	mutex_unlock(&binding_lock);
	wake_up_all(&removed);
}

static void unbind(struct binding *binding)
{
	list_del(&binding->watcher_node);
	list_del(&binding->port_node);
	binding->watcher->removals++;
	queue_work(ibmf_observer_wq, &binding->removal);
}

static int bind(struct ibmf_watcher *watcher, struct ibmf_port *port)
{
	struct binding *binding = kzalloc(sizeof(*binding), GFP_KERNEL);

	if (!binding)
		return -ENOMEM;
	binding->data = watcher->attr.add(port, watcher->attr.context);
	if (IS_ERR(binding->data)) {
		kfree(binding);
		return 0;
	}
	binding->watcher = watcher;
	binding->port = ibmf_port_hold(port);
	INIT_WORK(&binding->removal, run_removal);
	mutex_lock(&binding_lock);
	list_add_tail(&binding->watcher_node, &watcher->bindings);
	list_add_tail(&binding->port_node, &port->bindings);
	if (port->bindings_revoked)
		unbind(binding);
	mutex_unlock(&binding_lock);
	return 0;
}

void ibmf_watchers_add_port(struct ibmf_port *port)
{
	struct ibmf_watcher *watcher;

	mutex_lock(&watch_lock);
	port->announced = true;
	list_for_each_entry(watcher, &watchers, node)
		if (bind(watcher, port))
			dev_warn(&port->dev, "no memory to call %ps\n", watcher->attr.add);
	mutex_unlock(&watch_lock);
}

void ibmf_watchers_remove_port(struct ibmf_port *port)
{
	struct binding *binding, *next;

	mutex_lock(&binding_lock);
	port->bindings_revoked = true;
	list_for_each_entry_safe(binding, next, &port->bindings, port_node)
		unbind(binding);
	mutex_unlock(&binding_lock);
}

struct ibmf_watcher *ibmf_watch(const struct ibmf_watcher_attr *attr)
{
	struct ibmf_watcher *watcher;
	struct ibmf_port *port = NULL;
	int err = 0;

	if (!attr->add || !attr->remove)
		return ERR_PTR(-EINVAL);
	watcher = kzalloc(sizeof(*watcher), GFP_KERNEL);
	if (!watcher)
		return ERR_PTR(-ENOMEM);
	watcher->attr = *attr;
	INIT_LIST_HEAD(&watcher->bindings);

	mutex_lock(&watch_lock);
	list_add_tail(&watcher->node, &watchers);
	while ((port = ibmf_port_next(port)))
		if (!err && port->announced)
			err = bind(watcher, port);
	mutex_unlock(&watch_lock);
	if (err) {
		ibmf_unwatch(watcher);
		return ERR_PTR(err);
	}
	return watcher;
}
EXPORT_SYMBOL_GPL(ibmf_watch);

void ibmf_unwatch(struct ibmf_watcher *watcher)
{
	struct binding *binding, *next;

	if (IS_ERR_OR_NULL(watcher))
		return;
	mutex_lock(&watch_lock);
	list_del(&watcher->node);
	mutex_unlock(&watch_lock);

	mutex_lock(&binding_lock);
	list_for_each_entry_safe(binding, next, &watcher->bindings, watcher_node)
		unbind(binding);
	wait_event_cmd(removed, !watcher->removals,
		       mutex_unlock(&binding_lock), mutex_lock(&binding_lock));
	mutex_unlock(&binding_lock);
	kfree(watcher);
}
EXPORT_SYMBOL_GPL(ibmf_unwatch);
