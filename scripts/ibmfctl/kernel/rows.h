/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's tables. Each has a row type of its own, which begins with a struct row_key, and a
 * struct kernel_table that says which attribute goes into which member. The functions here fetch,
 * sum and rank the rows of any of them.
 */
#ifndef KERNEL_ROWS_H
#define KERNEL_ROWS_H

#include <netinet/in.h>

#include "kernel/netlink.h"
#include "output/output.h"

/* The owner of a row that stands for many, as in sysfs. */
#define OTHERS "@other"

/*
 * Who spoke with whom, and about what. What a row does not have is NULL or ABSENT. The strings are
 * raw, and interned.
 */
struct row_key {
	const char *port;
	/* The port on which the peer's LID is valid. A sum over one port keeps it without @port. */
	const char *via;
	/* The row stands for all that the kernel had no room for, and has no key but @port. */
	bool other;
	const char *owner;
	const char *cgroup;
	const char *peer;
	/* The peer is the GID of a port of the subnet, and not a group or a RoCE address. */
	bool peer_is_port_gid;
	bool has_service;
	uint64_t service;
	int64_t uid, inbound, mgmt_class, method, attr;
};

/* The keys that a sum can keep. Each is also a group of columns. */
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
};

#define KEYS_OF_ENDS	(KEY_PORT | KEY_OWNER | KEY_UID | KEY_CGROUP | KEY_DIRECTION | KEY_PEER)
#define KEYS_OF_MADS	(KEYS_OF_ENDS | KEY_CLASS | KEY_METHOD | KEY_ATTR)

/* A GID in the form in which a peer is shown, interned. On RoCE it may be an IPv4 address. */
const char *gid_text(const struct in6_addr *gid);
/* Returns false if the message is malformed. */
bool row_key_parse(const struct nlmsghdr *message, const char *port, struct row_key *key);
int row_key_compare(const struct row_key *a, const struct row_key *b);

struct kernel_table {
	enum ibmf_genl_command command;
	size_t row_size;
	/* The row's members after its key. None may be FIELD_RAW. */
	const struct field *fields;
	/* If it is not NULL, it completes each row that has been parsed. */
	void (*complete)(void *row);
};

/* It starts with only @table set. @items is an array of that table's row type. */
struct rows {
	const struct kernel_table *table;
	void *items;
	size_t count;
};

/* The member of @row that lies at @offset. */
static inline uint64_t row_number(const void *row, size_t offset)
{
	return *(const uint64_t *)((const char *)row + offset);
}

void *rows_at(const struct rows *rows, size_t index);
void rows_add(struct rows *rows, const void *row);
/* Leaves @rows empty. */
void rows_free(struct rows *rows);
/* Adds the rows of @port. Returns 0 or an errno. */
int rows_dump(struct rows *rows, const char *port, struct dump_options options);

/*
 * Clears all keys but @keys, and adds up the rows whose keys and labels are then equal. It leaves
 * the rows in the order of their keys, and then of their labels.
 */
void rows_sum(struct rows *rows, unsigned int keys);
/* The rows whose totals have risen since @before, by how much. Both come from rows_sum(). */
struct rows rows_rise(const struct rows *now, const struct rows *before);
/* Sorts by the uint64_t at @offset, from the highest down, with the rows of the others last. */
void rows_rank(struct rows *rows, size_t offset);

#endif
