/* SPDX-License-Identifier: GPL-2.0-only */
/* Files of keys and of thresholds. No I/O, and no allocation. */
#ifndef FABRIC_SETTINGS_H
#define FABRIC_SETTINGS_H

#include "fabric_span.h"

enum key_kind {
	KEY_SA,
	KEY_M,
	KEY_PM,
	/* No key, but the GUID at the far end of a port, which tells the M_Key to use there. */
	KEY_NEIGHBOR,
};

struct key_entry {
	enum key_kind kind;
	/* 0 for all nodes. */
	uint64_t guid;
	uint8_t port;
	uint64_t value;
};

typedef void key_fn(const struct key_entry *entry, void *context);
typedef void threshold_fn(struct span name, uint64_t value, size_t line, void *context);

/*
 * These call @add for each entry in turn. They stop at the first mistake, and return false. The
 * error for a key file quotes nothing.
 */
bool parse_keys(struct span input, key_fn *add, void *context, struct input_error *error);
bool parse_thresholds(struct span input, threshold_fn *add, void *context,
		      struct input_error *error);

#endif
