// SPDX-License-Identifier: GPL-2.0-only
/*
 * An observed agent's life. It is known by its hi_tid, which ib_mad hands out in
 * a long cycle, and never by its address, which the next agent may get at once.
 *
 * A probe makes the record: when the agent registers, or at its first packet if
 * it is older than the tap. The port's worker then shows it in sysfs.
 *
 * The tracepoint for unregistering fires before the agent's last packets have
 * left. So the record lingers, hidden, to count them, and the hi_tid is marked,
 * or else a still later packet would pass for that of an unknown old agent.
 */
#include <linux/hashtable.h>
#include <linux/vmalloc.h>

#include "tap.h"

#define LINGER_MS	2000
/* ib_mad's hi_tids have 24 bits. */
#define HI_TIDS		BIT(24)

struct workqueue_struct *tap_wq;

/* Readers use RCU. Writers hold their port's lock too, so interrupts are off. */
static DEFINE_HASHTABLE(agents, 12);
static DEFINE_SPINLOCK(agents_lock);
static unsigned long *unregistered;

int __init tap_agents_init(void)
{
	unregistered = vzalloc(HI_TIDS / BITS_PER_BYTE);
	return unregistered ? 0 : -ENOMEM;
}

void tap_agents_exit(void)
{
	vfree(unregistered);
}

/* This and the next need the RCU read lock. The agent may be gone once its port is locked. */
struct tap_agent *tap_agent_find(u32 hi_tid)
{
	struct tap_agent *agent;

	hash_for_each_possible_rcu(agents, agent, hash, hi_tid)
		if (agent->hi_tid == hi_tid)
			break;
	return agent;
}

struct tap_agent *tap_agent_find_on_qp0(const void *context)
{
	struct tap_agent *agent;
	unsigned int bucket;

	hash_for_each_rcu(agents, bucket, agent, hash)
		if (agent->context == context && agent->on_qp0 &&
		    READ_ONCE(agent->state) == TAP_OPEN)
			return agent;
	return NULL;
}

static void ask_worker(struct tap_agent *agent)
{
	list_move_tail(&agent->queue, &agent->port->changed);
	mod_delayed_work(tap_wq, &agent->port->work, 0);
}

static struct tap_agent *agent_new(struct tap_port *port, struct ibmf_actor *actor,
				   enum tap_kind kind, pid_t pid)
{
	struct tap_agent *agent = actor ? kzalloc(sizeof(*agent), IBMF_RECORD_GFP) : NULL;

	if (!agent)
		return NULL;
	agent->port = port;
	agent->kind = kind;
	ibmf_holder_init(&agent->pending);
	ibmf_account_init(&agent->account, port->ibmf, actor, pid);
	agent->account.observed = true;
	INIT_LIST_HEAD(&agent->queue);
	list_add_tail(&agent->node, &port->agents);
	port->agent_count++;
	ask_worker(agent);
	return agent;
}

/* The one record for what the driver answers, and for what nobody takes. It may be NULL. */
struct tap_agent *tap_agent_driver(struct tap_port *port)
{
	struct ibmf_actor *actor;

	lockdep_assert_held(&port->lock);
	if (likely(port->driver))
		return port->driver;
	actor = ibmf_actor_get("driver", NULL, IBMF_RECORD_GFP);
	port->driver = agent_new(port, actor, TAP_DRIVER, 0);
	ibmf_actor_put(actor);
	return port->driver;
}

/* Users' programs leave a quarter of the places to root's, and to the kernel. */
static bool has_place(const struct tap_port *port, const struct ibmf_actor *actor)
{
	return !uid_valid(actor->uid) || uid_eq(actor->uid, GLOBAL_ROOT_UID) ||
	       port->agent_count < tap_max_agents - tap_max_agents / 4;
}

static void close_agent(struct tap_agent *agent, ktime_t when)
{
	if (agent->state != TAP_OPEN)
		return;
	WRITE_ONCE(agent->state, TAP_CLOSED);
	agent->closed_at = when;
	ask_worker(agent);
}

