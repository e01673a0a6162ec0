// SPDX-License-Identifier: GPL-2.0-only
/* Turns targets into ports with the SA's help, and has the kernel visit them. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fabric.h"
#include "snapshot.h"

#define LIDS		(UINT16_MAX + 1)
#define PORT_WORDS	(256 / 64)

/* What the SA says, by LID. */
struct place {
	const struct node_record *node;
	uint64_t linked[PORT_WORDS];
};

static void complain_of_sa(const struct fabric *fabric, int cause)
{
	char *via = text_for_terminal(fabric->via);
	const char *reason = strerror(cause);

	if (cause == ETIMEDOUT)
		reason = "it does not answer";
	else if (cause == ENXIO)
		reason = "the port knows of no subnet manager";
	error(0, 0, "cannot ask the subnet administrator on %s: %s; %s", via, reason,
	      fabric->undiscovered ? "only LID:PORT targets work without it" : "nodes go unnamed");
	free(via);
}

static bool take_node(struct fabric *fabric, struct place *places, const uint8_t *bytes,
		      size_t size)
{
	struct node_record record;

	if (!parse_node_record(bytes, size, &record))
		return false;
	fabric->nodes = fabric_grow(fabric->nodes, fabric->node_count, sizeof(record));
	fabric->nodes[fabric->node_count++] = record;
	return true;
}

static bool take_link(struct fabric *fabric, struct place *places, const uint8_t *bytes,
		      size_t size)
{
	struct link_end ends[2];

	if (!parse_link_record(bytes, size, ends))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		if (ends[i].port && ends[i].port != IBMF_PM_ALL_PORTS)
			places[ends[i].lid].linked[ends[i].port / 64] |= 1ULL << ends[i].port % 64;
	return true;
}

static int read_table(struct fabric *fabric, struct place *places, uint16_t attr_id)
{
	typeof(take_node) *take = attr_id == NODE_RECORD ? take_node : take_link;
	struct ibmf_pm_ioc_table table;
	int cause = fabric_fetch(fabric, attr_id, &table);
	uint8_t *records = (uint8_t *)(uintptr_t)table.records;

	if (cause)
		return cause;
	for (size_t i = 0; i < table.count && !cause; i++)
		if (!take(fabric, places, records + i * table.record_size, table.record_size))
			cause = EBADMSG;
	free(records);
	return cause;
}

static void ask_sa(struct fabric *fabric, struct place *places)
{
	bool needs_links = !fabric->has_targets, needs_guids = false;
	int cause;

	for (size_t i = 0; i < fabric->target_count; i++) {
		needs_links |= fabric->targets[i].port == EVERY_LINKED_PORT;
		needs_guids |= !fabric->targets[i].lid;
	}
	cause = read_table(fabric, places, NODE_RECORD);
	if (!cause && needs_links)
		cause = read_table(fabric, places, LINK_RECORD);
	fabric->undiscovered = cause && (needs_links || needs_guids);
	if (cause)
		complain_of_sa(fabric, cause);

	for (size_t i = 0; i < fabric->node_count; i++)
		if (fabric->nodes[i].lid)
			places[fabric->nodes[i].lid].node = &fabric->nodes[i];
}

static void add_port(struct fabric *fabric, const struct node_record *node, struct target address,
		     bool missing)
{
	struct fabric_port *port;

	if (fabric->count == IBMF_PM_MAX_TARGETS)
		error(STATUS_USAGE, 0, "that makes more than %d ports", IBMF_PM_MAX_TARGETS);
	fabric->ports = fabric_grow(fabric->ports, fabric->count, sizeof(*port));
	port = &fabric->ports[fabric->count++];
	*port = (struct fabric_port) { .address = address, .node = node, .missing = missing };
	if (node)
		port->address.guid = node->guid;
	port->name = name_map_find(&fabric->names, port->address.guid);
	if (!port->name && node)
		port->name = node->description;
}

