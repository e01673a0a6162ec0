// SPDX-License-Identifier: GPL-2.0-only
/* Turns targets into a list of ports. */
#include "fabric/fabric.h"

struct fabric_port *fabric_add_port(struct fabric *fabric, struct address address)
{
	struct fabric_port *port;

	if (fabric->count == IBMF_PM_MAX_TARGETS)
		error(STATUS_USAGE, 0, "that makes more than %d ports", IBMF_PM_MAX_TARGETS);
	fabric->ports = grow_array(fabric->ports, fabric->count, sizeof(*port));
	port = &fabric->ports[fabric->count++];
	*port = (struct fabric_port) { .address = address };
	return port;
}

static struct fabric_port *add_at_endport(struct fabric *fabric, struct topo_port *endport,
					  uint8_t number)
{
	const struct topo_node *node = endport->node;
	struct topo_port *end = number < node->slots ? node->ports[number] : NULL;
	struct fabric_port *port = fabric_add_port(fabric, (struct address) {
		.guid = node->guid,
		.lid = endport->lid,
		.port = number,
	});

	port->name = node->name;
	port->endport = endport;
	port->phys = end && topology_is_external(end) ? end : NULL;
	return port;
}

static void add_endport(struct fabric *fabric, struct topo_port *endport, int number)
{
	if (number != EVERY_LINKED_PORT) {
		add_at_endport(fabric, endport, number)->named = true;
		return;
	}
	for (struct topo_port *port = port_first(endport->node); port; port = port_next(port))
		if (topology_endport(port) == endport && topology_is_external(port))
			add_at_endport(fabric, endport, port->number);
}

static bool has_port(const struct topo_port *endport, int number)
{
	return number == EVERY_LINKED_PORT || number == IBMF_PM_ALL_PORTS ||
	       endport->node->is_switch || endport->number == number;
}

static void add_node(struct fabric *fabric, const struct topo_node *node, int number)
{
	for (struct topo_port *port = port_first(node); port; port = port_next(port))
		if (port == topology_endport(port) && has_port(port, number))
			add_endport(fabric, port, number);
}

static void add_missing(struct fabric *fabric, struct address target)
{
	struct topo_port *endport = topology_at_lid(&fabric->topology, target.lid);
	const struct topo_node *node;
	struct fabric_port *port;

	if (endport)
		target.guid = endport->node->guid;
	node = topology_node(&fabric->topology, target.guid) ?:
	       topology_node(&fabric->earlier, target.guid);
	port = fabric_add_port(fabric, target);
	port->name = node ? node->name : name_map_find(&fabric->names, target.guid);
	port->endport = endport;
	port->missing = true;
}

static void add_address(struct fabric *fabric, struct address target)
{
	const struct topology *topology = &fabric->topology;
	const struct topo_node *node = target.lid ? NULL : topology_node(topology, target.guid);
	struct topo_port *endport = target.lid ? topology_at_lid(topology, target.lid) :
						 topology_at_port_guid(topology, target.guid);
	size_t before = fabric->count;

	if (node)
		add_node(fabric, node, target.port);
	else if (endport && (target.lid || has_port(endport, target.port)))
		add_endport(fabric, endport, target.port);
	else if (target.lid && target.port != EVERY_LINKED_PORT)
		fabric_add_port(fabric, target)->named = true;
	if (fabric->count == before)
		add_missing(fabric, target);
}

/* A host's description is its name and then its HCA's, so the first word will do. */
static bool is_called(const char *text, struct span name)
{
	return text && !strncmp(text, name.start, name.len) &&
	       (!text[name.len] || text[name.len] == ' ');
}

static bool add_called(struct fabric *fabric, const struct topology *topology, struct span name,
		       int number)
{
	size_t before = fabric->count;

	for (size_t i = 0; i < topology->count; i++) {
		const struct topo_node *node = topology->nodes[i];

		if (is_called(node->name, name) || is_called(node->description, name))
			add_address(fabric, (struct address) { node->guid, .port = number });
	}
	return fabric->count > before;
}

/* A node that has gone is still known to the earlier sweep or to the map, and is then missing. */
static bool add_name(struct fabric *fabric, struct span name, int number)
{
	size_t before = fabric->count;

	if (add_called(fabric, &fabric->topology, name, number) ||
	    add_called(fabric, &fabric->earlier, name, number))
		return true;
	for (size_t i = 0; i < fabric->names.count; i++) {
		const struct mapped_name *entry = &fabric->names.entries[i];

		if (entry->guid && is_called(entry->name, name))
			add_address(fabric, (struct address) { entry->guid, .port = number });
	}
	return fabric->count > before;
}

/* Names may hold colons and slashes, so what ends one is a port only if the whole is no name. */
static void add_named(struct fabric *fabric, const struct target *target)
{
	const char *unknown = "is not a target: no node has that name (quote a name with blanks)";
	struct span whole = { target->name, strlen(target->name) }, name = whole;
	int number = target->address.port;

	if (add_name(fabric, whole, number))
		return;
	while (--name.len && !strchr(":/", name.start[name.len]))
		continue;
	if (name.len && number == EVERY_LINKED_PORT &&
	    parse_port((struct span) { name.start + name.len + 1, whole.len - name.len - 1 },
		       &number) && add_name(fabric, name, number))
		return;
	error(STATUS_USAGE, 0, "%s%s", target->origin, input_describe(whole, unknown));
}

static int by_address(const void *left, const void *right)
{
	const struct address *a = &((const struct fabric_port *)left)->address;
	const struct address *b = &((const struct fabric_port *)right)->address;

	return a->lid - b->lid ?: compare_unsigned(a->guid, b->guid) ?: a->port - b->port;
}

void fabric_sort_ports(struct fabric *fabric)
{
	size_t kept = 1;

	if (!fabric->count)
		return;
	qsort(fabric->ports, fabric->count, sizeof(*fabric->ports), by_address);
	for (size_t i = 1; i < fabric->count; i++)
		if (by_address(&fabric->ports[kept - 1], &fabric->ports[i]))
			fabric->ports[kept++] = fabric->ports[i];
		else
			fabric->ports[kept - 1].named |= fabric->ports[i].named;
	fabric->count = kept;
}

void fabric_drop_ports(struct fabric *fabric, bool (*unwanted)(const struct fabric_port *port))
{
	size_t kept = 0;

	for (size_t i = 0; i < fabric->count; i++)
		if (!unwanted(&fabric->ports[i]))
			fabric->ports[kept++] = fabric->ports[i];
	fabric->count = kept;
}

void fabric_list_ports(struct fabric *fabric)
{
	for (size_t i = 0; i < fabric->targets.count; i++)
		if (fabric->targets.items[i].name)
			add_named(fabric, &fabric->targets.items[i]);
		else
			add_address(fabric, fabric->targets.items[i].address);
	for (size_t i = 0; !fabric->has_targets && i < fabric->topology.count; i++)
		add_node(fabric, fabric->topology.nodes[i], EVERY_LINKED_PORT);

	if (!fabric->count)
		error(STATUS_NO_MATCH, 0, "discovery has found no port");
	fabric_sort_ports(fabric);
}
