/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows that the kernel gives over netlink: flows, connections, log entries and packets. */
#ifndef RECORD_H
#define RECORD_H

#include <rdma/ibmf_netlink.h>

#include "ibmfctl.h"

#define ABSENT (-1)
/* The owner of a row that stands for many, as in sysfs. */
#define OTHERS "@other"

enum figure {
	FIGURE_COUNT,
	FIGURE_UNDERCOUNT,
	FIGURE_RETRIES,
	FIGURE_UNANSWERED,
	FIGURE_REPLIES,
	FIGURE_ERROR_REPLIES,
	FIGURE_ESTABLISHED,
	FIGURE_DISCONNECTS,
	FIGURE_TIME_SUM_US,
	FIGURE_RECENT_COUNT,
	FIGURE_RECENT_UNANSWERED,
	FIGURES
};

/* What a record does not have is NULL or ABSENT. Its strings are raw, and are never freed. */
struct record {
	const char *port;
	const char *via;	/* the port, even in a sum that does not keep it, if there is one */
	bool other;		/* it stands for all that the kernel had no room for */
	const char *owner;
	const char *cgroup;
	const char *peer;
	int64_t uid;
	int pid, inbound, mgmt_class, method, attr, detail;
	bool has_service;
	uint64_t service;
	uint64_t figure[FIGURES];

	int event;
	uint64_t id, sequence, time_ns, last_ns;
};

/* The same record may stand for several. These are the keys that it can keep. */
enum key {
	KEY_PORT	= 1 << 0,
	KEY_OWNER	= 1 << 1,
	KEY_UID		= 1 << 2,
	KEY_CGROUP	= 1 << 3,
	KEY_DIRECTION	= 1 << 4,
	KEY_PEER	= 1 << 5,
	KEY_CLASS	= 1 << 6,
	KEY_METHOD	= 1 << 7,
	KEY_ATTR	= 1 << 8,
	KEY_SERVICE	= 1 << 9,
	KEY_DETAIL	= 1 << 10,
};

#define KEYS_OF_ENDS	(KEY_PORT | KEY_OWNER | KEY_UID | KEY_CGROUP | KEY_DIRECTION | KEY_PEER)
#define KEYS_OF_FLOWS	(KEYS_OF_ENDS | KEY_CLASS | KEY_METHOD | KEY_ATTR)
#define KEYS_OF_CM	(KEYS_OF_ENDS | KEY_SERVICE)

struct records {
	struct record *items;
	size_t count;
};

/* A copy that lasts until the program ends. Equal strings share one. */
const char *intern(const char *text);

void records_add(struct records *records, const struct record *record);
void records_free(struct records *records);
/* Clears all but @keys, sums the records that are then equal, and leaves them in key order. */
void records_sum(struct records *records, unsigned int keys);
/* Orders records by every key, with the detail last. */
int record_compare(const void *a, const void *b);
/* Of two lists that records_sum() has made alike, what has risen from @before to @now. */
struct records records_rise(const struct records *now, const struct records *before);
/* Puts the records with the highest @figure first, and the rows of the others last. */
void records_rank(struct records *records, enum figure figure);

/* Adds the keys that a list such as "peer,attr" names, of those @allowed. Exits on a mistake. */
unsigned int keys_parse(const struct argp_state *state, char *list, unsigned int allowed);

#endif
