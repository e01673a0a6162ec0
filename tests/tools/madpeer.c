// SPDX-License-Identifier: GPL-2.0-only
/* A MAD peer on the stock libibumad: a requester, a responder, or a script of raw packets. */
// build: tests/tools/peer/echo.c tests/tools/peer/options.c tests/tools/peer/raw.c
// build: tests/tools/peer/requester.c tests/tools/peer/responder.c -libumad
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <string.h>

#include "peer/madpeer.h"

int port_fd;
static uint32_t agent;

void make_room(struct message *msg, size_t room)
{
	if (room <= msg->room)
		return;
	msg->umad = allocate(msg->umad, sizeof(*msg->umad) + room);
	msg->room = room;
}

void address_to_peer(struct message *msg)
{
	struct ib_mad_addr *addr = &msg->umad->addr;

	*msg->umad = (struct ib_user_mad){};
	umad_set_addr(msg->umad, opt.lid, opt.qp, opt.sl, opt.qkey);
	addr->path_bits = opt.path_bits;
	addr->pkey_index = opt.pkey_index;
	if (opt.has_gid) {
		addr->grh_present = 1;
		addr->gid_index = opt.gid_index;
		addr->hop_limit = 64;
		memcpy(addr->gid, &opt.gid, sizeof(addr->gid));
	}
}

/* A received message already names its sender, but for the Q_Key. */
void address_to_sender(struct message *msg)
{
	msg->umad->addr.qkey = htobe32(opt.qkey);
}

/* Returns 0 or an errno, as receive_message() does. */
int send_message(struct message *msg, int timeout_ms)
{
	return umad_send(port_fd, agent, msg->umad, msg->len, timeout_ms, opt.retries) ? errno : 0;
}

int receive_message(struct message *msg, int wait_ms)
{
	int len = OPA_MAD_SIZE, ret;

	do {
		make_room(msg, len);
		len = msg->room;
		ret = umad_recv(port_fd, msg->umad, &len, wait_ms);
	} while (ret == -ENOSPC);
	msg->len = len;
	return ret < 0 ? -ret : 0;
}

static void attach(enum mode mode)
{
	struct umad_reg_attr attr = {
		.mgmt_class = opt.mgmt_class,
		.mgmt_class_version = opt.version,
		.oui = class_has_oui(opt.mgmt_class) ? opt.oui : 0,
		.rmpp_version = mode != MAD_RAW && class_has_rmpp(opt.mgmt_class),
	};

	if (mode != MAD_REQUEST)
		memcpy(attr.method_mask, opt.methods, sizeof(attr.method_mask));
	if (mode == MAD_RESPOND)
		attr.method_mask[opt.method / 64] |= 1ULL << opt.method % 64;

	port_fd = umad_open_port(opt.device, opt.port);
	if (port_fd < 0)
		errx(1, "%s port %ld: %s", opt.device, opt.port, strerror(-port_fd));
	errno = umad_register2(port_fd, &attr, &agent);
	if (errno)
		err(1, "register for class %#lx", opt.mgmt_class);
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";
	enum mode mode;
	char **steps;

	if (!strcmp(name, "request"))
		mode = MAD_REQUEST;
	else if (!strcmp(name, "respond"))
		mode = MAD_RESPOND;
	else if (!strcmp(name, "raw"))
		mode = MAD_RAW;
	else
		errx(2, "usage: madpeer request|respond|raw -d DEVICE [OPTION..] [STEP..]");
	steps = parse_options(mode, argc - 1, argv + 1);
	attach(mode);
	if (mode == MAD_RAW)
		return run_raw(steps);
	return mode == MAD_REQUEST ? run_requester() : run_responder();
}
