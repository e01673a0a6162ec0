/* SPDX-License-Identifier: GPL-2.0-only */
/* ibmf's counters at one moment. */
#ifndef SNAPSHOT_H
#define SNAPSHOT_H

#include <sys/types.h>

#include "interval.h"
#include "selection.h"
#include "sysfs.h"

/* What to read besides each port's own counters and totals. */
enum part {
	PART_OWNERS	= 1 << 0,
	PART_CLIENTS	= 1 << 1,
	PART_SETS	= 1 << 2,	/* subnet/, hw_counters/, and the like */
	PART_CHANNELS	= 1 << 3,	/* up_channels/ */
	PART_NAMES_ONLY	= 1 << 4,	/* not even those: only which ports there are */
};

struct port {
	struct node dir;
	/* Survives a rename, and tells a port from one that had its name before. */
	ino_t inode;
	bool watched;		/* by ibmf_tap */
	struct port *next;
};

struct snapshot {
	double time;		/* on the monotonic clock */
	bool loaded;
	size_t present;		/* ports, selected or not */
	struct port *ports;	/* the selected ones, by name */
	struct node umad;	/* with PART_SETS, if ibmf_umad is loaded */
	char *warning;		/* about a file that could not be read */
};

struct snapshot *snapshot_take(const struct selection *selection, unsigned int parts);
void snapshot_free(struct snapshot *snapshot);
/*
 * @port's directory in an earlier snapshot, which may be NULL; or NULL if it was not there. Such a
 * port has no rates yet: it may be an old one under a new name, with totals from long ago.
 */
const struct node *snapshot_find(const struct snapshot *before, const struct port *port);
/* If there are no ports to show, sets @advice to why and what to do, and says how to exit. */
enum status snapshot_check(const struct snapshot *snapshot, const char **advice);
/* Prints that advice, and any warning. */
enum status snapshot_complain(const struct snapshot *snapshot);
/* NULL, or a line that says why a port's figures leave out most of its traffic. */
const char *snapshot_blindness(const struct snapshot *snapshot);
void snapshot_warn_if_blind(const struct snapshot *snapshot);

#endif
