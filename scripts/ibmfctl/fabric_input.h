/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists of targets and node name maps, as people type them. No I/O, and no allocation. */
#ifndef FABRIC_INPUT_H
#define FABRIC_INPUT_H

#include "fabric_span.h"

#define EVERY_LINKED_PORT (-1)

/* One of @guid and @lid is set, unless the node was given by name. */
struct target {
	uint64_t guid;
	uint16_t lid;
	int port;
};

typedef void target_fn(const struct target *target, struct span name, size_t line, void *context);
typedef void node_name_fn(uint64_t guid, struct span name, void *context);

/* These call @add for each entry in turn. They stop at the first mistake, and return false. */
bool parse_targets(struct span input, target_fn *add, void *context, struct input_error *error);
bool parse_node_names(struct span input, node_name_fn *add, void *context,
		      struct input_error *error);
/* A port's number, or "all". */
bool parse_port(struct span word, int *port);

#endif
