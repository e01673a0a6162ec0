/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_PEER_H
#define IBMF_PEER_H

#include <linux/rbtree.h>

#include "../core.h"

/* A peer is a GID or a LID, whichever of its QPs it uses. */
struct ibmf_peer_key {
	union ib_gid gid;
	u64 lid;
};

/* What one peer holds of one of a client's resources, under its lock. The last put frees it. */
struct ibmf_peer_share {
	struct rb_node node;
	struct ibmf_peer_key key;
	unsigned int count;

	/* Only transfer/peer.c uses these. */
	struct list_head charges;	/* the longest without progress first */
	u64 bytes;
};

struct ibmf_peer_share *ibmf_peer_share_find(struct rb_root *shares, const struct ibmf_addr *peer);
struct ibmf_peer_share *ibmf_peer_share_get(struct rb_root *shares, const struct ibmf_addr *peer);
void ibmf_peer_share_put(struct rb_root *shares, struct ibmf_peer_share *share);

static inline struct ibmf_peer_share *ibmf_to_peer_share(const struct rb_node *node)
{
	return rb_entry_safe(node, struct ibmf_peer_share, node);
}

static inline unsigned int ibmf_peer_held(struct rb_root *shares, const struct ibmf_addr *peer)
{
	struct ibmf_peer_share *share;

	if (likely(RB_EMPTY_ROOT(shares)))
		return 0;
	share = ibmf_peer_share_find(shares, peer);
	return share ? share->count : 0;
}

#endif
