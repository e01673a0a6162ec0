// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_verbs.h>

static int query(struct ib_device *device, u32 num, struct ib_port_attr *attr)
{
	return 0;
}

static const struct ib_device_ops probe = { .query_port = query };
