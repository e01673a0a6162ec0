/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A driver's named counters. Linux 5.14 split the operation that allocates them into one for the
 * device and one for a port, and 5.16 gave each name a struct with flags.
 */
#ifndef IBMF_HW_STATS_H
#define IBMF_HW_STATS_H

#include <rdma/ib_verbs.h>

#include "ibmf_probes.h"

/* Returns NULL if the driver has no such counters. */
static inline struct rdma_hw_stats *ibmf_stats_alloc(struct ib_device *device, bool of_port,
						     u32 num)
{
	const struct ib_device_ops *ops = &device->ops;

#ifdef IBMF_HAVE_PORT_STATS_OP
	if (!of_port)
		return ops->alloc_hw_device_stats ? ops->alloc_hw_device_stats(device) : NULL;
	return ops->alloc_hw_port_stats ? ops->alloc_hw_port_stats(device, num) : NULL;
#else
	return ops->alloc_hw_stats ? ops->alloc_hw_stats(device, of_port ? num : 0) : NULL;
#endif
}

#ifdef IBMF_HAVE_STAT_DESCS
#define ibmf_stat_name(stats, i) ((stats)->descs[i].name)
#define ibmf_stat_is_optional(stats, i) ((stats)->descs[i].flags & IB_STAT_FLAG_OPTIONAL)
#define ibmf_stats_free rdma_free_hw_stats_struct
#else
#define ibmf_stat_name(stats, i) ((stats)->names[i])
#define ibmf_stat_is_optional(...) false
#define ibmf_stats_free kfree
#endif

#endif
