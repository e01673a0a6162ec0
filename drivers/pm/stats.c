// SPDX-License-Identifier: GPL-2.0-only
/* The pm/ directory of each InfiniBand port: what has been read and cleared through it. */
#include <linux/slab.h>

#include "pm.h"

struct pm_stats {
	struct list_head node;
	struct ibmf_port *port;
	struct ibmf_counters *directory;
	/* Under ports_lock: the directory and the handles, each of which keeps @port valid. */
	unsigned int users;
	atomic64_t values[PM_STATS];
};

static const char * const names[PM_STATS] = {
	[PM_STAT_READS] = "reads",
	[PM_STAT_CLEARS] = "clears",
	[PM_STAT_FAILURES] = "failures",
	[PM_STAT_REDIRECTS] = "redirects",
};

static struct ibmf_watcher *watcher;
static DEFINE_MUTEX(ports_lock);
static LIST_HEAD(ports);

void pm_count(struct pm_stats *stats, enum pm_stat stat)
{
	atomic64_inc(&stats->values[stat]);
}

static u64 read_stat(void *context, unsigned int index)
{
	struct pm_stats *stats = context;

	return atomic64_read(&stats->values[index]);
}

/* Another module may hear of a port, and bind to it, before add_port() has run. */
struct pm_stats *pm_stats_get(struct ibmf_port *port)
{
	struct pm_stats *stats;

	mutex_lock(&ports_lock);
	list_for_each_entry(stats, &ports, node) {
		if (stats->port == port) {
			stats->users++;
			goto unlock;
		}
	}
	stats = kzalloc(sizeof(*stats), GFP_KERNEL);
	if (stats) {
		stats->port = port;
		stats->users = 1;
		list_add(&stats->node, &ports);
	}
unlock:
	mutex_unlock(&ports_lock);
	return stats;
}

void pm_stats_put(struct pm_stats *stats)
{
	mutex_lock(&ports_lock);
	if (!--stats->users) {
		list_del(&stats->node);
		kfree(stats);
	}
	mutex_unlock(&ports_lock);
}

static void *add_port(struct ibmf_port *port, void *context)
{
	struct ibmf_counters_attr attr = {
		.name = "pm",
		.names = names,
		.count = PM_STATS,
		.read = read_stat,
	};
	struct ib_device *device = ibmf_port_device(port);
	struct ibmf_counters *directory;
	u32 num = ibmf_port_num(port);
	struct pm_stats *stats;

	if (!rdma_cap_ib_sa(device, num) || rdma_cap_opa_mad(device, num))
		return ERR_PTR(-EPROTONOSUPPORT);
	stats = pm_stats_get(port);
	if (!stats)
		return ERR_PTR(-ENOMEM);
	attr.context = stats;
	directory = ibmf_counters_add(port, &attr);
	if (IS_ERR(directory)) {
		pm_stats_put(stats);
		return directory;
	}
	stats->directory = directory;
	return stats;
}

static void remove_port(struct ibmf_port *port, void *data)
{
	struct pm_stats *stats = data;

	ibmf_counters_remove(stats->directory);
	pm_stats_put(stats);
}

int pm_stats_init(void)
{
	watcher = ibmf_watch(&(struct ibmf_watcher_attr){ .add = add_port, .remove = remove_port });
	return PTR_ERR_OR_ZERO(watcher);
}

void pm_stats_exit(void)
{
	ibmf_unwatch(watcher);
}
