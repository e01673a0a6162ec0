/* SPDX-License-Identifier: GPL-2.0-only */
/* What to call a node. Names are raw: they may hold any byte but NUL. */
#ifndef NODE_NAMES_H
#define NODE_NAMES_H

#include <stddef.h>
#include <stdint.h>

struct mapped_name {
	uint64_t guid;
	size_t order;
	char *name;
};

/* Node name maps in the format of infiniband-diags. It starts as zeroes. */
struct name_map {
	struct mapped_name *entries;
	size_t count;
};

/* Adds a file, or standard input for "-". A mistake in it is fatal. */
void name_map_read(struct name_map *map, const char *path);
/* The first name given for a node's GUID, or NULL. */
const char *name_map_find(const struct name_map *map, uint64_t guid);
void name_map_free(struct name_map *map);

struct lid_names;

/*
 * Asks the SA behind a local port, such as "mlx5_0-1", for its nodes, and names each by @map or
 * else by its description. Without ibmf_pm, the right to use it, or an answer within about a
 * second, it prints nothing and returns NULL. The query is counted and captured like any other.
 */
struct lid_names *lid_names_fetch(const char *port, const struct name_map *map);
/* Asks again, and adds the answer to @names, where nodes that have left keep theirs. */
struct lid_names *lid_names_update(struct lid_names *names, const char *port,
				   const struct name_map *map);
/* The name of the node with this base LID or port GUID, or NULL. All take NULL for @names. */
const char *lid_names_find(const struct lid_names *names, uint32_t lid);
const char *lid_names_find_port(const struct lid_names *names, uint64_t port_guid);
void lid_names_free(struct lid_names *names);

#endif