/* Finds or makes the record of an agent, on a port that is not gone. It may return NULL. */
struct tap_agent *tap_agent_meet(struct tap_port *port, const struct ib_mad_agent *mad_agent,
				 bool in_its_task)
{
	struct tap_agent *agent = tap_agent_find(mad_agent->hi_tid);
	struct ibmf_actor *actor;
	enum tap_kind kind;
	pid_t pid;

	lockdep_assert_held(&port->lock);
	if (tap_is_driver_agent(mad_agent))
		return tap_agent_driver(port);
	if (agent)
		return agent->port == port ? agent : NULL;
	if (port->agent_count >= tap_max_agents ||
	    test_bit(mad_agent->hi_tid % HI_TIDS, unregistered))
		return NULL;

	actor = tap_owner_of_agent(mad_agent, in_its_task, &kind, &pid);
	if (actor && kind != TAP_DRIVER && has_place(port, actor))
		agent = agent_new(port, actor, kind, pid);
	ibmf_actor_put(actor);
	if (!agent)
		return kind == TAP_DRIVER ? tap_agent_driver(port) : NULL;
	agent->hi_tid = mad_agent->hi_tid;
	agent->context = mad_agent->context;
	agent->kernel_rmpp = ib_mad_kernel_rmpp_agent(mad_agent);
	agent->on_qp0 = mad_agent->qp->qp_type == IB_QPT_SMI;
	spin_lock(&agents_lock);
	hash_add_rcu(agents, &agent->hash, agent->hi_tid);
	spin_unlock(&agents_lock);
	/* Another CPU may have begun to unregister the agent, and found no record to close. */
	smp_mb();
	if (test_bit(agent->hi_tid % HI_TIDS, unregistered))
		close_agent(agent, ktime_get());
	return agent;
}

void tap_agent_registered(u32 hi_tid)
{
	clear_bit(hi_tid % HI_TIDS, unregistered);
}

/* Needs the RCU read lock. */
void tap_agent_unregistered(u32 hi_tid)
{
	struct tap_agent *agent;
	unsigned long flags;

	set_bit(hi_tid % HI_TIDS, unregistered);
	/* Either this finds the record, or tap_agent_meet() finds the mark. */
	smp_mb__after_atomic();
	agent = tap_agent_find(hi_tid);
	if (!agent)
		return;
	spin_lock_irqsave(&agent->port->lock, flags);
	if (!agent->port->gone)
		close_agent(agent, ktime_get());
	spin_unlock_irqrestore(&agent->port->lock, flags);
}

/* An agent that has closed already is never shown, but its figures still reach its owner. */
static void publish(struct tap_agent *agent, bool show)
{
	if (!agent->account.id && ibmf_account_publish(&agent->account, show) == -ENOMEM)
		tap_count_lost(agent->port);
}

static void free_agent(struct tap_agent *agent)
{
	struct tap_port *port = agent->port;

	spin_lock_irq(&port->lock);
	WRITE_ONCE(agent->state, TAP_GONE);
	spin_lock(&agents_lock);
	hash_del_rcu(&agent->hash);
	spin_unlock(&agents_lock);
	list_del(&agent->node);
	list_del(&agent->queue);
	port->agent_count--;
	spin_unlock_irq(&port->lock);

	ibmf_pending_drain(&port->pending, &agent->pending, tap_send_end);
	if (agent->closed_at)
		ibmf_event_closed(&agent->account);
	else
		ibmf_event_unobserved(&agent->account);
	publish(agent, false);
	ibmf_account_hide(&agent->account);
	ibmf_account_exit(&agent->account);
	kfree_rcu(agent, rcu);
}

static struct tap_agent *next_changed(struct tap_port *port, bool *closed)
{
	struct tap_agent *agent;

	spin_lock_irq(&port->lock);
	agent = list_first_entry_or_null(&port->changed, struct tap_agent, queue);
	*closed = agent && agent->state == TAP_CLOSED;
	if (*closed)
		list_move_tail(&agent->queue, &port->lingering);
	else if (agent)
		list_del_init(&agent->queue);
	spin_unlock_irq(&port->lock);
	return agent;
}

static struct tap_agent *next_stale(struct tap_port *port)
{
	struct tap_agent *agent;

	spin_lock_irq(&port->lock);
	agent = list_first_entry_or_null(&port->lingering, struct tap_agent, queue);
	if (agent && ktime_ms_delta(ktime_get(), agent->closed_at) < LINGER_MS)
		agent = NULL;
	spin_unlock_irq(&port->lock);
	return agent;
}

/* For the port's worker. Agents that keep coming must not keep the old ones from going. */
void tap_agents_tend(struct tap_port *port)
{
	struct tap_agent *agent;
	bool closed;

	for (;;) {
		while ((agent = next_stale(port)))
			free_agent(agent);
		agent = next_changed(port, &closed);
		if (!agent)
			return;
		publish(agent, !closed);
		if (closed) {
			ibmf_pending_drain(&port->pending, &agent->pending, tap_send_end);
			ibmf_account_hide(&agent->account);
		}
		cond_resched();
	}
}

/* For a port that is gone and whose worker has stopped, so that nothing else changes the list. */
void tap_agents_remove(struct tap_port *port)
{
	while (!list_empty(&port->agents))
		free_agent(list_first_entry(&port->agents, struct tap_agent, node));
}
