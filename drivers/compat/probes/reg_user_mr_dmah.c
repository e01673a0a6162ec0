// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_verbs.h>

static struct ib_mr *probe(const struct ib_device_ops *ops, struct ib_dmah *dmah)
{
	return ops->reg_user_mr(NULL, 0, 0, 0, 0, dmah, NULL);
}
