/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What sweep and clear share. Discovery gives a topology; the targets pick a list of ports from
 * it; the kernel visits those; and the command reports on them.
 */
#ifndef FABRIC_H
#define FABRIC_H

#include "fabric_counters.h"
#include "fabric_input.h"
#include "fabric_keys.h"
#include "fabric_topology.h"
#include "ibmfctl.h"
#include "selection.h"

#define GUID_TEXT_SIZE sizeof("0x0123456789abcdef")

enum discovery { DISCOVER_AUTO, DISCOVER_SA, DISCOVER_DIRECT };

/* A target as the user gave it. */
struct fabric_target {
	struct target address;
	/* If it is a name: that, and the file and line that it came from, or "". */
	char *name;
	char *origin;
};

/* A port, or a target that was not found. */
struct fabric_port {
	/* As far as they are known: 0, or EVERY_LINKED_PORT. */
	struct target address;
	const char *name;
	/* Its LID's port, and the port itself. Either is NULL if it is not known. */
	struct topo_port *station;
	struct topo_port *end;
	/* The target gave the port's number. */
	bool named;
	bool missing;
	/* NULL if it has not been visited. */
	const struct ibmf_pm_target *result;

	/* A sweep's: the port as it was earlier, its findings, and the counters that gave one. */
	struct topo_port *before;
	uint32_t findings;
	uint64_t excessive;
};

struct fabric {
	/* From the command line. */
	struct selection local;
	struct ibmf_pm_ioc_bind bind;
	enum discovery discovery;
	bool json;
	bool has_targets;
	struct fabric_target *targets;
	size_t target_count;
	struct name_map names;
	struct keys keys;
	/* Empty without --since. It also names the nodes that have gone. */
	struct topology earlier;

	/* The local port, as /sys/class/ibmf names it. */
	char *via;
	int fd;

	struct topology topology;
	bool walked;
	/* Discovery failed, and the targets needed it. There are no ports, and the user knows. */
	bool undiscovered;
	/* There are more ports than those that were found. */
	bool incomplete;
	/* In the order of LID, GUID and number. */
	struct fabric_port *ports;
	size_t count;
	struct ibmf_pm_target *results;
};

/* fabric_options.c */

/* A child parser, whose input is a zeroed struct fabric. It takes the arguments too. */
extern const struct argp fabric_argp;

/* fabric.c */

/* Opens the device with @flags, discovers the fabric, and lists the targets' ports. */
void fabric_find(struct fabric *fabric, int flags);
/*
 * Gives the ports that @wanted picks, or all for NULL, to IBMF_PM_IOC_GET or IBMF_PM_IOC_CLEAR.
 * The results of an earlier visit go.
 */
void fabric_visit(struct fabric *fabric, unsigned long request, uint64_t select,
		  bool (*wanted)(const struct fabric_port *port));
/* Frees what @fabric holds, and returns the exit status. */
enum status fabric_finish(struct fabric *fabric, size_t failed);

/* fabric_targets.c */

void fabric_list_ports(struct fabric *fabric);
/* Adds a port, which fabric_sort_ports() must then put in its place. */
struct fabric_port *fabric_add_port(struct fabric *fabric, struct target address);
void fabric_sort_ports(struct fabric *fabric);
void fabric_drop_ports(struct fabric *fabric, bool (*unwanted)(const struct fabric_port *port));

/* fabric_device.c: failures are fatal. */

/* The first call chooses the local port. A later one starts afresh, with @fabric->bind as it is. */
void fabric_open(struct fabric *fabric, int flags);
void fabric_set_key(const struct fabric *fabric, uint16_t lid, uint64_t key);
void fabric_call(const struct fabric *fabric, unsigned long request, struct ibmf_pm_ioc_list *list);

/* fabric_report.c */

/* The status of a request that could not be sent. */
extern const char *const fabric_local_error;

bool fabric_ok(const struct fabric_port *port);
const char *fabric_status(const struct fabric_port *port);
uint64_t fabric_port_guid(const struct fabric_port *port);
bool fabric_same_station(const struct fabric_port *a, const struct fabric_port *b);
const char *fabric_plural(size_t count);

/* For the terminal, to free(): the status with its details, and what to call a node. */
char *fabric_failure(const struct fabric_port *port);
char *fabric_label(const struct fabric_port *port);
char *fabric_node_label(const struct topo_node *node, const char *name, uint64_t guid,
			uint16_t lid);

static inline bool fabric_is_down(const struct fabric_port *port)
{
	return port->end && port->end->link.state == STATE_DOWN;
}

#endif
