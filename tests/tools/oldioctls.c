// SPDX-License-Identifier: GPL-2.0-only
/*
 * oldioctls DEVICE LID: makes each ioctl of /dev/ibmf_pm as a program built for release 0580121
 * does, and prints the outcomes. It includes none of today's headers.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#define XMIT_DWORDS	12
#define BOTH_SETS	3
#define NODE_RECORD	0x11

struct bind {
	char device[64];
	uint32_t port, timeout_ms, tries, window, node_window, reserved;
};

struct target {
	uint32_t lid;
	uint8_t port, reserved[3];
	int32_t status;
	uint16_t mad_status, reserved2;
	uint64_t present, saturated, value[32];
};

struct list {
	uint64_t targets, select;
	uint32_t count, reserved;
};

struct progress {
	uint32_t done, count;
};

struct table {
	uint64_t records;
	uint32_t size;
	uint16_t attr_id, reserved;
	uint32_t record_size, count;
};

static int fd;

/* The struct is followed by bytes that the kernel must neither read nor write. */
static void call(unsigned long request, void *argument)
{
	size_t size = _IOC_SIZE(request);
	uint8_t bytes[256];

	memset(bytes, 0xff, sizeof(bytes));
	memcpy(bytes, argument, size);
	if (ioctl(fd, request, bytes))
		err(1, "ioctl %#lx", request);
	for (size_t i = size; i < sizeof(bytes); i++)
		if (bytes[i] != 0xff)
			errx(1, "ioctl %#lx wrote past its struct", request);
	memcpy(argument, bytes, size);
}

int main(int argc, char **argv)
{
	static uint8_t records[4096];
	struct bind bind = { .port = 1, .timeout_ms = 30000 };
	struct target targets[2] = { { .port = 1 }, { .port = 1 } };
	struct list list = { .targets = (uintptr_t)targets, .select = BOTH_SETS, .count = 2 };
	struct table table = {
		.records = (uintptr_t)records, .size = sizeof(records), .attr_id = NODE_RECORD,
	};
	struct progress progress = {};

	if (argc != 3)
		errx(2, "usage: oldioctls DEVICE LID");
	snprintf(bind.device, sizeof(bind.device), "%s", argv[1]);
	targets[1].lid = atoi(argv[2]);
	fd = open("/dev/ibmf_pm", O_RDWR);
	if (fd < 0)
		err(1, "/dev/ibmf_pm");

	call(_IOW(0x1b, 0xa0, struct bind), &bind);
	call(_IOW(0x1b, 0xa1, struct list), &list);
	printf("get statuses=%d,%d present=%#" PRIx64 " data=%" PRIu64 "\n", targets[0].status,
	       targets[1].status, targets[1].present, targets[1].value[XMIT_DWORDS]);
	call(_IOR(0x1b, 0xa3, struct progress), &progress);
	printf("progress done=%u count=%u\n", progress.done, progress.count);
	list.select = 1;
	call(_IOW(0x1b, 0xa2, struct list), &list);
	printf("clear status=%d present=%#" PRIx64 "\n", targets[1].status, targets[1].present);
	call(_IOWR(0x1b, 0xa4, struct table), &table);
	printf("table size=%u count=%u lid=%u\n", table.record_size, table.count,
	       records[0] << 8 | records[1]);
	return 0;
}
