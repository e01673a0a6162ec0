// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fabric as the SA shows it. The SA leaves out whatever shares no partition with this port,
 * and OpenSM also leaves out the links between limited members, so no one table is the whole.
 */
#include "fabric/fabric.h"
#include "kernel/pm.h"
#include "output/output.h"

static bool take_node(const uint8_t *bytes, size_t size, void *topology)
{
	struct node_record record;
	struct topo_port *endport;

	if (!parse_node_record(bytes, size, &record))
		return false;
	endport = topology_add_endport(topology, &record);
	endport->lid = record.lid;
	topology_describe(endport->node, record.description, UMAD_LEN_SMP_DATA);
	return true;
}

static struct topo_port *find_port(const struct topology *topology, struct link_end end)
{
	struct topo_port *endport = topology_at_lid(topology, end.lid);

	if (endport && endport->node->is_switch && end.port <= endport->node->port_count)
		return topology_add_port(endport->node, end.port);
	return endport && endport->number == end.port ? endport : NULL;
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
	cause = pm_read_table(fd, UMAD_SA_ATTR_NODE_REC, take_node, topology);
	topology_index(topology);
	cause = cause ?: pm_read_table(fd, UMAD_SA_ATTR_PORT_INFO_REC, take_port, topology);
	cause = cause ?: pm_read_table(fd, UMAD_SA_ATTR_LINK_REC, take_link, topology);
	topology_decode(topology);
	progress_clear();
	return cause;
}
