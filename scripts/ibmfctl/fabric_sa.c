// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fabric as the SA shows it. The SA leaves out whatever shares no partition with this port,
 * and OpenSM also leaves out the links between limited members, so no one table is the whole.
 */
#include "fabric_discover.h"
#include "fabric_progress.h"
#include "fabric_table.h"

static bool take_node(const uint8_t *bytes, size_t size, void *topology)
{
	struct node_record record;
	struct topo_port *station;

	if (!parse_node_record(bytes, size, &record))
		return false;
	station = topology_add_station(topology, &record);
	station->lid = record.lid;
	topology_describe(station->node, record.description, ATTRIBUTE_SIZE);
	return true;
}

static struct topo_port *find_port(const struct topology *topology, struct link_end end)
{
	struct topo_port *station = topology_at_lid(topology, end.lid);

	if (station && station->node->is_switch && end.port <= station->node->port_count)
		return topology_add_port(station->node, end.port);
	return station && station->number == end.port ? station : NULL;
}

static bool take_port(const uint8_t *bytes, size_t size, void *topology)
{
	struct topo_port *port;
	struct port_info info;
	struct link_end end;

	if (!parse_port_record(bytes, size, &end, &info))
		return false;
	port = find_port(topology, end);
	if (port)
		port->info = info;
	return true;
}

static bool take_link(const uint8_t *bytes, size_t size, void *topology)
{
	struct topo_port *from, *to;
	struct link_end ends[2];

	if (!parse_link_record(bytes, size, ends))
		return false;
	from = find_port(topology, ends[0]);
	to = find_port(topology, ends[1]);
	if (from && to && topology_is_external(from) && topology_is_external(to))
		topology_link(from, to);
	return true;
}

int discover_by_sa(int fd, struct topology *topology)
{
	int cause;

	progress_show("asking the subnet administrator");
	cause = fabric_read_table(fd, NODE_RECORD, take_node, topology);
	topology_index(topology);
	cause = cause ?: fabric_read_table(fd, PORT_RECORD, take_port, topology);
	cause = cause ?: fabric_read_table(fd, LINK_RECORD, take_link, topology);
	topology_decode(topology);
	progress_clear();
	return cause;
}
