/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_NETLINK_H
#define IBMF_NETLINK_H

#include <net/genetlink.h>

#include "port.h"

/* netlink.c */
int ibmf_netlink_init(void);
void ibmf_netlink_exit(void);

/* capture/socket.c */
int ibmf_netlink_captures_init(void);
void ibmf_netlink_captures_exit(void);
int ibmf_netlink_capture(const struct genl_family *family, struct genl_info *info,
			 struct ibmf_port *port);

static inline int ibmf_nla_put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, IBMF_A_PAD);
}

static inline int ibmf_nla_put_peer(struct sk_buff *skb, const struct ibmf_peer *peer)
{
	switch (peer->kind) {
	case IBMF_PEER_LID:
		return nla_put_u32(skb, IBMF_A_PEER_LID, peer->lid);
	case IBMF_PEER_GID:
		return nla_put(skb, IBMF_A_PEER_GID, sizeof(peer->gid), &peer->gid);
	case IBMF_PEER_ROUTE:
		return nla_put_u8(skb, IBMF_A_PEER_HOPS, peer->hops) ?:
		       nla_put(skb, IBMF_A_PEER_ROUTE, min_t(int, peer->hops, IBMF_PEER_MAX_HOPS),
			       peer->route);
	}
	return 0;
}

#endif
