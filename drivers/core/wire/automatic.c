// SPDX-License-Identifier: GPL-2.0-only
/*
 * Automatic QPs: the alternate QPs that ibmf opens for what QP1 cannot carry.
 *
 * Any process can make one be opened, and most send a request or two. So the
 * first QP for a pair of keys is small. A QP cannot be resized and keep its
 * number, so a client that outgrows it gets a large one beside it, within its
 * share of the port's large_qps. Each send stays on the QP that it began on, and
 * the reaper closes any QP that has had no send for a while.
 */
#include <rdma/ib_cache.h>

#include "alternate.h"

/* Drivers add one to a depth and round it up to a power of two. */
#define SMALL_SEND_DEPTH	7
#define SMALL_RECV_DEPTH	15
/* A small QP has room for a burst from the peer of each of its sends. */
#define SMALL_TXS		3
#define SMALL_BURST		(SMALL_RECV_DEPTH / SMALL_TXS)
/* Longer than a raw client's transfer may pause, since this layer cannot see those. */
#define REAP_INTERVAL		(45 * HZ)

static bool is_small(const struct ibmf_alternate *alt)
{
	return alt->qp.max_burst;
}

/* The look-up in the port's table ignores the membership bit, so these get the same entry. */
static bool same_partition(u16 pkey, u16 other)
{
	return !((pkey ^ other) & GENMASK(14, 0));
}

/* The large QP with these keys, or else the small one, or NULL. */
static struct ibmf_alternate *find(struct ibmf_wire *wire, const struct ibmf_qp_attr *keys)
{
	struct ibmf_alternate *alt, *small = NULL;

	list_for_each_entry(alt, &wire->alternates, node) {
		if (!alt->qp.automatic || alt->qp.qkey != keys->qkey ||
		    !same_partition(alt->pkey, keys->pkey))
			continue;
		if (!is_small(alt))
			return alt;
		small = alt;
	}
	return small;
}

/* Peers choose keys, by redirection, and must not be able to use up a client's QPs for good. */
static struct ibmf_alternate *rekey_idle(struct ibmf_wire *wire, const struct ibmf_qp_attr *keys)
{
	struct ibmf_alternate *alt;

	list_for_each_entry(alt, &wire->alternates, node) {
		if (!alt->qp.automatic || alt->qp.txs)
			continue;
		if (ibmf_port_find_pkey(wire->client->port, keys->pkey) < 0)
			return ERR_PTR(-ENOKEY);
		alt->error = 0;
		ibmf_verbs_change_keys(alt, keys->pkey, keys->qkey);
		mod_delayed_work(ibmf_setup_wq, &alt->restart_work, 0);
		list_move_tail(&alt->node, &wire->alternates);
		return alt;
	}
	return NULL;
}

/* Drops the lock. A large QP has been charged, and gives the charge back if it fails. */
static struct ibmf_alternate *open(struct ibmf_wire *wire, struct ibmf_qp_attr attr, bool large)
{
	struct ibmf_client *client = wire->client;
	struct ibmf_alternate *alt;

	if (!large) {
		attr.send_depth = SMALL_SEND_DEPTH;
		attr.recv_depth = SMALL_RECV_DEPTH;
	}
	wire->opening_automatic = true;
	alt = ibmf_alternate_open(client, &attr);
	wire->opening_automatic = false;
	wake_up_all(&client->quiet);
	if (IS_ERR(alt)) {
		if (large)
			ibmf_share_give(&wire->large_qps, 1);
		return alt;
	}
	alt->qp.automatic = true;
	alt->qp.max_burst = large ? 0 : SMALL_BURST;
	if (!client->closed)
		queue_delayed_work(ibmf_setup_wq, &wire->reaper, REAP_INTERVAL);
	return alt;
}

static bool is_at_limit(const struct ibmf_wire *wire)
{
	return wire->alternate_count >= ibmf_limits.max_qps;
}

