/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A bounded table of rows, in order of their keys and also of their ranks. The file that fills a
 * table defines its row, and decides what a rank means. The lock of the port's records guards a
 * table and its rows.
 */
#ifndef IBMF_TABLE_H
#define IBMF_TABLE_H

#include <linux/rbtree.h>

#include "key.h"

/* The first member of each table's own row. The last ibmf_row_put() frees the whole row. */
struct ibmf_row {
	struct rb_node by_key;
	struct rb_node by_rank;		/* empty once the row has been evicted */
	struct ibmf_key key;		/* it holds a reference to the actor */
	u64 rank;			/* the row with the lowest is evicted first */
	u64 count;			/* of requests, attempts or events */
	unsigned int refs;
};

struct ibmf_table {
	const struct ibmf_table_type *type;
	struct rb_root by_key;
	struct rb_root by_rank;
	unsigned int count;
	struct ibmf_row *other;		/* the sum of all that was evicted or found no memory */

	/* Only top.c uses these. */
	struct rb_root summaries;
	u64 evicted_rank;		/* the highest; a new row's count may be this much short */
};

/* A reader's place in a table. The reader may drop the lock between one row and the next. */
struct ibmf_cursor {
	bool summaries;			/* it reads the summaries in place of the rows */
	bool begun;			/* key is valid */
	struct ibmf_key key;		/* of the last row; its actor may have been freed */
	u64 rank;			/* of the last row */
};

struct ibmf_table_type {
	size_t row_size;
	const unsigned int *max_rows;	/* a module parameter */
	/* For top.c, which needs it to map all keys to a bounded set. Otherwise NULL. */
	void (*summarise)(struct ibmf_key *key);

	/* The order of a dump: ibmf_table_next_by_key() or ibmf_table_next_by_rank(). */
	struct ibmf_row *(*next)(struct ibmf_table *table, const struct ibmf_cursor *cursor);
	/* Puts the netlink attributes that say what a row, or a summary, is about. */
	int (*describe)(struct sk_buff *skb, const struct ibmf_row *row, bool summary,
			struct user_namespace *user_ns);
	/* Puts the counters of any row, table->other included, but for its count. May be NULL. */
	int (*put_counters)(struct sk_buff *skb, const struct ibmf_row *row);
};

int ibmf_table_init(struct ibmf_table *table, const struct ibmf_table_type *type);
void ibmf_table_exit(struct ibmf_table *table);

struct ibmf_row *ibmf_table_find(struct ibmf_table *table, const struct ibmf_key *key);
struct ibmf_row *ibmf_table_insert(struct ibmf_table *table, const struct ibmf_key *key, u64 rank);
struct ibmf_row *ibmf_table_summary(struct ibmf_table *table, const struct ibmf_key *key);
void ibmf_table_raise(struct ibmf_table *table, struct ibmf_row *row, u64 rank);
void ibmf_table_unkey(struct ibmf_table *table, struct ibmf_row *row);
void ibmf_table_remove(struct ibmf_table *table, struct ibmf_row *row);
void ibmf_row_put(struct ibmf_row *row);

struct ibmf_row *ibmf_table_next_by_key(struct ibmf_table *table, const struct ibmf_cursor *cursor);
struct ibmf_row *ibmf_table_next_by_rank(struct ibmf_table *table,
					 const struct ibmf_cursor *cursor);

static inline bool ibmf_table_is_full(const struct ibmf_table *table)
{
	return table->count >= *table->type->max_rows;
}

static inline struct ibmf_row *ibmf_table_lowest(struct ibmf_table *table)
{
	return rb_entry_safe(rb_first(&table->by_rank), struct ibmf_row, by_rank);
}

static inline bool ibmf_row_is_evicted(const struct ibmf_row *row)
{
	return RB_EMPTY_NODE(&row->by_rank);
}

#endif
