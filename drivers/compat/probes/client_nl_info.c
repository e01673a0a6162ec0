// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_verbs.h>

static u32 probe(const struct ib_client_nl_info *info)
{
	return info->port;
}
