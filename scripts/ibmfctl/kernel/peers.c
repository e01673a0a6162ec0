// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <fcntl.h>
#include <unistd.h>

#include "ib/attributes.h"
#include "kernel/peers.h"
#include "kernel/pm.h"

/* The nodes behind one local port. */
struct subnet {
	const char *port;
	struct map by_guid;	/* the interned names, by port GUID */
	const char *by_lid[UINT16_MAX + 1];
	struct subnet *next;
};

struct peer_naming peer_naming;

static struct subnet *subnets;

static bool add_node(const uint8_t *bytes, size_t size, void *context)
{
	struct subnet *subnet = context;
	struct node_record node;
	const char *name;

	if (!parse_node_record(bytes, size, &node))
		return false;
	name = name_map_find(&peer_naming.map, node.guid) ?: intern(node.description);
	subnet->by_lid[node.lid] = *name ? name : NULL;
	if (node.lid && *name)
		*map_slot(&subnet->by_guid, node.port_guid) = (void *)name;
	return true;
}

static void ask_sa(struct subnet *subnet)
{
	struct ibmf_pm_ioc_bind bind = { .tries = 1 };
	int fd = peer_naming.numeric ? -1 : open(IBMF_PM_DEVICE, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	if (!pm_bind(fd, subnet->port, &bind))
		pm_read_table(fd, UMAD_SA_ATTR_NODE_REC, add_node, subnet);
	close(fd);
}

const struct subnet *peers_learn(const char *port, bool ask_again)
{
	struct subnet *subnet = subnets;

	while (subnet && strcmp(subnet->port, port))
		subnet = subnet->next;
	if (subnet && !ask_again)
		return subnet;
	if (!subnet) {
		subnet = must(calloc(1, sizeof(*subnet)));
		subnet->port = intern(port);
		subnet->next = subnets;
		subnets = subnet;
	}
	ask_sa(subnet);
	return subnet;
}

const char *peer_name(const struct row_key *key)
{
	unsigned long lid;
	uint64_t gid[2];
	char *end;

	if (!key->peer || !key->via)
		return NULL;
	if (key->peer_is_port_gid && inet_pton(AF_INET6, key->peer, gid))
		return map_find(&peers_learn(key->via, false)->by_guid, be64toh(gid[1]));
	lid = strtoul(key->peer, &end, 10);
	return *end || !lid || lid > UINT16_MAX ? NULL : peers_learn(key->via, false)->by_lid[lid];
}
