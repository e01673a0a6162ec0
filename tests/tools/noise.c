// SPDX-License-Identifier: GPL-2.0-only
/*
 * noise umad FILE SEED COUNT, or noise sweep DEVICE SEED COUNT: makes calls that
 * start out valid and then have a few bytes changed at random.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <endian.h>
#include <rdma/ib_user_mad.h>
#include <rdma/ibmf_user_pm.h>

#define ONE_OF(...) \
	((const unsigned int[]){ __VA_ARGS__ })[below(sizeof((int[]){ __VA_ARGS__ }) / sizeof(int))]

static unsigned long accepted, refused;

static unsigned int below(unsigned int limit)
{
	return random() % limit;
}

static void damage(void *bytes, size_t len)
{
	for (unsigned int n = ONE_OF(0, 0, 1, 1, 2, 5); n; n--)
		((__u8 *)bytes)[below(len)] = ONE_OF(0, 1, 0x80, 0xff, below(256));
}

static void tally(long result)
{
	*(result < 0 ? &refused : &accepted) += 1;
}

static __u8 any_class(void)
{
	return ONE_OF(0x01, 0x03, 0x03, 0x04, 0x32, 0x32, 0x81);
}

static void register_agent(int fd)
{
	struct ib_user_mad_reg_req2 req = {
		.mgmt_class = below(3) ? any_class() : 0,
		.mgmt_class_version = 1,
		.method_mask = { 1ULL << below(8) },
		.oui = 0x001405,
		.rmpp_version = below(2),
	};

	req.qpn = (req.mgmt_class & 0x7f) != 1;
	damage(&req, sizeof(req));
	tally(ioctl(fd, below(8) ? IB_USER_MAD_REGISTER_AGENT2 : IB_USER_MAD_REGISTER_AGENT, &req));
}

static void write_mad(int fd)
{
	struct {
		struct ib_user_mad_hdr hdr;
		__u8 mad[3000];
	} packet = {
		.hdr = { .id = below(4), .timeout_ms = below(3) * 20, .retries = below(2),
			 .qpn = htobe32(1), .lid = htobe16(ONE_OF(1, 2, 2, 2, 9)) },
		.mad = { 1, any_class(), 1, ONE_OF(1, 1, 2, 5, 0x12, 0x81), [15] = below(4),
			 [17] = 0x10, [38] = 0x14, [39] = 0x05 },
	};
	size_t len = ONE_OF(256, 256, 256, below(sizeof(packet.mad)));

	if (below(2))
		memcpy(packet.mad + 24,
		       (__u8[]){ 1, ONE_OF(1, 1, 2, 3, 4), 1 | below(4) << 1, 0, 0, 0, 0, below(4),
				 0, 0, below(3), below(256) }, 12);
	damage(&packet, sizeof(packet.hdr) + 64);
	tally(write(fd, &packet, sizeof(packet.hdr) + len));
}

static void umad_call(int fd)
{
	static char buffer[4096];
	__u32 id = below(6);

	if (!below(20))
		register_agent(fd);
	else if (!below(200))
		tally(ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &id));
	else if (!below(4))
		tally(read(fd, below(20) ? buffer : NULL, ONE_OF(320, 4096, below(400))));
	else
		write_mad(fd);
}

static void bind_port(int fd, const char *device)
{
	struct ibmf_pm_ioc_bind bind = { .port = 1, .timeout_ms = 20, .tries = 1 + below(2) };

	snprintf(bind.device, sizeof(bind.device), "%s", device);
	damage(&bind.window, 3 * sizeof(__u32));
	damage(bind.device, sizeof(bind.device));
	tally(ioctl(fd, IBMF_PM_IOC_BIND, &bind));
}

static void sweep_call(int fd, const char *device)
{
	static struct ibmf_pm_target targets[256];
	struct ibmf_pm_ioc_list list = { (__u64)targets, 1 + below(3), below(6), 0 };
	struct ibmf_pm_ioc_table table = {
		.records = below(9) ? (__u64)targets : 8,
		.size = below(4000),
		.attr_id = ONE_OF(0x11, 0x12, 0x20, below(256)),
	};

	for (int i = 0; i < 6; i++) {
		targets[i] = (struct ibmf_pm_target){
			.lid = 127 + below(6),
			.port = ONE_OF(0, 1, 2, 255),
		};
		damage(&targets[i], 16);
	}
	if (!below(9))
		list.targets = below(4096);
	damage(&list.select, sizeof(list.select));
	if (!below(9))
		list.count = ONE_OF(IBMF_PM_MAX_TARGETS + 1, -1);

	if (!below(5))
		bind_port(fd, device);
	else if (!below(5))
		tally(ioctl(fd, IBMF_PM_IOC_TABLE, &table));
	else if (!below(9))
		tally(ioctl(fd, _IOC(below(4), IBMF_PM_IOC_MAGIC, 0xa0 + below(6), below(300)),
			    targets + 8));
	else
		tally(ioctl(fd, below(2) ? IBMF_PM_IOC_GET : IBMF_PM_IOC_CLEAR, &list));
}

int main(int argc, char **argv)
{
	int fd = -1, umad;

	if (argc != 5)
		errx(2, "usage: noise umad FILE|sweep DEVICE SEED COUNT");
	umad = !strcmp(argv[1], "umad");
	srandom(atoi(argv[3]));
	for (int i = 0; i < atoi(argv[4]); i++) {
		/* Closing, with sends pending, is part of it. */
		if (i % (umad ? 1000 : 60) == 0) {
			close(fd);
			fd = open(umad ? argv[2] : IBMF_PM_DEVICE, O_RDWR | O_NONBLOCK);
			if (fd < 0)
				err(1, "open");
		}
		if (umad)
			umad_call(fd);
		else
			sweep_call(fd, argv[2]);
	}
	printf("accepted=%lu refused=%lu\n", accepted, refused);
	return 0;
}
