// SPDX-License-Identifier: GPL-2.0-only
/* Which request a run makes next. */
#include "run.h"

/* Makes the node's next request, or moves on to the one after. */
static void take_step(struct pm_run *run, struct pm_node *node)
{
	struct pm_port_range ports = { node->slot->port, node->slot->port };
	enum pm_attribute set = node->step % PM_SETS;
	unsigned int port;

	/* Not before now, since the paths have only just come. */
	if (!node->recalled) {
		pm_recall(run->pm, node->lid, &node->agent);
		node->recalled = true;
	}
	if (!node->agent.caps.counters[PM_BASIC]) {
		pm_ask_pma(run, node, PM_CLASS_PORT_INFO, 0);
		return;
	}
	if (!pm_wanted(run, node, PM_BASIC) && !pm_wanted(run, node, PM_EXTENDED)) {
		pm_next_target(run, node, -EOPNOTSUPP);
		return;
	}
	if (node->slot->port == IBMF_PM_ALL_PORTS && !node->agent.caps.all_ports) {
		ports = node->agent.ports;
		if (!ports.last) {
			if (node->ports_asked || run->sa_dead)
				pm_next_target(run, node, -ENODATA);
			else
				pm_ask_ports(run, node);
			return;
		}
	}

	port = ports.first + node->step++ / PM_SETS;
	if (pm_wanted(run, node, set))
		pm_ask_pma(run, node, set, port);
	if (port == ports.last && set == PM_SETS - 1)
		pm_next_target(run, node, run->error);
}

static bool can_step(const struct pm_run *run, const struct pm_node *node)
{
	return node->slot && !node->blocked && !node->error &&
	       node->in_flight < (node->answers ? run->pm->attr.node_window : 1);
}

void pm_fill_window(struct pm_run *run)
{
	struct pm_node *node;

	if (run->awaits_paths)
		return;
	while (!run->error && run->in_flight < run->pm->attr.window && !list_empty(&run->ready)) {
		node = list_first_entry(&run->ready, struct pm_node, ready);
		if (can_step(run, node))
			take_step(run, node);
		else
			list_del_init(&node->ready);
		cond_resched();
	}
}
