// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls. */
#include <sys/mman.h>

#include "walk.h"

static const struct request {
	const char *what;
	uint32_t qpn, mgmt_class, version, oui, rmpp, flags;
	uint64_t methods[2];
} requests[] = {
	{ "QP 2", .qpn = 2 },
	{ "no class on QP0", .qpn = 0 },
	{ "no class on QP1", .qpn = 1 },
	{ "no class, with rubbish", 1, 0, 0xff, ~0U, .methods = { ~0ULL, ~0ULL } },
	{ "no class, with RMPP", 1, .rmpp = 1 },
	{ "no class, with user RMPP", 1, .rmpp = 1, .flags = IB_USER_MAD_USER_RMPP },
	{ "RMPP version 2", 1, SA, 2, .rmpp = 2 },
	{ "RMPP version 2 on QP0", 0, .rmpp = 2 },
	{ "RMPP for a class without", 1, PLAIN, 1, .rmpp = 1 },
	{ "user RMPP for a class without", 1, PLAIN, 1, .flags = IB_USER_MAD_USER_RMPP },
	{ "user RMPP", 1, VENDOR, 1, OUI, 1, .flags = IB_USER_MAD_USER_RMPP },
	{ "unknown flags", 1, PLAIN, 1, .flags = 6 },
	{ "LID-routed on QP0", 0, SMP_LID, 1, .methods = { 1 << TRAP } },
	{ "directed on QP0", 0, SMP_DIRECTED, 1, .methods = { 1 << GET } },
	{ "LID-routed on QP1", 1, SMP_LID, .version = 1 },
	{ "directed on QP1", 1, SMP_DIRECTED, .version = 1 },
	{ "SA on QP0", 0, SA, .version = 2 },
	{ "class 0x4f", 1, 0x4f, 1, .oui = OUI },
	{ "class 0x50", 1, 0x50, 1, .oui = OUI },
	{ "class 0xff", 1, 0xff, 1, .methods = { 1 << GET } },
	{ "version 0", 1, PLAIN, 0, .methods = { 1 << GET } },
	{ "version 0x82", 1, PLAIN, 0x82, .methods = { 1 << GET } },
	{ "version 0x83", 1, PLAIN, 0x83, .methods = { 1 << GET } },
	{ "version 0x83, to send", 1, PLAIN, .version = 0x83 },
	{ "vendor without an OUI", 1, VENDOR, 1, .methods = { 1 << GET } },
	{ "vendor without an OUI, to send", 1, VENDOR, .version = 1 },
	{ "an OUI of 32 bits", 1, VENDOR, 1, .oui = 0x01000000 | OUI },
	{ "an OUI that is not needed", 1, PLAIN, 2, .oui = OUI },
	{ "Get", 1, PLAIN, 1, .methods = { 1 << GET } },
	{ "Get again", 1, PLAIN, 1, .methods = { 1 << GET | 1 << SET } },
	{ "Set", 1, PLAIN, 1, .methods = { 1 << SET } },
	{ "method 0x21", 1, PLAIN, 1, .methods = { 1ULL << 33 } },
	{ "method 0x7f", 1, PLAIN, 1, .methods = { 0, 1ULL << 63 } },
	{ "method 0x7f again", 1, PLAIN, 1, .methods = { 0, 1ULL << 63 } },
	{ "vendor Get", 1, VENDOR, 1, OUI, .methods = { 1 << GET } },
	{ "vendor Get again", 1, VENDOR, 1, OUI, .methods = { 1 << GET } },
	{ "another vendor's Get", 1, VENDOR, 1, OUI + 1, .methods = { 1 << GET } },
	{ "the connection manager's class", 1, 0x07, 1, .methods = { 1 << 3 } },
};

static void try_v1(int fd, const struct request *request)
{
	struct ib_user_mad_reg_req req = {
		.id = 77, .qpn = request->qpn, .mgmt_class = request->mgmt_class,
		.mgmt_class_version = request->version, .rmpp_version = request->rmpp,
		.oui = { request->oui >> 16, request->oui >> 8, request->oui },
	};

	memcpy(req.method_mask, request->methods, sizeof(req.method_mask));
	printf("v1, ");
	show(request->what, ioctl(fd, IB_USER_MAD_REGISTER_AGENT, &req));
	printf("\tid %u\n", req.id);
}

