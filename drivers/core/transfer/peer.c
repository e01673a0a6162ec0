// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each peer's share of a client's unsolicited transfers, and of their memory.
 *
 * A peer can begin transfers and finish none. Refusing new ones would then shut
 * out everybody else, so old ones make way instead, and this file chooses them.
 * A peer is a GID or a LID, whichever of its QPs it uses.
 */
#include "peer.h"

struct peer_key {
	union ib_gid gid;
	u64 lid;
};

/* Under the client's lock. It is freed with its last charge. */
struct ibmf_peer_share {
	struct rb_node node;
	struct peer_key key;
	struct list_head charges;	/* the longest without progress first */
	unsigned int count;
	u64 bytes;
};

static struct ibmf_peer_share *to_share(const struct rb_node *node)
{
	return rb_entry_safe(node, struct ibmf_peer_share, node);
}

static int compare_peer(const void *key, const struct rb_node *node)
{
	return memcmp(key, &to_share(node)->key, sizeof(struct peer_key));
}

static bool peer_is_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_peer(&to_share(a)->key, b) < 0;
}

static struct peer_key key_of(const struct ibmf_addr *peer)
{
	return (struct peer_key){ peer->gid, peer->flags & IBMF_ADDR_GRH ? 0 : peer->lid };
}

static struct ibmf_peer_share *find_share(struct ibmf_transfers *transfers,
					  const struct ibmf_addr *peer)
{
	struct peer_key key = key_of(peer);

	return to_share(rb_find(&key, &transfers->peers, compare_peer));
}

int ibmf_charge_add(struct ibmf_transfers *transfers, struct ibmf_charge *charge,
		    const struct ibmf_addr *peer)
{
	struct ibmf_peer_share *share = find_share(transfers, peer);

	if (!share) {
		share = kzalloc(sizeof(*share), GFP_KERNEL);
		if (!share)
			return -ENOMEM;
		share->key = key_of(peer);
		INIT_LIST_HEAD(&share->charges);
		rb_add(&share->node, &transfers->peers, peer_is_less);
	}
	charge->share = share;
	list_add_tail(&charge->node, &share->charges);
	share->count++;
	return 0;
}

/* The transfer has made progress, and now holds @bytes. */
void ibmf_charge_renew(struct ibmf_charge *charge, u32 bytes)
{
	if (!charge->share)
		return;
	charge->share->bytes += bytes - charge->bytes;
	charge->bytes = bytes;
	list_move_tail(&charge->node, &charge->share->charges);
}

void ibmf_charge_remove(struct ibmf_transfers *transfers, struct ibmf_charge *charge)
{
	struct ibmf_peer_share *share = charge->share;

	if (!share)
		return;
	charge->share = NULL;
	list_del(&charge->node);
	share->bytes -= charge->bytes;
	if (--share->count)
		return;
	rb_erase(&share->node, &transfers->peers);
	kfree(share);
}

/* What @peer must give up to begin another transfer without holding more than is @free, or NULL. */
struct ibmf_charge *ibmf_peer_excess(struct ibmf_transfers *transfers, const struct ibmf_addr *peer,
				     unsigned int free)
{
	struct ibmf_peer_share *share = find_share(transfers, peer);

	if (!share || share->count < free)
		return NULL;
	return list_first_entry(&share->charges, struct ibmf_charge, node);
}

/*
 * What must go for @asker to have @more bytes: the stalest memory of the peer that
 * holds most, if that is more than the asker's peer would hold. A reply has no
 * peer's share, and comes before them all.
 */
struct ibmf_charge *ibmf_peer_largest(struct ibmf_transfers *transfers,
				      const struct ibmf_charge *asker, u32 more)
{
	u64 most = asker->share ? asker->share->bytes + more : 0;
	struct ibmf_peer_share *largest = NULL;
	struct ibmf_charge *charge;

	for (struct rb_node *node = rb_first(&transfers->peers); node; node = rb_next(node)) {
		if (to_share(node)->bytes > most) {
			largest = to_share(node);
			most = largest->bytes;
		}
	}
	if (largest)
		list_for_each_entry(charge, &largest->charges, node)
			if (charge->bytes)
				return charge;
	return NULL;
}
