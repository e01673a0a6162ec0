/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of a port's counters. */
#ifndef FABRIC_COUNTERS_H
#define FABRIC_COUNTERS_H

#include <stdint.h>

#include <rdma/ibmf_user_pm.h>

#define FABRIC_COUNTERS (IBMF_PM_MULTICAST_RCV_PACKETS + 1)

struct fabric_counter {
	/* As in the kernel's ports/N/counters/. */
	const char *name;
	const char *metric;
	const char *help;
	/* The counter's name in bytes, if it counts double words. */
	const char *in_bytes;
};

extern const struct fabric_counter fabric_counters[FABRIC_COUNTERS];
/* As in the specification and in infiniband-diags. Only the counters that are judged have one. */
extern const char *const fabric_field_names[FABRIC_COUNTERS];

/* Dwords as bytes, which stop at the largest number rather than wrap. */
uint64_t fabric_bytes(uint64_t dwords);
/* A mask of the counters that are not 0. */
uint64_t fabric_nonzero(const struct ibmf_pm_counters *counters);

#endif
