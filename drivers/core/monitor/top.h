/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_TOP_H
#define IBMF_TOP_H

#include "table.h"

/* Counts that halve every minute, so that a reader can tell which rows are busy now. */
struct ibmf_recent {
	u32 minute;			/* in which they were last halved */
	u32 count;
	u32 unanswered;
};

/* The first member of a row in a top-N table. Every later member must be a u64 counter. */
struct ibmf_top_row {
	struct ibmf_row row;
	struct ibmf_top_row *summary;	/* NULL in a summary, and in table->other */
	struct ibmf_recent recent;
	u64 unanswered;
};

struct ibmf_top_row *ibmf_top_hit(struct ibmf_table *table, const struct ibmf_key *key);
void ibmf_top_hit_again(struct ibmf_table *table, struct ibmf_top_row *top);
void ibmf_top_add_unanswered(struct ibmf_table *table, struct ibmf_top_row *top);
int ibmf_top_put_ranking(struct sk_buff *skb, const struct ibmf_row *row);

/* Whoever holds a row can add to it after its eviction, and that goes to table->other. */
static inline struct ibmf_top_row *ibmf_top_target(struct ibmf_table *table,
						   struct ibmf_top_row *top)
{
	if (unlikely(ibmf_row_is_evicted(&top->row)))
		return container_of(table->other, struct ibmf_top_row, row);
	return top;
}

static inline u64 *ibmf_top_counter(struct ibmf_top_row *top, size_t offset)
{
	return (void *)top + offset;
}

/* Adds to the counter at @offset in the table's own row, and to the same one in its summary. */
static inline void ibmf_top_add(struct ibmf_table *table, struct ibmf_top_row *top, size_t offset,
				u64 amount)
{
	if (top->summary)
		*ibmf_top_counter(top->summary, offset) += amount;
	*ibmf_top_counter(ibmf_top_target(table, top), offset) += amount;
}

#endif
