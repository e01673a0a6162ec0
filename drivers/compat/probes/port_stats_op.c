// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_verbs.h>

static struct rdma_hw_stats *probe(const struct ib_device_ops *ops)
{
	return ops->alloc_hw_port_stats(NULL, 1);
}
