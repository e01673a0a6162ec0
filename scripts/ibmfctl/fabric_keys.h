/* SPDX-License-Identifier: GPL-2.0-only */
/* The keys that the fabric asks for. None is ever printed. */
#ifndef FABRIC_KEYS_H
#define FABRIC_KEYS_H

#include "fabric_settings.h"

/* It starts as zeroes. */
struct keys {
	void *tree;
};

/* Adds a file, whose lines replace earlier ones. A mistake in it is fatal. */
void keys_read(struct keys *keys, const char *path);
void keys_free(struct keys *keys);

/* The key for all nodes, or else @otherwise. */
uint64_t keys_common(const struct keys *keys, enum key_kind kind, uint64_t otherwise);
/* The key for a port's GUID or its node's, or else @otherwise. */
uint64_t keys_own(const struct keys *keys, enum key_kind kind, uint64_t port_guid, uint64_t guid,
		  uint64_t otherwise);
/* The port GUID at the far end, or 0. */
uint64_t keys_neighbor(const struct keys *keys, uint64_t port_guid, uint8_t port);

#endif
