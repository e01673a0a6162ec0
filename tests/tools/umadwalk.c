// SPDX-License-Identifier: GPL-2.0-only
/*
 * Walks the corners of the user MAD ABI with bare system calls, and prints what it finds. It judges
 * nothing: the scenarios compare its output on ibmf_umad with that on ib_umad.
 *
 *	umadwalk SECTION,.. N PEER N PEER
 *
 * Each N is that of a umadN, and its PEER is the LID or GID of the other one.
 */

// build: tests/tools/walk/exchange.c tests/tools/walk/io.c
// build: tests/tools/walk/nodes.c tests/tools/walk/register.c tests/tools/walk/rmpp.c
#include <arpa/inet.h>

#include "walk/walk.h"

static const struct section {
	const char *name;
	void (*walk)(void);
} sections[] = {
	{ "register", walk_register },
	{ "qps", walk_qps },
	{ "exchange", walk_exchange },
	{ "smp", walk_smp },
	{ "rmpp", walk_rmpp },
	{ "jumbo", walk_jumbo },
	{ "issm", walk_issm },
	{ "netns", walk_netns },
	{ "netlink", walk_netlink },
	{ "removal", walk_removal },
	{ "wakeups", walk_wakeups },
	{ "differences", walk_differences },
};

static void parse_side(struct side *side, char **args)
{
	side->index = atoi(args[0]);
	side->peer.qpn = htobe32(1);
	if (inet_pton(AF_INET6, args[1], side->peer.gid) == 1) {
		side->peer.grh_present = 1;
		side->peer.hop_limit = 64;
	} else {
		side->peer.lid = htobe16(atoi(args[1]));
	}
}

static void walk(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (!strcmp(name, sections[i].name)) {
			printf("== %s\n", name);
			sections[i].walk();
			return;
		}
	}
	errx(2, "there is no section %s", name);
}

int main(int argc, char **argv)
{
	if (argc != 6)
		errx(2, "usage: umadwalk SECTION,.. N PEER N PEER");
	parse_side(&near, argv + 2);
	parse_side(&far, argv + 4);
	setlinebuf(stdout);
	while (argv[1])
		walk(strsep(&argv[1], ","));
	return 0;
}
