/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that ibmf_tap uses of ibmf.ko besides the public header: accounts, the
 * stream of events, the port's observer, and the filters. The two modules
 * are always built together, so this interface is not installed and may change.
 * Its symbols are in the namespace IBMF_INTERNAL.
 */
#ifndef IBMF_OBSERVER_H
#define IBMF_OBSERVER_H

#include "counters/observer.h"
#include "monitor/events.h"

/* A packet to send: the header, then the data, then zeroes up to len. */
struct ibmf_outgoing {
	const struct ib_mad_hdr *hdr;
	const void *data;
	u32 hdr_len;
	u32 data_len;
	u32 len;
	/*
	 * ib_mad passes a plain reply on only while a WQE that was posted with
	 * a timeout is listening for it. Alternate QPs ignore this.
	 */
	u32 listen_ms;
};

bool ibmf_agent_is_ours(const struct ib_mad_agent *agent);
bool ibmf_port_has_filters(const struct ibmf_port *port);
void ibmf_filters_offer(const struct ibmf_account *account, struct ibmf_packet *about,
			const struct ibmf_outgoing *parts);

#endif
