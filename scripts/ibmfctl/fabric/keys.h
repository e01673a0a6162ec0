/* SPDX-License-Identifier: GPL-2.0-only */
/* The keys that the fabric asks for, and the files that hold them. No key is ever printed. */
#ifndef FABRIC_KEYS_H
#define FABRIC_KEYS_H

#include "util/input.h"

enum key_kind {
	KEY_SA,
	KEY_M,
	KEY_PM,
	/* No key, but the GUID at the far end of a port, which tells the M_Key to use there. */
	KEY_NEIGHBOR,
};

/* It starts as zeroes. Each map leads from a GUID, or from 0 for all nodes, to a uint64_t. */
struct keys {
	/* There is one for each kind, and for neighbours one for each number of a port. */
	struct map maps[KEY_NEIGHBOR + UINT8_MAX + 1];
};

/* A parser_fn for a struct keys. Later lines replace earlier ones. A mistake quotes nothing. */
bool parse_keys(struct text_input *input, void *keys);

/* The key for all nodes, or else @otherwise. */
uint64_t keys_common(const struct keys *keys, enum key_kind kind, uint64_t otherwise);
/* The key for a port's GUID or its node's, or else @otherwise. */
uint64_t keys_own(const struct keys *keys, enum key_kind kind, uint64_t port_guid, uint64_t guid,
		  uint64_t otherwise);
/* The port GUID at the far end, or 0. */
uint64_t keys_neighbor(const struct keys *keys, uint64_t port_guid, uint8_t port);

#endif
