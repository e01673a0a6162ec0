// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_verbs.h>

static bool probe(const struct ib_device_attr *attr)
{
	return attr->kernel_cap_flags & IBK_LOCAL_DMA_LKEY;
}
