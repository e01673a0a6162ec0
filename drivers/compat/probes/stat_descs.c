// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_verbs.h>

static bool probe(const struct rdma_hw_stats *stats)
{
	return stats->descs->flags & IB_STAT_FLAG_OPTIONAL;
}
