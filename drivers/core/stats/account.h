/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_LEDGER_H
#define IBMF_LEDGER_H

#include "core.h"

/* A port uses the first three directories' worth, and a client the rest. */
struct ibmf_stats {
#define STAT(name) name
	atomic64_t
#include "stat_list.h"
	;
#undef STAT
};

/*
 * Ledgers form a tree: a port's totals, its owners, their clients. A ledger
 * reads as its own figures plus its children's, and a child that closes adds
 * its figures to its parent's, so counting touches only the client's.
 */
struct ibmf_ledger {
	struct ibmf_stats stats;
	struct ibmf_port *port;
	char name[IBMF_NAME_MAX];

	/* port->ledger_lock. Owners only come, and under port->lock too, so either finds one. */
	struct ibmf_ledger *parent;
	struct list_head children;
	struct list_head sibling;

	/* port->lock, or none while the port comes or goes and can have no client. */
	struct ibmf_counters *dir;
	struct ibmf_counters *counters;
	struct ibmf_counters *traffic;
};

int ibmf_ledger_add_port(struct ibmf_port *port);
void ibmf_ledger_remove_port(struct ibmf_port *port);
void ibmf_ledger_free_port(struct ibmf_port *port);

void ibmf_ledger_init(struct ibmf_ledger *ledger, struct ibmf_port *port, const char *name);
int ibmf_ledger_add_client(struct ibmf_client *client);
void ibmf_ledger_hide(struct ibmf_ledger *ledger);
void ibmf_ledger_close(struct ibmf_ledger *ledger);

void ibmf_stats_round_trip(struct ibmf_stats *stats, u64 us);

#endif
