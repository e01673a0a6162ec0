/* SPDX-License-Identifier: GPL-2.0-only */
/* What a captured MAD says, in a few words. */
#ifndef IB_DECODE_H
#define IB_DECODE_H

#include "util/util.h"

struct decoded_mad {
	int64_t mgmt_class, method, attr, status, modifier;
	uint64_t tid;
	char details[256];	/* raw, since it may quote a node's description */
};

/* Returns false if there is not even a MAD header. A packet that is cut short says so. */
bool decode_mad(struct decoded_mad *decoded, const uint8_t *mad, size_t len);

#endif
