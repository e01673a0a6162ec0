// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_verbs.h>

static int probe(struct ib_device *device)
{
	return ib_port_immutable_read(device, 1)->gid_tbl_len;
}
