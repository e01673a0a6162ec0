/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists of targets and node name maps, as people type them. No I/O, and no allocation. */
#ifndef FABRIC_INPUT_H
#define FABRIC_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EVERY_LINKED_PORT (-1)

/* Exactly one of @guid and @lid is set. */
struct target {
	uint64_t guid;
	uint16_t lid;
	int port;
};

/* Part of the input, which need not end in a NUL. */
struct span {
	const char *start;
	size_t len;
};

/* It reads as: line @line: '@text' @problem. */
struct input_error {
	size_t line;
	struct span text;
	const char *problem;
};

typedef void target_fn(const struct target *target, void *context);
typedef void node_name_fn(uint64_t guid, struct span name, void *context);

/* These call @add for each entry in turn. They stop at the first mistake, and return false. */
bool parse_targets(struct span input, target_fn *add, void *context, struct input_error *error);
bool parse_node_names(struct span input, node_name_fn *add, void *context,
		      struct input_error *error);

#endif
