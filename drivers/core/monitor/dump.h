/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_DUMP_H
#define IBMF_DUMP_H

#include <net/genetlink.h>

#include "records.h"

/* One netlink dump of one table. Its maker holds the port, and fills in all that is not 0. */
struct ibmf_dump {
	struct ibmf_port *port;
	u8 command;			/* one of those in tables.h */
	struct ibmf_cursor cursor;
	bool ended;

	/* These describe the reader. */
	const struct genl_family *family;
	struct user_namespace *user_ns;
	u32 portid;
	u32 seq;
};

int ibmf_dump_fill(struct ibmf_dump *dump, struct sk_buff *skb);

#endif
