// SPDX-License-Identifier: GPL-2.0-only
/*
 * A bounded table of rows, in order of their keys and of their ranks.
 *
 * ibmf_table_hit() keeps the heaviest keys by the Space-Saving rule of
 * Metwally, Agrawal and El Abbadi. A full table evicts its lowest row into the
 * row of the others, and a new row starts at the rank of the last one evicted,
 * since that much of its past may be in there. So a row's rank less its count
 * bounds its error, a key with more than 1/limit of all hits is always present,
 * and the rows always add up.
 *
 * A summary is a row with a coarser key that is never evicted. The caller's
 * function maps keys to a bounded set of those.
 */
#include "../counters/actor.h"
#include "table.h"

static struct ibmf_row *keyed_row(struct rb_node *node)
{
	return rb_entry(node, struct ibmf_row, by_key);
}

static struct ibmf_row *ranked_row(struct rb_node *node)
{
	return rb_entry(node, struct ibmf_row, by_rank);
}

static int compare_key(const void *key, const struct rb_node *node)
{
	return ibmf_key_compare(key, &keyed_row((struct rb_node *)node)->key);
}

static bool key_is_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_key(&keyed_row(a)->key, b) < 0;
}

static bool rank_is_less(struct rb_node *a, const struct rb_node *b)
{
	return ranked_row(a)->rank < ranked_row((struct rb_node *)b)->rank;
}

static struct ibmf_row *find(struct rb_root *root, const struct ibmf_key *key)
{
	struct rb_node *node = rb_find(key, root, compare_key);

	return node ? keyed_row(node) : NULL;
}

static struct ibmf_row *create(struct rb_root *root, const struct ibmf_key *key)
{
	struct ibmf_row *row = kzalloc(sizeof(*row), IBMF_RECORD_GFP);

	if (!row)
		return NULL;
	row->key = *key;
	ibmf_actor_hold(key->actor);
	row->users = 1;
	rb_add(&row->by_key, root, key_is_less);
	return row;
}

void ibmf_row_put(struct ibmf_row *row)
{
	if (--row->users)
		return;
	ibmf_actor_put(row->key.actor);
	kfree(row);
}

void ibmf_table_init(struct ibmf_table *table, unsigned int limit)
{
	*table = (struct ibmf_table){ .limit = limit, .other.users = 1 };
}

/* Nothing else can reach the table, and no exchange holds a row. */
void ibmf_table_clear(struct ibmf_table *table)
{
	struct ibmf_row *row, *next;

	rbtree_postorder_for_each_entry_safe(row, next, &table->by_rank, by_rank)
		ibmf_row_put(row);
	rbtree_postorder_for_each_entry_safe(row, next, &table->summaries, by_key)
		ibmf_row_put(row);
	ibmf_table_init(table, table->limit);
}

struct ibmf_row *ibmf_table_find(struct ibmf_table *table, const struct ibmf_key *key)
{
	return find(&table->by_key, key);
}

/* The caller keeps the table within its limit. Returns NULL for lack of memory. */
struct ibmf_row *ibmf_table_insert(struct ibmf_table *table, const struct ibmf_key *key, u64 rank)
{
	struct ibmf_row *row = create(&table->by_key, key);

	if (!row)
		return NULL;
	row->rank = rank;
	rb_add(&row->by_rank, &table->by_rank, rank_is_less);
	table->count++;
	return row;
}

/* Ranks only rise. */
void ibmf_table_rerank(struct ibmf_table *table, struct ibmf_row *row, u64 rank)
{
	struct rb_node *next = rb_next(&row->by_rank);

	row->rank = rank;
	if (!next || ranked_row(next)->rank >= rank)
		return;
	rb_erase(&row->by_rank, &table->by_rank);
	rb_add(&row->by_rank, &table->by_rank, rank_is_less);
}

/* The row keeps its rank, but its key is free for another. */
void ibmf_table_unkey(struct ibmf_table *table, struct ibmf_row *row)
{
	if (RB_EMPTY_NODE(&row->by_key))
		return;
	rb_erase(&row->by_key, &table->by_key);
	RB_CLEAR_NODE(&row->by_key);
}

void ibmf_table_remove(struct ibmf_table *table, struct ibmf_row *row)
{
	ibmf_table_unkey(table, row);
	rb_erase(&row->by_rank, &table->by_rank);
	RB_CLEAR_NODE(&row->by_rank);
	table->count--;
	ibmf_row_put(row);
}

static void evict_lowest(struct ibmf_table *table)
{
	struct ibmf_row *row = ibmf_table_lowest(table);

	for (int i = 0; i < IBMF_FIGURES; i++)
		table->other.figure[i] += row->figure[i];
	table->floor = max(table->floor, row->rank);
	ibmf_table_remove(table, row);
}

static struct ibmf_row *admit(struct ibmf_table *table, const struct ibmf_key *key,
			      void (*summarise)(struct ibmf_key *key))
{
	struct ibmf_key coarse = *key;
	struct ibmf_row *summary, *row;

	summarise(&coarse);
	summary = find(&table->summaries, &coarse) ?: create(&table->summaries, &coarse);
	if (!summary)
		return NULL;
	if (table->count >= table->limit)
		evict_lowest(table);
	row = ibmf_table_insert(table, key, table->floor);
	if (row)
		row->summary = summary;
	return row;
}

/* Adds 1 to the count of a row that has not been evicted. Returns it, for ibmf_row_put(). */
struct ibmf_row *ibmf_row_hit(struct ibmf_table *table, struct ibmf_row *row)
{
	if (likely(row != &table->other))
		ibmf_table_rerank(table, row, row->rank + 1);
	else
		table->floor++;
	ibmf_row_add(table, row, IBMF_COUNT, 1);
	row->users++;
	return row;
}

/* The same for a key's row, or for lack of memory that of the others. */
struct ibmf_row *ibmf_table_hit(struct ibmf_table *table, const struct ibmf_key *key,
				void (*summarise)(struct ibmf_key *key))
{
	return ibmf_row_hit(table, find(&table->by_key, key) ?: admit(table, key, summarise) ?:
				   &table->other);
}

void ibmf_row_fade(struct ibmf_row *row)
{
	u32 minutes = jiffies / (60 * HZ) - row->minute;

	if (likely(!minutes))
		return;
	row->minute += minutes;
	for (int i = 0; i < IBMF_RECENT_FIGURES; i++)
		row->recent[i] = minutes < 32 ? row->recent[i] >> minutes : 0;
}

/* A reader drops the lock between rows, and comes back with these two. NULL starts. */
struct ibmf_row *ibmf_row_after_key(struct rb_root *root, const struct ibmf_key *key)
{
	struct ibmf_row *found = NULL;

	for (struct rb_node *node = root->rb_node; node;) {
		bool after = !key || compare_key(key, node) < 0;

		if (after)
			found = keyed_row(node);
		node = after ? node->rb_left : node->rb_right;
	}
	return found;
}

struct ibmf_row *ibmf_row_after_rank(struct ibmf_table *table, u64 rank)
{
	struct ibmf_row *found = NULL;

	for (struct rb_node *node = table->by_rank.rb_node; node;) {
		bool after = ranked_row(node)->rank > rank;

		if (after)
			found = ranked_row(node);
		node = after ? node->rb_left : node->rb_right;
	}
	return found;
}
