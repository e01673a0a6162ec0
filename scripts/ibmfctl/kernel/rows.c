// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <sys/param.h>

#include "kernel/rows.h"

#define MAX_HOPS 64

/* A key as a message has it. */
struct wire_key {
	struct row_key key;
	const struct nlattr *other, *service, *gid, *route;
	int64_t lid;
	uint64_t hops;
};

#define AT(member) offsetof(struct wire_key, member)

static const struct field key_fields[] = {
	{ IBMF_A_OTHER, MNL_TYPE_FLAG, FIELD_RAW, AT(other) },
	{ IBMF_A_OWNER, MNL_TYPE_NUL_STRING, FIELD_STRING, AT(key.owner) },
	{ IBMF_A_UID, MNL_TYPE_U32, FIELD_LABEL, AT(key.uid) },
	{ IBMF_A_CGROUP, MNL_TYPE_NUL_STRING, FIELD_STRING, AT(key.cgroup) },
	{ IBMF_A_INBOUND, MNL_TYPE_U8, FIELD_LABEL, AT(key.inbound) },
	{ IBMF_A_PEER_LID, MNL_TYPE_U32, FIELD_LABEL, AT(lid) },
	{ IBMF_A_PEER_GID, MNL_TYPE_BINARY, FIELD_RAW, AT(gid) },
	{ IBMF_A_PEER_ROUTE, MNL_TYPE_BINARY, FIELD_RAW, AT(route) },
	{ IBMF_A_PEER_HOPS, MNL_TYPE_U8, FIELD_VALUE, AT(hops) },
	{ IBMF_A_CLASS, MNL_TYPE_U8, FIELD_LABEL, AT(key.mgmt_class) },
	{ IBMF_A_METHOD, MNL_TYPE_U8, FIELD_LABEL, AT(key.method) },
	{ IBMF_A_ATTRIBUTE, MNL_TYPE_U16, FIELD_LABEL, AT(key.attr) },
	{ IBMF_A_SERVICE, MNL_TYPE_U64, FIELD_RAW, AT(service) },
	{}
};

const char *gid_text(const struct in6_addr *gid)
{
	char text[INET6_ADDRSTRLEN];

	if (IN6_IS_ADDR_V4MAPPED(gid))
		return intern(inet_ntop(AF_INET, &gid->s6_addr32[3], text, sizeof(text)));
	return intern(inet_ntop(AF_INET6, gid, text, sizeof(text)));
}

/* As infiniband-diags writes a route. The kernel keeps only the start of a long one. */
static const char *route_text(const struct nlattr *route, uint64_t hops)
{
	const uint8_t *ports = mnl_attr_get_payload(route);
	size_t kept = MIN(mnl_attr_get_payload_len(route), MAX_HOPS);
	char text[MAX_HOPS * sizeof(",255")] = "0", *end = text + 1;

	for (size_t i = 0; i < kept; i++)
		end += sprintf(end, ",%u", ports[i]);
	return phrase("%s%s", text, hops > kept ? ",.." : "");
}

bool row_key_parse(const struct nlmsghdr *message, const char *port, struct row_key *key)
{
	struct wire_key wire = {};

	if (!netlink_parse(message, key_fields, &wire) ||
	    (wire.gid && mnl_attr_get_payload_len(wire.gid) != sizeof(struct in6_addr)))
		return false;
	*key = wire.key;
	key->port = port;
	key->via = port;
	key->other = wire.other;
	key->has_service = wire.service;
	key->service = wire.service ? mnl_attr_get_u64(wire.service) : 0;
	if (wire.lid != ABSENT)
		key->peer = phrase("%u", (uint32_t)wire.lid);
	else if (wire.gid)
		key->peer = gid_text(mnl_attr_get_payload(wire.gid));
	else if (wire.route)
		key->peer = route_text(wire.route, wire.hops);
	return true;
}

static int compare_names(const char *a, const char *b)
{
	return a == b ? 0 : a && b ? strverscmp(a, b) : !b - !a;
}

int row_key_compare(const struct row_key *a, const struct row_key *b)
{
	return compare_names(a->port, b->port) ?: compare_signed(a->other, b->other) ?:
	       compare_names(a->owner, b->owner) ?: compare_signed(a->uid, b->uid) ?:
	       compare_names(a->cgroup, b->cgroup) ?: compare_signed(a->inbound, b->inbound) ?:
	       compare_names(a->peer, b->peer) ?: compare_signed(a->mgmt_class, b->mgmt_class) ?:
	       compare_signed(a->attr, b->attr) ?: compare_signed(a->method, b->method) ?:
	       compare_unsigned(a->service, b->service);
}

void *rows_at(const struct rows *rows, size_t index)
{
	return (char *)rows->items + index * rows->table->row_size;
}

static void *append(struct rows *rows)
{
	rows->items = grow_array(rows->items, rows->count, rows->table->row_size);
	return rows_at(rows, rows->count++);
}

void rows_add(struct rows *rows, const void *row)
{
	memcpy(append(rows), row, rows->table->row_size);
}

void rows_free(struct rows *rows)
{
	free(rows->items);
	*rows = (struct rows) { .table = rows->table };
}

