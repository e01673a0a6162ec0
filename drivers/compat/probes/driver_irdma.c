// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_verbs.h>

static int probe(void)
{
	return RDMA_DRIVER_IRDMA;
}
