// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <rdma/ibmf_user_pm.h>

#include "fabric_file.h"
#include "fabric_input.h"
#include "fabric_records.h"
#include "fabric_table.h"
#include "ibmfctl.h"
#include "node_names.h"
#include "port_name.h"

struct lid_names {
	const struct name_map *map;
	void *by_port;		/* a tree of struct mapped_name, which owns them */
	const struct mapped_name *by_lid[UINT16_MAX + 1];
};

static void add_name(uint64_t guid, struct span name, void *context)
{
	struct name_map *map = context;

	map->entries = grow_array(map->entries, map->count, sizeof(*map->entries));
	map->entries[map->count] = (struct mapped_name) {
		.guid = guid,
		.order = map->count,
		.name = must(strndup(name.start, name.len)),
	};
	map->count++;
}

static int by_guid(const void *left, const void *right)
{
	const struct mapped_name *a = left, *b = right;

	return compare_unsigned(a->guid, b->guid);
}

static int by_guid_and_order(const void *left, const void *right)
{
	const struct mapped_name *a = left, *b = right;

	return by_guid(a, b) ?: compare_unsigned(a->order, b->order);
}

void name_map_read(struct name_map *map, const char *path)
{
	struct input_file file = input_read(path);
	struct input_error mistake;

	if (!parse_node_names(file.text, add_name, map, &mistake))
		input_reject(&file, &mistake);
	input_close(&file);
	if (map->count)
		qsort(map->entries, map->count, sizeof(*map->entries), by_guid_and_order);
}

const char *name_map_find(const struct name_map *map, uint64_t guid)
{
	const struct mapped_name key = { .guid = guid }, *entry;

	if (!map->count)
		return NULL;
	entry = bsearch(&key, map->entries, map->count, sizeof(key), by_guid);
	/* The first line for a GUID counts, as in infiniband-diags. */
	while (entry && entry > map->entries && entry[-1].guid == guid)
		entry--;
	return entry ? entry->name : NULL;
}

void name_map_free(struct name_map *map)
{
	for (size_t i = 0; i < map->count; i++)
		free(map->entries[i].name);
	free(map->entries);
}

static const struct mapped_name *name_port(struct lid_names *names, uint64_t guid, const char *name)
{
	struct mapped_name *entry = must(calloc(1, sizeof(*entry))), **place;

	entry->guid = guid;
	place = must(tsearch(entry, &names->by_port, by_guid));
	if (*place != entry)
		free(entry);
	free((*place)->name);
	(*place)->name = must(strdup(name));
	return *place;
}

static bool take_node(const uint8_t *bytes, size_t size, void *context)
{
	struct lid_names *names = context;
	struct node_record node;
	const char *name;

	if (!parse_node_record(bytes, size, &node))
		return false;
	name = name_map_find(names->map, node.guid) ?: node.description;
	if (node.lid)
		names->by_lid[node.lid] = *name ? name_port(names, node.port_guid, name) : NULL;
	return true;
}

static bool ask_sa(struct lid_names *names, const char *port)
{
	struct ibmf_pm_ioc_bind bind = { .tries = 1 };
	bool answered;
	int fd;

	bind.port = atoi(port_name_split(port, bind.device));
	fd = open(IBMF_PM_DEVICE, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	answered = !ioctl(fd, IBMF_PM_IOC_BIND, &bind) &&
		   !fabric_read_table(fd, NODE_RECORD, take_node, names);
	close(fd);
	return answered;
}

struct lid_names *lid_names_fetch(const char *port, const struct name_map *map)
{
	struct lid_names *names = must(calloc(1, sizeof(*names)));

	names->map = map;
	if (ask_sa(names, port))
		return names;
	lid_names_free(names);
	return NULL;
}

struct lid_names *lid_names_update(struct lid_names *names, const char *port,
				   const struct name_map *map)
{
	if (!names)
		return lid_names_fetch(port, map);
	ask_sa(names, port);
	return names;
}

const char *lid_names_find(const struct lid_names *names, uint32_t lid)
{
	if (!names || lid >= ARRAY_SIZE(names->by_lid) || !names->by_lid[lid])
		return NULL;
	return names->by_lid[lid]->name;
}

const char *lid_names_find_port(const struct lid_names *names, uint64_t port_guid)
{
	const struct mapped_name key = { .guid = port_guid };
	struct mapped_name **found = names ? tfind(&key, &names->by_port, by_guid) : NULL;

	return found ? (*found)->name : NULL;
}

static void free_name(void *data)
{
	struct mapped_name *entry = data;

	free(entry->name);
	free(entry);
}

void lid_names_free(struct lid_names *names)
{
	if (names)
		tdestroy(names->by_port, free_name);
	free(names);
}
