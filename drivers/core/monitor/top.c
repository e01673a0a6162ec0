// SPDX-License-Identifier: GPL-2.0-only
/*
 * A top-N table: one that keeps the keys that are hit most often, by the
 * Space-Saving rule of Metwally, Agrawal and El Abbadi.
 *
 * Each hit raises a row's rank by one. A full table evicts its lowest row, and
 * adds that row's counters to table->other. A new row starts at the highest rank
 * that has been evicted, because its key may have had that many hits before. So a
 * row's rank less its count bounds its error, a key with more than 1/N of all hits
 * is always present, and the rows always add up to the true totals.
 *
 * Whatever is added to a row is also added to its summary. That is a row with a
 * coarser key, which is never evicted, so its counters never fall.
 */
#include "attrs.h"
#include "top.h"

/* Recent counts are kept in eighths, or a single event would vanish when the minute changed. */
#define RECENT_UNIT 8

static struct ibmf_top_row *to_top(const struct ibmf_row *row)
{
	return container_of(row, struct ibmf_top_row, row);
}

static struct ibmf_recent *decay(struct ibmf_recent *recent)
{
	u32 minutes = jiffies / (60 * HZ) - recent->minute;

	if (unlikely(minutes)) {
		recent->minute += minutes;
		recent->count = minutes < 32 ? recent->count >> minutes : 0;
		recent->unanswered = minutes < 32 ? recent->unanswered >> minutes : 0;
	}
	return recent;
}

static void evict_lowest(struct ibmf_table *table)
{
	struct ibmf_top_row *top = to_top(ibmf_table_lowest(table)), *other = to_top(table->other);

	other->row.count += top->row.count;
	other->unanswered += top->unanswered;
	for (size_t offset = sizeof(*top); offset < table->type->row_size; offset += sizeof(u64))
		*ibmf_top_counter(other, offset) += *ibmf_top_counter(top, offset);
	table->evicted_rank = max(table->evicted_rank, top->row.rank);
	ibmf_table_remove(table, &top->row);
}

/* Returns NULL for lack of memory. */
static struct ibmf_row *top_row_new(struct ibmf_table *table, const struct ibmf_key *key)
{
	struct ibmf_row *summary = ibmf_table_summary(table, key), *row;

	if (!summary)
		return NULL;
	if (ibmf_table_is_full(table))
		evict_lowest(table);
	row = ibmf_table_insert(table, key, table->evicted_rank);
	if (row)
		to_top(row)->summary = to_top(summary);
	return row;
}

/* Counts a hit on a row that has not been evicted, and takes a reference to it. */
void ibmf_top_hit_again(struct ibmf_table *table, struct ibmf_top_row *top)
{
	if (likely(&top->row != table->other))
		ibmf_table_raise(table, &top->row, top->row.rank + 1);
	else
		table->evicted_rank++;
	ibmf_top_add(table, top, offsetof(struct ibmf_top_row, row.count), 1);
	decay(&top->recent)->count += RECENT_UNIT;
	top->row.refs++;
}

/* Counts a hit on @key. Returns a reference to its row, or for lack of memory to table->other. */
struct ibmf_top_row *ibmf_top_hit(struct ibmf_table *table, const struct ibmf_key *key)
{
	struct ibmf_row *row = ibmf_table_find(table, key) ?: top_row_new(table, key);
	struct ibmf_top_row *top = to_top(row ?: table->other);

	ibmf_top_hit_again(table, top);
	return top;
}

void ibmf_top_add_unanswered(struct ibmf_table *table, struct ibmf_top_row *top)
{
	ibmf_top_add(table, top, offsetof(struct ibmf_top_row, unanswered), 1);
	decay(&ibmf_top_target(table, top)->recent)->unanswered += RECENT_UNIT;
}

/* Puts what a reader needs in order to rank a row: its possible error, and its recent counts. */
int ibmf_top_put_ranking(struct sk_buff *skb, const struct ibmf_row *row)
{
	struct ibmf_recent recent = to_top(row)->recent;

	decay(&recent);
	return ibmf_nla_put_u64(skb, IBMF_A_UNDERCOUNT, row->rank - row->count) ?:
	       ibmf_nla_put_u64(skb, IBMF_A_RECENT_COUNT,
				DIV_ROUND_UP(recent.count, RECENT_UNIT)) ?:
	       ibmf_nla_put_u64(skb, IBMF_A_RECENT_UNANSWERED,
				DIV_ROUND_UP(recent.unanswered, RECENT_UNIT));
}
