// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_mad.h>

static int probe(struct ib_mad_send_buf *buf)
{
	return ib_modify_mad(buf, 0);
}
