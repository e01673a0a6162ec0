/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's log. The count of the row of the others is that of the events that it has lost. */
#ifndef KERNEL_LOG_H
#define KERNEL_LOG_H

#include "kernel/rows.h"

struct log_entry {
	struct row_key key;
	int64_t pid;
	int64_t event;		/* enum ibmf_log_event */
	int64_t detail;		/* its meaning depends on the event */
	uint64_t count;
	uint64_t id;		/* it stays the same while the count rises */
	uint64_t sequence;	/* each change raises it */
	uint64_t time_ns;
	uint64_t last_ns;
};

#define IN_LOG_ENTRY(member) offsetof(struct log_entry, member)

extern const struct kernel_table log_table;

#endif