static void add_lid(struct fabric *fabric, const struct place *places, uint16_t lid, int port)
{
	const struct place *place = &places[lid];

	if (port != EVERY_LINKED_PORT) {
		add_port(fabric, place->node, (struct target) { .lid = lid, .port = port }, false);
		return;
	}
	for (int word = 0; word < PORT_WORDS; word++)
		for (uint64_t left = place->linked[word]; left; left &= left - 1)
			add_port(fabric, place->node, (struct target) {
				.lid = lid,
				.port = word * 64 + __builtin_ctzll(left),
			}, false);
}

static void add_guid(struct fabric *fabric, const struct place *places, const struct target *target)
{
	bool any_port = target->port == EVERY_LINKED_PORT || target->port == IBMF_PM_ALL_PORTS;

	for (size_t i = 0; i < fabric->node_count; i++) {
		const struct node_record *node = &fabric->nodes[i];

		if ((node->guid == target->guid || node->port_guid == target->guid) &&
		    (any_port || node->is_switch || node->port == target->port) && node->lid)
			add_lid(fabric, places, node->lid, target->port);
	}
}

static int by_address(const void *left, const void *right)
{
	const struct target *a = &((const struct fabric_port *)left)->address;
	const struct target *b = &((const struct fabric_port *)right)->address;

	return a->lid - b->lid ?: (a->guid > b->guid) - (a->guid < b->guid) ?: a->port - b->port;
}

static void sort_and_merge(struct fabric *fabric)
{
	size_t kept = 1;

	qsort(fabric->ports, fabric->count, sizeof(*fabric->ports), by_address);
	for (size_t i = 1; i < fabric->count; i++)
		if (by_address(&fabric->ports[kept - 1], &fabric->ports[i]))
			fabric->ports[kept++] = fabric->ports[i];
	fabric->count = kept;
}

static void find_ports(struct fabric *fabric, const struct place *places)
{
	for (size_t i = 0; i < fabric->target_count; i++) {
		const struct target *target = &fabric->targets[i];
		size_t before = fabric->count;

		if (target->lid)
			add_lid(fabric, places, target->lid, target->port);
		else
			add_guid(fabric, places, target);
		if (fabric->count == before)
			add_port(fabric, places[target->lid].node, *target, true);
	}
	if (!fabric->has_targets)
		for (int lid = 0; lid < LIDS; lid++)
			add_lid(fabric, places, lid, EVERY_LINKED_PORT);

	if (!fabric->count)
		error(STATUS_NO_MATCH, 0, "the subnet administrator tells of no linked port");
	sort_and_merge(fabric);
}

static void visit_ports(struct fabric *fabric, unsigned long request, uint64_t select)
{
	struct ibmf_pm_ioc_list list = { .select = select };

	fabric->results = must(calloc(fabric->count, sizeof(*fabric->results)));
	for (size_t i = 0; i < fabric->count; i++) {
		struct fabric_port *port = &fabric->ports[i];
		struct ibmf_pm_target *result = &fabric->results[list.count];

		if (port->missing)
			continue;
		result->lid = port->address.lid;
		result->port = port->address.port;
		port->result = result;
		list.count++;
	}
	list.targets = (uintptr_t)fabric->results;
	fabric_call(fabric, request, &list);
	for (size_t i = 0; i < fabric->count; i++)
		fabric->failed += !fabric_ok(&fabric->ports[i]);
}

void fabric_run(struct fabric *fabric, unsigned long request, uint64_t select)
{
	struct place *places = must(calloc(LIDS, sizeof(*places)));
	double start = monotonic_seconds();

	fabric_open(fabric, request == IBMF_PM_IOC_CLEAR ? O_RDWR : O_RDONLY);
	ask_sa(fabric, places);
	if (!fabric->undiscovered) {
		find_ports(fabric, places);
		visit_ports(fabric, request, select);
	}
	close(fabric->fd);
	free(places);
	fabric->seconds = monotonic_seconds() - start;
}

enum status fabric_finish(struct fabric *fabric)
{
	name_map_free(&fabric->names);
	free(fabric->targets);
	free(fabric->via);
	free(fabric->nodes);
	free(fabric->ports);
	free(fabric->results);
	if (fabric->undiscovered)
		return STATUS_NO_SA;
	return fabric->failed ? STATUS_INCOMPLETE : STATUS_OK;
}
