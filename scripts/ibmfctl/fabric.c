// SPDX-License-Identifier: GPL-2.0-only
/* Chooses how to discover the fabric, and has the kernel visit its ports. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "fabric.h"
#include "fabric_discover.h"

#define CAPABILITY_IS_SM 0x2

/* Only LID:PORT can be read without knowing the fabric. */
static bool needs_discovery(const struct fabric *fabric)
{
	for (size_t i = 0; i < fabric->target_count; i++) {
		const struct target *target = &fabric->targets[i].address;

		if (!target->lid || target->port == EVERY_LINKED_PORT)
			return true;
	}
	return !fabric->has_targets;
}

static void complain(const struct fabric *fabric, const char *action, const char *reason,
		     const char *outcome)
{
	char *via = text_for_terminal(fabric->via);

	error(0, 0, "cannot %s on %s: %s; %s", action, via, reason, outcome);
	free(via);
}

static const char *outcome_of_failure(const struct fabric *fabric)
{
	return needs_discovery(fabric) ? "only LID:PORT targets work without it" :
					 "nodes go unnamed";
}

static void complain_of_sa(const struct fabric *fabric, int cause, bool will_walk)
{
	const char *reason = strerror(cause);

	if (cause == ETIMEDOUT)
		reason = "it does not answer";
	else if (cause == ENXIO || cause == ENETDOWN)
		reason = "the port knows of no subnet manager";
	complain(fabric, "ask the subnet administrator", reason,
		 will_walk ? "turning to directed routes" : outcome_of_failure(fabric));
}

/* On failure, the topology stays as it was. */
static bool walk(struct fabric *fabric, const char *otherwise)
{
	struct topology found = {};
	int cause = discover_by_walk(&fabric->bind, &fabric->keys, &found);
	char *reason;

	if (!cause) {
		topology_free(&fabric->topology);
		fabric->topology = found;
		fabric->walked = true;
		return true;
	}
	if (cause == ETIMEDOUT)
		reason = format("the port does not answer, or wants an M_Key");
	else
		reason = format("%s (is ib_umad or ibmf_umad loaded?)", strerror(cause));
	complain(fabric, "use directed routes", reason, otherwise);
	free(reason);
	topology_free(&found);
	return false;
}

static bool has_sm(const struct topology *topology)
{
	for (size_t i = 0; i < topology->count; i++)
		for (struct topo_port *port = port_first(topology->nodes[i]); port;
		     port = port_next(port))
			if (port == topology_station(port) &&
			    port->info.capabilities & CAPABILITY_IS_SM)
				return true;
	return false;
}

/* Returns whether the SA is worth asking for paths. */
static bool learn_topology(struct fabric *fabric)
{
	static const char partly[] = "the subnet administrator shows only part of the fabric";
	bool may_walk = fabric->discovery == DISCOVER_AUTO;
	int cause;

	if (fabric->discovery == DISCOVER_DIRECT) {
		fabric->undiscovered = !walk(fabric, outcome_of_failure(fabric)) &&
				       needs_discovery(fabric);
		return !fabric->walked || has_sm(&fabric->topology);
	}

	cause = discover_by_sa(fabric->fd, &fabric->topology);
	if (cause) {
		may_walk &= needs_discovery(fabric);
		complain_of_sa(fabric, cause, may_walk);
		if (may_walk)
			walk(fabric, outcome_of_failure(fabric));
		fabric->undiscovered = !fabric->walked && needs_discovery(fabric);
	} else if (topology_has_gaps(&fabric->topology)) {
		if (may_walk)
			walk(fabric, partly);
		else
			error(0, 0, "%s; try --discover direct", partly);
	}
	return cause != ETIMEDOUT;
}

static void set_keys(const struct fabric *fabric)
{
	for (size_t i = 0; i < fabric->count; i++) {
		const struct fabric_port *port = &fabric->ports[i];
		uint64_t key;

		if (!port->station || !port->address.lid ||
		    (i && port[-1].address.lid == port->address.lid))
			continue;
		key = keys_own(&fabric->keys, KEY_PM, port->station->guid, port->address.guid,
			       fabric->bind.pm_key);
		if (key != fabric->bind.pm_key)
			fabric_set_key(fabric, port->address.lid, key);
	}
}

void fabric_find(struct fabric *fabric, int flags)
{
	fabric->bind.flags = IBMF_PM_SUSPEND;
	fabric->bind.sa_key = keys_common(&fabric->keys, KEY_SA, 0);
	fabric->bind.pm_key = keys_common(&fabric->keys, KEY_PM, 0);
	fabric_open(fabric, flags);
	if (!learn_topology(fabric) && !fabric->undiscovered) {
		fabric->bind.flags |= IBMF_PM_NO_PATHS;
		fabric_open(fabric, flags);
	}
	if (fabric->undiscovered)
		return;

	fabric->incomplete = !fabric->has_targets && topology_has_gaps(&fabric->topology);
	topology_name(&fabric->topology, &fabric->names);
	topology_name(&fabric->earlier, &fabric->names);
	fabric_list_ports(fabric);
	set_keys(fabric);
}

void fabric_visit(struct fabric *fabric, unsigned long request, uint64_t select,
		  bool (*wanted)(const struct fabric_port *port))
{
	struct ibmf_pm_ioc_list list = { .select = select };

	free(fabric->results);
	fabric->results = must(calloc(fabric->count + 1, sizeof(*fabric->results)));
	for (size_t i = 0; i < fabric->count; i++) {
		struct fabric_port *port = &fabric->ports[i];
		struct ibmf_pm_target *result = &fabric->results[list.count];

		port->result = NULL;
		if (port->missing || (wanted && !wanted(port)))
			continue;
		result->lid = port->address.lid;
		result->port = port->address.port;
		port->result = result;
		list.count++;
	}
	list.targets = (uintptr_t)fabric->results;
	if (list.count)
		fabric_call(fabric, request, &list);
}

enum status fabric_finish(struct fabric *fabric, size_t failed)
{
	close(fabric->fd);
	for (size_t i = 0; i < fabric->target_count; i++) {
		free(fabric->targets[i].name);
		free(fabric->targets[i].origin);
	}
	free(fabric->targets);
	name_map_free(&fabric->names);
	keys_free(&fabric->keys);
	topology_free(&fabric->earlier);
	topology_free(&fabric->topology);
	free(fabric->via);
	free(fabric->ports);
	free(fabric->results);
	if (fabric->undiscovered)
		return STATUS_NO_SA;
	return failed || fabric->incomplete ? STATUS_INCOMPLETE : STATUS_OK;
}
