// SPDX-License-Identifier: GPL-2.0-only
/* A watched port: finding it from a probe, its tap/ directory, and its worker. */
#include <linux/hashtable.h>

#include "tap.h"

/* The driver may look at an arrival for this long before an agent is given it. */
#define ARRIVAL_MS 1000

/*
 * A device that changes its namespace is removed and added again, and the removal is reported
 * later. Its new port is then the first in the chain.
 */
static DEFINE_HASHTABLE(ports, 8);
static DEFINE_MUTEX(ports_lock);

/* Needs the RCU read lock. The port may be gone once it is locked. */
struct tap_port *tap_port_find(const struct ib_device *device, u32 num)
{
	struct tap_port *port;

	hash_for_each_possible_rcu(ports, port, node, (unsigned long)device + num)
		if (port->device == device && port->num == num)
			break;
	return port;
}

/* No tracepoint says that no agent took a packet. It shows in what happens next, or in time. */
void tap_port_settle_arrival(struct tap_port *port)
{
	struct tap_agent *driver;

	lockdep_assert_held(&port->lock);
	if (!port->arrival.receiver)
		return;
	port->arrival.receiver = NULL;
	driver = tap_agent_driver(port);
	if (driver)
		tap_arrival_give(&port->arrival, driver);
	else
		tap_count_lost(port);
}

static void tend(struct work_struct *work)
{
	struct tap_port *port = container_of(work, struct tap_port, work.work);

	tap_agents_tend(port);
	spin_lock_irq(&port->lock);
	if (!port->gone && ktime_ms_delta(ktime_get(), port->arrival.event.time) >= ARRIVAL_MS)
		tap_port_settle_arrival(port);
	if (!port->gone && (port->arrival.receiver || !list_empty(&port->lingering)))
		queue_delayed_work(tap_wq, &port->work, TAP_TICK);
	spin_unlock_irq(&port->lock);
}

enum { AGENTS, PENDING, LOST };

static const char * const counter_names[] = {
	[AGENTS] = "agents",
	[PENDING] = "pending",
	[LOST] = "lost",
};

static u64 read_counter(void *context, unsigned int index)
{
	struct tap_port *port = context;

	if (index == LOST)
		return atomic64_read(&port->lost);
	return index == AGENTS ? READ_ONCE(port->agent_count) : READ_ONCE(port->pending.count);
}

struct tap_port *tap_port_add(struct ibmf_port *ibmf)
{
	struct tap_port *port = kzalloc(sizeof(*port), GFP_KERNEL);
	const struct ibmf_counters_attr attr = {
		.name = "tap",
		.names = counter_names,
		.count = ARRAY_SIZE(counter_names),
		.read = read_counter,
		.context = port,
	};
	int err;

	if (!port)
		return ERR_PTR(-ENOMEM);
	port->ibmf = ibmf;
	port->device = ibmf_port_device(ibmf);
	port->num = ibmf_port_num(ibmf);
	port->mad_size = rdma_max_mad_size(port->device, port->num);
	port->roce = rdma_protocol_roce(port->device, port->num);
	INIT_DELAYED_WORK(&port->work, tend);
	spin_lock_init(&port->lock);
	INIT_LIST_HEAD(&port->agents);
	INIT_LIST_HEAD(&port->changed);
	INIT_LIST_HEAD(&port->lingering);
	ibmf_pending_init(&port->pending, &port->lock, tap_max_pending, sizeof(struct tap_send),
			  tap_send_expire);
	port->counters = ibmf_counters_add(ibmf, &attr);
	err = PTR_ERR_OR_ZERO(port->counters);
	if (err) {
		kfree(port);
		return ERR_PTR(err);
	}
	mutex_lock(&ports_lock);
	hash_add_rcu(ports, &port->node, (unsigned long)port->device + port->num);
	mutex_unlock(&ports_lock);
	return port;
}

void tap_port_remove(struct tap_port *port)
{
	mutex_lock(&ports_lock);
	hash_del_rcu(&port->node);
	mutex_unlock(&ports_lock);
	/* After this no probe makes an agent, follows a send or wakes the worker. */
	spin_lock_irq(&port->lock);
	port->gone = true;
	spin_unlock_irq(&port->lock);
	cancel_delayed_work_sync(&port->work);
	tap_agents_remove(port);
	ibmf_pending_exit(&port->pending);
	ibmf_counters_remove(port->counters);
	kfree_rcu(port, rcu);
}
