/* SPDX-License-Identifier: GPL-2.0-only */
/* What flows, cm, log and capture share: choosing records, fetching them, and naming their ends. */
#ifndef QUERY_H
#define QUERY_H

#include "netlink.h"
#include "node_names.h"
#include "snapshot.h"

struct query {
	struct selection selection;
	struct patterns peers, classes, attrs;
	const char *direction;
	bool numeric;
	bool json;
	struct name_map map;

	struct port_names *names;
};

/* One has the options that fill a query, except --class and --attr, which the other has. */
extern const struct argp query_argp, subject_argp;
/* The part of the first that says how to name nodes. */
extern const struct argp naming_argp;

/* The selected ports, to free. If there are none, it says why and exits. */
struct snapshot *query_ports(struct query *query);
/* Adds the wanted records of each of the ports. One returns an errno, and one exits. */
int query_try_fetch(struct query *query, const struct snapshot *ports,
		    enum ibmf_genl_command command, struct records *records);
void query_fetch(struct query *query, const struct snapshot *ports, enum ibmf_genl_command command,
		 struct records *records);
bool query_wants(struct query *query, const struct record *record);

/* Asks the SA for the names behind an interned @port, unless it has been asked. May be NULL. */
const struct lid_names *query_learn_nodes(struct query *query, const char *port);
/* Asks it again. */
void query_relearn_nodes(struct query *query, const char *port);
/* The raw name of the record's peer, or NULL. */
const char *query_node(struct query *query, const struct record *record);
/* These print the peer, as " host7 (12)", and its direction as well, as " -> host7 (12)". */
void query_print_node(struct query *query, const struct record *record);
void query_print_peer(struct query *query, const struct record *record);
/* The user's name or else the number, or "kernel". It lasts. */
const char *query_user(const struct record *record);
const char *query_direction(const struct record *record);

/* Adds the record's @keys to a JSON object, with null for those that it lacks. */
void query_json_keys(struct query *query, struct json_object *object, const struct record *record,
		     unsigned int keys);

#endif
