// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_verbs.h>

static size_t probe(const struct ib_device_ops *ops)
{
	return ops->size_ib_qp;
}