static void try_v2(int fd, const struct request *request)
{
	struct ib_user_mad_reg_req2 req = {
		.id = 77, .qpn = request->qpn, .mgmt_class = request->mgmt_class,
		.mgmt_class_version = request->version, .rmpp_version = request->rmpp,
		.oui = request->oui, .flags = request->flags,
		.method_mask = { request->methods[0], request->methods[1] },
	};

	printf("v2, ");
	show(request->what, ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &req));
	printf("\tid %u flags %u\n", req.id, req.flags);
}

static void try_all(void (*try)(int fd, const struct request *request))
{
	struct end end = open_end(&near, true);

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		try(end.fd, &requests[i]);
	close(end.fd);
}

/* A read that is shorter than the header is refused, which gives the layout away. */
static void show_layout(const char *what, int fd)
{
	struct ib_user_mad_hdr_old hdr;

	show(what, read(fd, &hdr, sizeof(hdr)));
}

static void walk_layouts(void)
{
	const struct request good = { "good", .qpn = 1 }, bad = { "bad", 1, .rmpp = 2 };
	struct end end = open_end(&near, false);

	show_layout("layout at first", end.fd);
	try_v2(end.fd, &bad);
	show_layout("layout after a refused v2", end.fd);
	try_v2(end.fd, &good);
	show_layout("layout after v2", end.fd);
	show("P_Key indices after v2", ioctl(end.fd, IB_USER_MAD_ENABLE_PKEY));
	close(end.fd);

	end = open_end(&near, false);
	try_v1(end.fd, &good);
	try_v2(end.fd, &good);
	show_layout("layout after v1 and v2", end.fd);
	show("P_Key indices after v1", ioctl(end.fd, IB_USER_MAD_ENABLE_PKEY));
	close(end.fd);

	end = open_end(&near, true);
	show("P_Key indices twice", ioctl(end.fd, IB_USER_MAD_ENABLE_PKEY));
	try_v1(end.fd, &good);
	show_layout("layout with P_Key indices", end.fd);
	close(end.fd);
}

static void show_unregister(int fd, uint32_t id)
{
	printf("agent %u, ", id);
	show("unregister", ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &id));
}

static void walk_slots(void)
{
	const struct request extra = { "one more", .qpn = 1 }, bad = { "QP 2", .qpn = 2 };
	struct end end = open_end(&near, true);

	for (int i = 0; i < 32; i++)
		add_agent(&end, 0, 0, 0);
	try_v1(end.fd, &extra);
	try_v2(end.fd, &extra);
	try_v2(end.fd, &bad);
	show_unregister(end.fd, 32);
	show_unregister(end.fd, ~0U);
	show_unregister(end.fd, 20);
	show_unregister(end.fd, 20);
	show_unregister(end.fd, 7);
	try_v1(end.fd, &extra);
	try_v2(end.fd, &extra);
	close(end.fd);
}

static void walk_faults(void)
{
	struct end end = open_end(&near, false);
	struct ib_user_mad_reg_req2 *req;

	show("v1 without memory", ioctl(end.fd, IB_USER_MAD_REGISTER_AGENT, NULL));
	show("v2 without memory", ioctl(end.fd, IB_USER_MAD_REGISTER_AGENT2, NULL));
	show("unregister without memory", ioctl(end.fd, IB_USER_MAD_UNREGISTER_AGENT, NULL));
	show("unknown ioctl", ioctl(end.fd, _IO(RDMA_IOCTL_MAGIC, 99)));
	show("seek", lseek(end.fd, 0, SEEK_SET));
	show("pread", pread(end.fd, &end, sizeof(end), 0));

	req = mmap(NULL, sizeof(*req), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	*req = (struct ib_user_mad_reg_req2){
		.qpn = 1, .mgmt_class = PLAIN, .mgmt_class_version = 1, .method_mask = { 1 << GET },
	};
	must(mprotect(req, sizeof(*req), PROT_READ), "mprotect");
	show("v2 from read-only memory", ioctl(end.fd, IB_USER_MAD_REGISTER_AGENT2, req));
	show_layout("layout after that", end.fd);
	show("its method and its id are free", add_agent(&end, PLAIN, 0, 1 << GET));
	close(end.fd);
}

void walk_register(void)
{
	try_all(try_v1);
	try_all(try_v2);
	walk_layouts();
	walk_slots();
	walk_faults();
}

void walk_qps(void)
{
	struct end end = open_end(&near, true);

	try_v2(end.fd, &(struct request){ "QP0", .qpn = 0 });
	try_v2(end.fd, &(struct request){ "QP1", .qpn = 1 });
	close(end.fd);
}
