/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's tables of attempts to connect, and of the reasons for which some were rejected. */
#ifndef KERNEL_CONNECTIONS_H
#define KERNEL_CONNECTIONS_H

#include "kernel/rows.h"

#define KEYS_OF_CONNECTIONS (KEYS_OF_ENDS | KEY_SERVICE)

struct connection {
	struct row_key key;
	uint64_t attempts;
	uint64_t undercount;	/* at most this many more attempts are in the row of the others */
	uint64_t established;
	uint64_t unanswered;
	uint64_t retries;
	uint64_t disconnects;
	uint64_t setup_sum_us;
};

struct rejection {
	struct row_key key;
	int64_t reason;		/* ABSENT in the row of the others */
	uint64_t count;
};

#define IN_CONNECTION(member)	offsetof(struct connection, member)
#define IN_REJECTION(member)	offsetof(struct rejection, member)

extern const struct kernel_table connection_table, rejection_table;

#endif
