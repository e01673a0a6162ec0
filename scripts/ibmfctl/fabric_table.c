// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include <rdma/ibmf_user_pm.h>

#include "fabric_table.h"
#include "ibmfctl.h"

/* Only the pages that are filled cost anything. */
#define FIRST_SIZE (16 << 20)

int fabric_read_table(int fd, uint16_t attr_id, record_fn *take, void *context)
{
	struct ibmf_pm_ioc_table table = { .attr_id = attr_id, .size = FIRST_SIZE };
	uint8_t *records = NULL;
	int cause = ENOSPC;

	for (int tries = 0; cause == ENOSPC && tries < 2; tries++) {
		if (tries)
			table.size = 2 * table.count * table.record_size;
		records = must(realloc(records, table.size));
		table.records = (uintptr_t)records;
		cause = ioctl(fd, IBMF_PM_IOC_TABLE, &table) ? errno : 0;
	}
	for (size_t i = 0; !cause && i < table.count; i++)
		if (!take(records + i * table.record_size, table.record_size, context))
			cause = EBADMSG;
	free(records);
	return cause;
}
