/* SPDX-License-Identifier: GPL-2.0-only */
/* What sweep and clear share: from the command line to a list of ports, and back to a report. */
#ifndef FABRIC_H
#define FABRIC_H

#include <rdma/ibmf_user_pm.h>

#include "fabric_array.h"
#include "fabric_input.h"
#include "fabric_records.h"
#include "node_names.h"

#define FABRIC_COUNTERS (IBMF_PM_MULTICAST_RCV_PACKETS + 1)

/* A port, or a target that the SA does not know. */
struct fabric_port {
	/* As far as they are known: 0, or EVERY_LINKED_PORT. */
	struct target address;
	const struct node_record *node;
	const char *name;
	bool missing;
	/* NULL if @missing. */
	const struct ibmf_pm_target *result;
};

struct fabric {
	/* From the command line. */
	const char *wanted_port;
	struct ibmf_pm_ioc_bind bind;
	bool json;
	bool has_targets;
	struct target *targets;
	size_t target_count;
	struct name_map names;

	/* The local port, as /sys/class/ibmf names it. */
	char *via;
	int fd;

	struct node_record *nodes;
	size_t node_count;
	/* The targets needed the SA, which failed. There are no ports, and the user knows. */
	bool undiscovered;
	struct fabric_port *ports;
	size_t count;
	struct ibmf_pm_target *results;
	size_t failed;
	double seconds;
};

struct fabric_counter {
	/* As in the kernel's ports/N/counters/. */
	const char *name;
	const char *metric;
	const char *help;
	/* The counter's name in bytes, if it counts double words. */
	const char *in_bytes;
};

/* fabric_options.c */

/* A child parser, whose input is a zeroed struct fabric. It takes the arguments too. */
extern const struct argp fabric_argp;

/* fabric_device.c: failures are fatal, unless a function returns an errno. */

void fabric_open(struct fabric *fabric, int flags);
/* On success, @table->records is to free(). */
int fabric_fetch(const struct fabric *fabric, uint16_t attr_id, struct ibmf_pm_ioc_table *table);
void fabric_call(const struct fabric *fabric, unsigned long request, struct ibmf_pm_ioc_list *list);

/* fabric.c */

/* Finds the ports, and gives them all to IBMF_PM_IOC_GET or IBMF_PM_IOC_CLEAR. */
void fabric_run(struct fabric *fabric, unsigned long request, uint64_t select);
/* Frees what @fabric holds, and returns the exit status. */
enum status fabric_finish(struct fabric *fabric);

/* fabric_report.c */

extern const struct fabric_counter fabric_counters[FABRIC_COUNTERS];

bool fabric_ok(const struct fabric_port *port);
const char *fabric_status(const struct fabric_port *port);
/* Dwords as bytes, which stop at the largest number rather than wrap. */
uint64_t fabric_bytes(uint64_t dwords);
/* Which port it is, and its status. */
struct json_object *fabric_json(const struct fabric_port *port);
/* Adds an array of the names of the counters in @mask. */
void fabric_json_names(struct json_object *parent, const char *key, uint64_t mask);
/* A table of the ports that failed, and of those whose counters @shown picks any of. */
void fabric_table(FILE *out, const struct fabric *fabric,
		  uint64_t (*shown)(const struct ibmf_pm_counters *counters));
const char *fabric_plural(size_t count);

/* sweep_metrics.c */

void sweep_metrics(FILE *out, const struct fabric *fabric);

#endif
