// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each peer's share of a client's unsolicited transfers, and of their memory.
 *
 * A peer can begin transfers and finish none. Refusing new ones would then shut
 * out everybody else, so old ones make way instead, and this file chooses them.
 */
#include "peer.h"

int ibmf_charge_add(struct ibmf_transfers *transfers, struct ibmf_charge *charge,
		    const struct ibmf_addr *peer)
{
	charge->share = ibmf_peer_share_get(&transfers->peers, peer);
	if (!charge->share)
		return -ENOMEM;
	list_add_tail(&charge->node, &charge->share->charges);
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
	ibmf_peer_share_put(&transfers->peers, share);
}

/* What @peer must give up to begin another transfer without holding more than is @free, or NULL. */
struct ibmf_charge *ibmf_peer_excess(struct ibmf_transfers *transfers, const struct ibmf_addr *peer,
				     unsigned int free)
{
	struct ibmf_peer_share *share = ibmf_peer_share_find(&transfers->peers, peer);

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
		if (ibmf_to_peer_share(node)->bytes > most) {
			largest = ibmf_to_peer_share(node);
			most = largest->bytes;
		}
	}
	if (largest)
		list_for_each_entry(charge, &largest->charges, node)
			if (charge->bytes)
				return charge;
	return NULL;
}