static struct ibmf_alternate *open_first(struct ibmf_wire *wire, const struct ibmf_qp_attr *keys,
					 bool bulk)
{
	struct ibmf_alternate *alt = is_at_limit(wire) ? rekey_idle(wire, keys) : NULL;

	return alt ?: open(wire, *keys, bulk && ibmf_share_take(&wire->large_qps, 1, 0));
}

/* If there can be no large QP, the small one carries on. Either way this may drop the lock. */
static struct ibmf_alternate *grow(struct ibmf_alternate *small, const struct ibmf_qp_attr *keys)
{
	struct ibmf_wire *wire = small->qp.client->wire;
	struct ibmf_alternate *large;

	if (is_at_limit(wire) || !ibmf_share_take(&wire->large_qps, 1, 0)) {
		if (!small->growth_refused)
			ibmf_client_inc(wire->client, alt_qp_allocs_failed);
		small->growth_refused = true;
		return small;
	}
	large = open(wire, *keys, true);
	/* The reaper may have taken the small one while the lock was free. */
	return IS_ERR(large) ? find(wire, keys) ?: large : large;
}

/*
 * The QP with @addr's keys, so that the peer can answer with its own. @bulk says
 * that the send may bring many packets back at once. It may drop the lock.
 */
struct ibmf_qp *ibmf_automatic_get(struct ibmf_client *client, const struct ibmf_addr *addr,
				   bool bulk)
{
	struct ibmf_qp_attr keys = { .qkey = addr->qkey, .pkey = addr->pkey };
	struct ibmf_port *port = client->port;
	struct ibmf_wire *wire = client->wire;
	struct ibmf_alternate *alt;

	if (addr->flags & IBMF_ADDR_PKEY_INDEX &&
	    (ib_get_cached_pkey(port->device, port->num, addr->pkey_index, &keys.pkey) ||
	     !keys.pkey))
		return ERR_PTR(-ENOKEY);
	/* Senders that come at once must not open one each. */
	ibmf_client_wait(client, !wire->opening_automatic);
	if (client->closed)
		return ERR_PTR(client->closed);

	alt = find(wire, &keys);
	if (!alt)
		alt = open_first(wire, &keys, bulk);
	else if (is_small(alt) && (bulk || alt->qp.had_rmpp || alt->qp.txs >= SMALL_TXS))
		alt = grow(alt, &keys);
	if (IS_ERR(alt))
		return ERR_CAST(alt);
	alt->used = true;
	return &alt->qp;
}

/* Closes and frees the automatic QPs: all of them, or those that are unused. */
static void close_some(struct ibmf_wire *wire, bool all)
{
	struct ibmf_client *client = wire->client;
	struct ibmf_alternate *alt, *next;
	bool any_left = false;
	LIST_HEAD(retired);

	ibmf_client_lock(client);
	list_for_each_entry_safe(alt, next, &wire->alternates, node) {
		if (!alt->qp.automatic)
			continue;
		if (!all && (alt->used || alt->qp.txs)) {
			alt->used = alt->qp.txs;
			any_left = true;
			continue;
		}
		ibmf_alternate_retire(alt);
		list_add_tail(&alt->node, &retired);
		if (!is_small(alt))
			ibmf_share_give(&wire->large_qps, 1);
	}
	if (any_left && !client->closed)
		queue_delayed_work(ibmf_setup_wq, &wire->reaper, REAP_INTERVAL);
	ibmf_client_unlock(client);

	list_for_each_entry_safe(alt, next, &retired, node) {
		ibmf_alternate_destroy(alt);
		kfree(alt);
	}
}

void ibmf_automatic_close_all(struct ibmf_client *client)
{
	close_some(client->wire, true);
}

static void reap(struct work_struct *work)
{
	struct ibmf_wire *wire = container_of(work, struct ibmf_wire, reaper.work);

	mutex_lock(&wire->client->teardown_lock);
	close_some(wire, false);
	mutex_unlock(&wire->client->teardown_lock);
}

void ibmf_automatic_init(struct ibmf_wire *wire)
{
	wire->large_qps.quota = &wire->client->port->large_qps;
	INIT_DELAYED_WORK(&wire->reaper, reap);
}
