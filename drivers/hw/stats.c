// SPDX-License-Identifier: GPL-2.0-only
/* Counters that a driver offers by name, as rdma_hw_stats. ib_core's own copies are private. */
#include "hw.h"
#include "ibmf_hw_stats.h"

struct stats {
	struct rdma_hw_stats *sets[HW_SCOPES];	/* NULL if the driver has none */
	int indexes[IBMF_HW_FIELDS];		/* into the field's set, or negative */
};

static const u8 kind_of_scope[HW_SCOPES] = {
	[HW_DEVICE] = IBMF_HW_FROM_DEVICE_STAT,
	[HW_PORT] = IBMF_HW_FROM_PORT_STAT,
};

static struct rdma_hw_stats *alloc_set(const struct hw_port *port, enum hw_scope scope)
{
	if (!port->device->ops.get_hw_stats)
		return NULL;
	return ibmf_stats_alloc(port->device, scope == HW_PORT, port->num);
}

/* An optional counter stands at 0 until someone turns it on, so it does not count as found. */
static int find_name(const struct rdma_hw_stats *set, const char *name)
{
	for (int i = 0; set && i < set->num_counters; i++)
		if (!strcmp(ibmf_stat_name(set, i), name))
			return ibmf_stat_is_optional(set, i) ? -ENOENT : i;
	return -ENOENT;
}

static void *stats_open(const struct hw_port *port, const struct hw_choice *choice)
{
	struct stats *stats = kzalloc(sizeof(*stats), GFP_KERNEL);

	if (!stats)
		return ERR_PTR(-ENOMEM);
	for (int scope = 0; scope < HW_SCOPES; scope++) {
		struct rdma_hw_stats *set = NULL;

		for (int field = 0; field < IBMF_HW_FIELDS; field++) {
			if (port->sources[field].kind != kind_of_scope[scope])
				continue;
			set = set ?: alloc_set(port, scope);
			stats->indexes[field] = find_name(set, port->sources[field].name);
		}
		stats->sets[scope] = set;
	}
	return stats;
}

static bool update_set(const struct hw_port *port, struct rdma_hw_stats *set, enum hw_scope scope)
{
	struct ib_device *device = port->device;
	u32 num = scope == HW_PORT ? port->num : 0;

	/* An index past the last counter asks for all of them. */
	return device->ops.get_hw_stats(device, set, num, set->num_counters) == set->num_counters;
}

/* Asks for the set only if a field is in it. */
static bool read_set(struct hw_port *port, struct stats *stats, enum hw_scope scope)
{
	struct rdma_hw_stats *set = stats->sets[scope];
	bool updated = false;

	for (int field = 0; field < IBMF_HW_FIELDS; field++) {
		const struct ibmf_hw_source *source = &port->sources[field];
		int index = stats->indexes[field];

		if (source->kind != kind_of_scope[scope] || index < 0)
			continue;
		updated = updated || update_set(port, set, scope);
		if (!updated)
			return false;
		port->readings[field] = hw_reading_of(set->value[index], source->bits);
	}
	return true;
}

static bool stats_read(struct hw_port *port, void *data)
{
	bool device_read = read_set(port, data, HW_DEVICE);

	return read_set(port, data, HW_PORT) && device_read;
}

static void stats_close(void *data)
{
	struct stats *stats = data;

	for (int scope = 0; scope < HW_SCOPES; scope++)
		ibmf_stats_free(stats->sets[scope]);
	kfree(stats);
}

const struct hw_backend hw_stats = {
	.kinds = BIT(IBMF_HW_FROM_DEVICE_STAT) | BIT(IBMF_HW_FROM_PORT_STAT),
	.open = stats_open,
	.read = stats_read,
	.close = stats_close,
};
