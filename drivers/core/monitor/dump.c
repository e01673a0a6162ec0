// SPDX-License-Identifier: GPL-2.0-only
/*
 * Dumping any table to netlink: a message for each row, and a last one for
 * table->other. The lock is held for one row at a time, and the cursor finds its
 * place again by key or by rank, so a slow reader holds up no traffic.
 * include/uapi/rdma/ibmf_netlink.h has the contract.
 */
#include "../port.h"
#include "attrs.h"
#include "dump.h"

static int put_row(struct sk_buff *skb, const struct ibmf_dump *dump,
		   const struct ibmf_table *table, const struct ibmf_row *row)
{
	const struct ibmf_table_type *type = table->type;
	void *hdr;
	int err;

	hdr = genlmsg_put(skb, dump->portid, dump->seq, dump->family, NLM_F_MULTI, dump->command);
	if (!hdr)
		return -EMSGSIZE;
	if (row == table->other)
		err = nla_put_flag(skb, IBMF_A_OTHER);
	else
		err = type->describe(skb, row, dump->cursor.summaries, dump->user_ns);
	err = err ?: ibmf_nla_put_u64(skb, IBMF_A_COUNT, row->count);
	if (!err && type->put_counters)
		err = type->put_counters(skb, row);
	if (err)
		genlmsg_cancel(skb, hdr);
	else
		genlmsg_end(skb, hdr);
	return err;
}

/* If the row does not fit, the cursor stays where it is. */
static int put_next_row(struct sk_buff *skb, struct ibmf_dump *dump, struct ibmf_table *table)
{
	struct ibmf_cursor *cursor = &dump->cursor;
	struct ibmf_row *row;
	int err;

	/* A table that has no summaries ignores the request for them. */
	if (!table->type->summarise)
		cursor->summaries = false;
	row = table->type->next(table, cursor);
	if (!row) {
		/* The summaries already include what has been evicted. */
		err = cursor->summaries ? 0 : put_row(skb, dump, table, table->other);
		dump->ended = !err;
		return err;
	}
	err = row->count ? put_row(skb, dump, table, row) : 0;
	if (err)
		return err;
	cursor->begun = true;
	cursor->key = row->key;
	cursor->rank = row->rank;
	return 0;
}

/* Puts as many rows as fit. Returns the length of @skb, which is 0 at the end, or -EMSGSIZE. */
int ibmf_dump_fill(struct ibmf_dump *dump, struct sk_buff *skb)
{
	struct ibmf_records *records = &dump->port->records;
	struct ibmf_table *table = ibmf_records_table(records, dump->command);
	int err = 0;

	while (!err && !dump->ended) {
		spin_lock_irq(&records->lock);
		err = put_next_row(skb, dump, table);
		spin_unlock_irq(&records->lock);
	}
	return skb->len ?: err;
}
