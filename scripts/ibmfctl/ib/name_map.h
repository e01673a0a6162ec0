/* SPDX-License-Identifier: GPL-2.0-only */
/* Node name maps, in the format of infiniband-diags. The names are raw text, and interned. */
#ifndef IB_NAME_MAP_H
#define IB_NAME_MAP_H

#include "util/input.h"

/* It starts as zeroes. */
struct name_map {
	struct mapped_name {
		uint64_t guid;
		const char *name;
	} *entries;
	size_t count;
	/* The first name that was given for each GUID, which counts, as in infiniband-diags. */
	struct map by_guid;
};

/* A parser_fn for a struct name_map. */
bool parse_name_map(struct text_input *input, void *map);

static inline const char *name_map_find(const struct name_map *map, uint64_t guid)
{
	return map_find(&map->by_guid, guid);
}

#endif
