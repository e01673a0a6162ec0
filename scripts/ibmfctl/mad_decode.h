/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MAD_DECODE_H
#define MAD_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct decoded_mad {
	int mgmt_class, method, attr, status;
	uint32_t modifier;
	uint64_t tid;
	char details[256];	/* raw, since it may quote a node's description */
};

/* Returns false if there is not even a MAD header. A packet that is cut short says so. */
bool decode_mad(struct decoded_mad *decoded, const uint8_t *mad, size_t len);

#endif
