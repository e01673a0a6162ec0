/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The two kinds of queue pair, as the layers above see them: QP0 or QP1 shared
 * through an ib_mad agent, and an alternate QP driven through verbs. Both copy
 * what they send, so a WQE never depends on the message that it came from.
 */
#ifndef IBMF_QP_H
#define IBMF_QP_H

#include "client.h"
#include "observer.h"

struct ibmf_wqe {
	struct ibmf_msg *msg;		/* to be told its fate; may be cleared at any time */
	struct ibmf_ah *ah;
};

/* A packet that is valid for the length of one call. */
struct ibmf_incoming {
	const struct ib_mad_hdr *hdr;
	u32 len;
	struct ibmf_addr source;
	struct ibmf_wqe *listener;	/* the WQE that this packet has used up, if any */
};

/* Every agent has this id, since a peer sees only the port's one QP1. */
#define IBMF_AGENT_ID 1

struct ibmf_qp_ops {
	const char *name;
	struct ibmf_wqe *(*post)(struct ibmf_qp *qp, const struct ibmf_dest *dest,
				 const struct ibmf_outgoing *out);
	/* Asks for a listening WQE back. Optional. */
	void (*recall)(struct ibmf_wqe *wqe);
};

/* Under the client's lock, but a restart sets pkey_index, and watches closed, without it. */
struct ibmf_qp {
	const struct ibmf_qp_ops *ops;
	struct ibmf_client *client;
	u32 id;				/* unlike its number, neither changed nor reused */
	u32 qpn;
	u32 qkey;			/* of an alternate QP, like the next two */
	u16 pkey_index;
	bool automatic;			/* ibmf made it, for what QP1 cannot carry */
	bool busy;			/* no WQE now, but there will be one soon */
	bool closed;
	unsigned int sends;		/* accepted, and yet to have their outcome */
	struct list_head parked;	/* sends that wait for it not to be busy */
	struct list_head flushed;	/* sends that it gave back unsent, which go before those */
};

static inline bool ibmf_qp_is_alternate(const struct ibmf_qp *qp)
{
	return qp->qpn > 1;
}

/* qp.c */
void ibmf_qp_init(struct ibmf_qp *qp, struct ibmf_client *client, const struct ibmf_qp_ops *ops);
struct ibmf_wqe *ibmf_qp_post(struct ibmf_qp *qp, const struct ibmf_dest *dest,
			      const struct ibmf_outgoing *out);
void ibmf_qp_completed(struct ibmf_qp *qp, struct ibmf_wqe wqe, int status);
bool ibmf_qp_accept(struct ibmf_qp *qp, struct ibmf_incoming *in, const struct ib_wc *wc,
		    const struct ib_grh *grh);

static inline void ibmf_outgoing_copy(void *to, const struct ibmf_outgoing *out)
{
	memcpy(to, out->hdr, out->hdr_len);
	if (out->data_len)
		memcpy(to + out->hdr_len, out->data, out->data_len);
}

/* agent.c */
int ibmf_agent_open(struct ibmf_client *client);
void ibmf_agent_close(struct ibmf_client *client);
struct ib_pd *ibmf_agent_pd(const struct ibmf_client *client);

/* alternate.c */
struct ibmf_qp *ibmf_alternate_by_id(struct ibmf_client *client, u32 id);
struct ibmf_qp *ibmf_alternate_automatic(struct ibmf_client *client, const struct ibmf_addr *addr);
void ibmf_alternates_follow_pkeys(struct ibmf_client *client);
void ibmf_alternates_close(struct ibmf_client *client);

/* datagram.c */
void ibmf_alternates_flush(struct ibmf_client *client);

#endif
