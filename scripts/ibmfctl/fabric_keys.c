// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>

#include "fabric_file.h"
#include "fabric_keys.h"
#include "ibmfctl.h"

static int by_subject(const void *left, const void *right)
{
	const struct key_entry *a = left, *b = right;

	return compare_unsigned(a->kind, b->kind) ?: compare_unsigned(a->guid, b->guid) ?:
	       a->port - b->port;
}

static void add_key(const struct key_entry *entry, void *context)
{
	struct key_entry *copy = must(malloc(sizeof(*copy))), **place;
	struct keys *keys = context;

	*copy = *entry;
	place = must(tsearch(copy, &keys->tree, by_subject));
	(*place)->value = entry->value;
	if (*place != copy)
		free(copy);
}

void keys_read(struct keys *keys, const char *path)
{
	struct input_file file = input_read(path);
	struct input_error mistake;

	if (!parse_keys(file.text, add_key, keys, &mistake))
		input_reject(&file, &mistake);
	input_close(&file);
}

void keys_free(struct keys *keys)
{
	tdestroy(keys->tree, free);
}

static uint64_t find(const struct keys *keys, struct key_entry subject, uint64_t otherwise)
{
	struct key_entry **found = tfind(&subject, &keys->tree, by_subject);

	return found ? (*found)->value : otherwise;
}

uint64_t keys_common(const struct keys *keys, enum key_kind kind, uint64_t otherwise)
{
	return find(keys, (struct key_entry) { .kind = kind }, otherwise);
}

uint64_t keys_own(const struct keys *keys, enum key_kind kind, uint64_t port_guid, uint64_t guid,
		  uint64_t otherwise)
{
	struct key_entry node = { .kind = kind, .guid = guid };
	struct key_entry port = { .kind = kind, .guid = port_guid };

	if (guid)
		otherwise = find(keys, node, otherwise);
	return port_guid ? find(keys, port, otherwise) : otherwise;
}

uint64_t keys_neighbor(const struct keys *keys, uint64_t port_guid, uint8_t port)
{
	struct key_entry subject = { .kind = KEY_NEIGHBOR, .guid = port_guid, .port = port };

	return find(keys, subject, 0);
}
