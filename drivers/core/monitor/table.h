/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_TABLE_H
#define IBMF_TABLE_H

#include <linux/rbtree.h>

#include "key.h"

/* The figures of a row. Flows, connections and the log each name the last three in their way. */
enum ibmf_figure {
	IBMF_COUNT,
	IBMF_UNANSWERED,
	IBMF_RETRIES,

	IBMF_REPLIES,
	IBMF_ERROR_REPLIES,
	IBMF_TIME_SUM_US,
	IBMF_FIGURES,

	IBMF_ESTABLISHED = IBMF_REPLIES,
	IBMF_DISCONNECTS = IBMF_ERROR_REPLIES,
};

/* The first two figures also have a form that fades, so that today's leaders can be told. */
#define IBMF_RECENT_FIGURES (IBMF_UNANSWERED + 1)
/* It is kept in fractions, or a single event would vanish as soon as the minute changed. */
#define IBMF_RECENT_UNIT 8

struct ibmf_row {
	struct rb_node by_key;
	struct rb_node by_rank;		/* empty once the row has been evicted */
	struct ibmf_key key;		/* it holds a reference to the actor */
	u64 rank;			/* the lowest is evicted first */
	union {
		u64 figure[IBMF_FIGURES];
		struct {
			u64 count;
			u64 id;
			ktime_t first;	/* these two are on the real-time clock */
			ktime_t last;
			unsigned long active;	/* in jiffies, which no clock setting moves */
			pid_t pid;
			u32 admitted;
		} log;
	};
	struct ibmf_row *summary;	/* gets every addition too; may be NULL */
	u32 users;			/* the table, and whatever will add to the row */
	u32 minute;			/* when recent was last halved */
	u32 recent[IBMF_RECENT_FIGURES];
};

/* All of it, and its rows, are under the lock of the port's records. */
struct ibmf_table {
	struct rb_root by_key;
	struct rb_root by_rank;
	struct rb_root summaries;
	unsigned int count;
	unsigned int limit;
	u64 floor;			/* no key has more of its count in other than this */
	struct ibmf_row other;		/* the sum of all that was evicted or found no memory */
};

void ibmf_table_init(struct ibmf_table *table, unsigned int limit);
void ibmf_table_clear(struct ibmf_table *table);

struct ibmf_row *ibmf_table_find(struct ibmf_table *table, const struct ibmf_key *key);
struct ibmf_row *ibmf_table_insert(struct ibmf_table *table, const struct ibmf_key *key, u64 rank);
void ibmf_table_rerank(struct ibmf_table *table, struct ibmf_row *row, u64 rank);
void ibmf_table_unkey(struct ibmf_table *table, struct ibmf_row *row);
void ibmf_table_remove(struct ibmf_table *table, struct ibmf_row *row);

struct ibmf_row *ibmf_table_hit(struct ibmf_table *table, const struct ibmf_key *key,
				void (*summarise)(struct ibmf_key *key));
struct ibmf_row *ibmf_row_hit(struct ibmf_table *table, struct ibmf_row *row);
void ibmf_row_fade(struct ibmf_row *row);
void ibmf_row_put(struct ibmf_row *row);

struct ibmf_row *ibmf_row_after_key(struct rb_root *root, const struct ibmf_key *key);
struct ibmf_row *ibmf_row_after_rank(struct ibmf_table *table, u64 rank);

static inline struct ibmf_row *ibmf_table_lowest(struct ibmf_table *table)
{
	return rb_entry_safe(rb_first(&table->by_rank), struct ibmf_row, by_rank);
}

static inline bool ibmf_row_is_evicted(const struct ibmf_row *row)
{
	return RB_EMPTY_NODE(&row->by_rank);
}

static inline u32 ibmf_row_recent(const struct ibmf_row *row, enum ibmf_figure figure)
{
	return DIV_ROUND_UP(row->recent[figure], IBMF_RECENT_UNIT);
}

static inline void ibmf_row_add(struct ibmf_table *table, struct ibmf_row *row,
				enum ibmf_figure figure, u64 amount)
{
	if (row->summary)
		row->summary->figure[figure] += amount;
	if (unlikely(ibmf_row_is_evicted(row)))
		row = &table->other;
	row->figure[figure] += amount;
	if (figure < IBMF_RECENT_FIGURES) {
		ibmf_row_fade(row);
		row->recent[figure] += amount * IBMF_RECENT_UNIT;
	}
}

#endif