struct dump {
	struct rows *rows;
	const char *port;
};

static bool add_message(const struct nlmsghdr *message, void *context)
{
	static const struct field count_field[] = { { IBMF_A_COUNT, MNL_TYPE_U64 }, {} };
	const struct dump *dump = context;
	const struct kernel_table *table = dump->rows->table;
	struct row_key key, *row;
	uint64_t count;

	if (!row_key_parse(message, dump->port, &key) ||
	    !netlink_parse(message, count_field, &count))
		return false;
	/* Every dump ends with a row for the others, even if there have been none. */
	if (key.other && !count)
		return true;
	row = memset(append(dump->rows), 0, table->row_size);
	*row = key;
	if (!netlink_parse(message, table->fields, row))
		return false;
	if (table->complete)
		table->complete(row);
	return true;
}

int rows_dump(struct rows *rows, const char *port, struct dump_options options)
{
	return netlink_dump(port, rows->table->command, options, add_message,
			    &(struct dump) { rows, intern(port) });
}

static uint64_t *number_at(void *row, size_t offset)
{
	return (uint64_t *)((char *)row + offset);
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct kernel_table *table = context;
	int order = row_key_compare(a, b);

	for (const struct field *field = table->fields; !order && field->attribute; field++)
		if (field->kind == FIELD_LABEL)
			order = compare_signed(row_number(a, field->offset),
					       row_number(b, field->offset));
	return order;
}

static void keep_only(struct row_key *key, unsigned int keys)
{
	key->port = keys & KEY_PORT ? key->port : NULL;
	key->owner = keys & KEY_OWNER ? key->owner : NULL;
	key->uid = keys & KEY_UID ? key->uid : ABSENT;
	key->cgroup = keys & KEY_CGROUP ? key->cgroup : NULL;
	key->inbound = keys & KEY_DIRECTION ? key->inbound : ABSENT;
	key->peer = keys & KEY_PEER ? key->peer : NULL;
	key->mgmt_class = keys & KEY_CLASS ? key->mgmt_class : ABSENT;
	key->method = keys & KEY_METHOD ? key->method : ABSENT;
	key->attr = keys & KEY_ATTR ? key->attr : ABSENT;
	key->service = keys & KEY_SERVICE ? key->service : 0;
}

static void add_up(const struct kernel_table *table, struct row_key *sum, const struct row_key *row)
{
	for (const struct field *field = table->fields; field->attribute; field++)
		if (field->kind == FIELD_TOTAL || field->kind == FIELD_VALUE)
			*number_at(sum, field->offset) += row_number(row, field->offset);
	if (sum->via != row->via)
		sum->via = NULL;
}

void rows_sum(struct rows *rows, unsigned int keys)
{
	const struct kernel_table *table = rows->table;
	size_t last = 0;

	if (!rows->count)
		return;
	for (size_t i = 0; i < rows->count; i++)
		keep_only(rows_at(rows, i), keys);
	qsort_r(rows->items, rows->count, table->row_size, compare_rows, (void *)table);
	for (size_t i = 1; i < rows->count; i++)
		if (compare_rows(rows_at(rows, last), rows_at(rows, i), (void *)table))
			memmove(rows_at(rows, ++last), rows_at(rows, i), table->row_size);
		else
			add_up(table, rows_at(rows, last), rows_at(rows, i));
	rows->count = last + 1;
}

/* Takes the totals of @old, which may be NULL, from those of @row. Returns whether any is left. */
static bool subtract(const struct kernel_table *table, void *row, const void *old)
{
	bool has_risen = false;

	for (const struct field *field = table->fields; field->attribute; field++) {
		uint64_t *total = number_at(row, field->offset);

		if (field->kind != FIELD_TOTAL)
			continue;
		/* A sum falls if the kernel has evicted a row that was part of it. */
		if (old)
			*total -= MIN(*total, row_number(old, field->offset));
		has_risen |= *total != 0;
	}
	return has_risen;
}

struct rows rows_rise(const struct rows *now, const struct rows *before)
{
	struct rows rises = { .table = now->table };
	size_t next = 0;

	for (size_t i = 0; i < now->count; i++) {
		const void *row = rows_at(now, i), *old = NULL;

		/* Both lists are in order, so the search goes on from where it stopped. */
		for (; next < before->count; next++) {
			int order = compare_rows(rows_at(before, next), row, (void *)now->table);

			if (order > 0)
				break;
			if (!order)
				old = rows_at(before, next);
		}
		rows_add(&rises, row);
		if (!subtract(now->table, rows_at(&rises, rises.count - 1), old))
			rises.count--;
	}
	return rises;
}

static int compare_ranks(const void *left, const void *right, void *context)
{
	const struct row_key *a = left, *b = right;
	size_t offset = *(size_t *)context;

	return compare_signed(a->other, b->other) ?:
	       compare_unsigned(row_number(b, offset), row_number(a, offset)) ?:
	       row_key_compare(a, b);
}

void rows_rank(struct rows *rows, size_t offset)
{
	if (rows->count)
		qsort_r(rows->items, rows->count, rows->table->row_size, compare_ranks, &offset);
}
