// SPDX-License-Identifier: GPL-2.0-only
/* Maps from 64-bit numbers, such as GUIDs, to pointers. */
#include <search.h>

#include "util/util.h"

struct pair {
	uint64_t key;
	void *value;
};

static int by_key(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	return compare_unsigned(a->key, b->key);
}

void *map_find(const struct map *map, uint64_t key)
{
	struct pair **found = tfind(&(struct pair) { key }, &map->tree, by_key);

	return found ? (*found)->value : NULL;
}

void **map_slot(struct map *map, uint64_t key)
{
	struct pair *pair = must(calloc(1, sizeof(*pair))), **place;

	pair->key = key;
	place = must(tsearch(pair, &map->tree, by_key));
	if (*place != pair)
		free(pair);
	return &(*place)->value;
}

void map_free(struct map *map)
{
	tdestroy(map->tree, free);
}
