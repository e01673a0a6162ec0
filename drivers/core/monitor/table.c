// SPDX-License-Identifier: GPL-2.0-only
/*
 * The two orders of a table's rows. Both are red-black trees, so that no choice of
 * keys by a peer can make a look-up slow. top.c and log.c decide what to evict.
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

static bool row_key_is_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_key(&keyed_row(a)->key, b) < 0;
}

static bool rank_is_less(struct rb_node *a, const struct rb_node *b)
{
	return ranked_row(a)->rank < ranked_row((struct rb_node *)b)->rank;
}

static struct ibmf_row *find_row(struct rb_root *root, const struct ibmf_key *key)
{
	struct rb_node *node = rb_find(key, root, compare_key);

	return node ? keyed_row(node) : NULL;
}

static struct ibmf_row *row_new(struct ibmf_table *table, struct rb_root *root,
				const struct ibmf_key *key)
{
	struct ibmf_row *row = kzalloc(table->type->row_size, IBMF_RECORD_GFP);

	if (!row)
		return NULL;
	row->key = *key;
	ibmf_actor_hold(key->actor);
	row->refs = 1;
	rb_add(&row->by_key, root, row_key_is_less);
	return row;
}

void ibmf_row_put(struct ibmf_row *row)
{
	if (--row->refs)
		return;
	ibmf_actor_put(row->key.actor);
	kfree(row);
}

/* Sleeps. For a zeroed table. */
int ibmf_table_init(struct ibmf_table *table, const struct ibmf_table_type *type)
{
	table->type = type;
	table->other = kzalloc(type->row_size, GFP_KERNEL);
	if (!table->other)
		return -ENOMEM;
	table->other->refs = 1;
	return 0;
}

/* Nothing else may reach the table or hold a row. The table may also be all zeroes. */
void ibmf_table_exit(struct ibmf_table *table)
{
	struct ibmf_row *row, *next;

	rbtree_postorder_for_each_entry_safe(row, next, &table->by_rank, by_rank)
		ibmf_row_put(row);
	rbtree_postorder_for_each_entry_safe(row, next, &table->summaries, by_key)
		ibmf_row_put(row);
	kfree(table->other);
}

struct ibmf_row *ibmf_table_find(struct ibmf_table *table, const struct ibmf_key *key)
{
	return find_row(&table->by_key, key);
}

/* The caller keeps the table within its limit. Returns NULL for lack of memory. */
struct ibmf_row *ibmf_table_insert(struct ibmf_table *table, const struct ibmf_key *key, u64 rank)
{
	struct ibmf_row *row = row_new(table, &table->by_key, key);

	if (!row)
		return NULL;
	row->rank = rank;
	rb_add(&row->by_rank, &table->by_rank, rank_is_less);
	table->count++;
	return row;
}

/* Finds or makes the summary to which @key belongs. Returns NULL for lack of memory. */
struct ibmf_row *ibmf_table_summary(struct ibmf_table *table, const struct ibmf_key *key)
{
	struct ibmf_key coarse = *key;

	table->type->summarise(&coarse);
	return find_row(&table->summaries, &coarse) ?: row_new(table, &table->summaries, &coarse);
}

/* @rank must be no lower than the row's present one. */
void ibmf_table_raise(struct ibmf_table *table, struct ibmf_row *row, u64 rank)
{
	struct rb_node *next = rb_next(&row->by_rank);

	row->rank = rank;
	if (!next || ranked_row(next)->rank >= rank)
		return;
	rb_erase(&row->by_rank, &table->by_rank);
	rb_add(&row->by_rank, &table->by_rank, rank_is_less);
}

/* The row stays in the table, but can no longer be found, so a new row can have its key. */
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

struct ibmf_row *ibmf_table_next_by_key(struct ibmf_table *table, const struct ibmf_cursor *cursor)
{
	struct rb_root *root = cursor->summaries ? &table->summaries : &table->by_key;
	struct ibmf_row *found = NULL;

	for (struct rb_node *node = root->rb_node; node;) {
		bool after = !cursor->begun || compare_key(&cursor->key, node) < 0;

		if (after)
			found = keyed_row(node);
		node = after ? node->rb_left : node->rb_right;
	}
	return found;
}

struct ibmf_row *ibmf_table_next_by_rank(struct ibmf_table *table, const struct ibmf_cursor *cursor)
{
	struct ibmf_row *found = NULL;

	for (struct rb_node *node = table->by_rank.rb_node; node;) {
		bool after = ranked_row(node)->rank > cursor->rank;

		if (after)
			found = ranked_row(node);
		node = after ? node->rb_left : node->rb_right;
	}
	return found;
}
