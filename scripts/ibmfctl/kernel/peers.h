/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names of peers. The SA behind each local port is asked for its nodes when the first name is
 * needed, and that query is counted and captured like any other. Without ibmf_pm, the right to use
 * it, or an answer within about a second, peers go unnamed and nothing is said.
 */
#ifndef KERNEL_PEERS_H
#define KERNEL_PEERS_H

#include "ib/name_map.h"
#include "kernel/rows.h"

struct peer_naming {
	bool numeric;		/* never ask the SA */
	struct name_map map;	/* its names replace the nodes' descriptions */
};

extern struct peer_naming peer_naming;

/* The raw name of the row's peer, or NULL. */
const char *peer_name(const struct row_key *key);
/* Asks the SA behind @port, if it has not been asked. Nodes that have left keep their names. */
const struct subnet *peers_learn(const char *port, bool ask_again);

#endif
