// SPDX-License-Identifier: GPL-2.0-only
/* Counting what each peer holds of a client's. Peers choose the keys, so they are in a tree. */
#include <linux/slab.h>

#include "peer.h"

static int compare_peer(const void *key, const struct rb_node *node)
{
	return memcmp(key, &ibmf_to_peer_share(node)->key, sizeof(struct ibmf_peer_key));
}

static bool peer_is_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_peer(&ibmf_to_peer_share(a)->key, b) < 0;
}

static struct ibmf_peer_key key_of(const struct ibmf_addr *peer)
{
	return (struct ibmf_peer_key){ peer->gid, peer->flags & IBMF_ADDR_GRH ? 0 : peer->lid };
}

struct ibmf_peer_share *ibmf_peer_share_find(struct rb_root *shares, const struct ibmf_addr *peer)
{
	struct ibmf_peer_key key = key_of(peer);

	return ibmf_to_peer_share(rb_find(&key, shares, compare_peer));
}

/* Counts one more for @peer. Returns NULL for lack of memory. */
struct ibmf_peer_share *ibmf_peer_share_get(struct rb_root *shares, const struct ibmf_addr *peer)
{
	struct ibmf_peer_share *share = ibmf_peer_share_find(shares, peer);

	if (!share) {
		share = kzalloc(sizeof(*share), GFP_KERNEL);
		if (!share)
			return NULL;
		share->key = key_of(peer);
		INIT_LIST_HEAD(&share->charges);
		rb_add(&share->node, shares, peer_is_less);
	}
	share->count++;
	return share;
}

void ibmf_peer_share_put(struct rb_root *shares, struct ibmf_peer_share *share)
{
	if (--share->count)
		return;
	rb_erase(&share->node, shares);
	kfree(share);
}
