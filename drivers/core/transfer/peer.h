/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_TRANSFER_PEER_H
#define IBMF_TRANSFER_PEER_H

#include "transfer.h"

/* What one unsolicited transfer holds of its peer's share. The transfer embeds it. */
struct ibmf_charge {
	struct ibmf_peer_share *share;	/* NULL while it is not charged */
	struct list_head node;
	u32 bytes;
};

int ibmf_charge_add(struct ibmf_transfers *transfers, struct ibmf_charge *charge,
		    const struct ibmf_addr *peer);
void ibmf_charge_renew(struct ibmf_charge *charge, u32 bytes);
void ibmf_charge_remove(struct ibmf_transfers *transfers, struct ibmf_charge *charge);

struct ibmf_charge *ibmf_peer_excess(struct ibmf_transfers *transfers, const struct ibmf_addr *peer,
				     unsigned int free);
struct ibmf_charge *ibmf_peer_largest(struct ibmf_transfers *transfers,
				      const struct ibmf_charge *asker, u32 more);

#endif
