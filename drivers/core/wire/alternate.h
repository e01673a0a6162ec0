/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_ALTERNATE_H
#define IBMF_ALTERNATE_H

#include "wire.h"

#define IBMF_POLL_BATCH 64

struct ibmf_slot;

/* The WQEs of one direction, each with a buffer that stays mapped. */
struct ibmf_ring {
	struct ibmf_slot *slots;
	u32 depth;
	u32 out;			/* posted, and not yet completed; also read unlocked */
};

/*
 * ibmf_qp_free() frees one that a client made, and automatic.c its own. The
 * first group is set when it is opened, except qp, for which see wire.h. A restart
 * may replace ib_qp and its number under both restart_lock and the client's lock.
 */
struct ibmf_alternate {
	struct ibmf_qp qp;
	struct ib_qp *ib_qp;
	struct ib_cq *cq;
	struct work_struct poll_work;
	struct delayed_work restart_work;
	struct work_struct free_work;	/* ibmf_qp_free() sets it up, if it cannot wait */
	struct mutex restart_lock;	/* the state of ib_qp */

	/* client->lock */
	struct list_head node;
	u16 pkey;			/* a restart reads it, and the Q_Key, unlocked */
	struct ibmf_ring sends;
	struct ibmf_ring recvs;
	struct ibmf_slot *idle_sends;
	struct ib_recv_wr *idle_recvs;		/* a chain, ready to be posted */
	const struct ib_send_wr *unposted;	/* a chain that the device has yet to see */
	struct ib_send_wr *last_unposted;
	struct list_head unposted_node;
	bool paused;			/* until it has been restarted; also read unlocked */
	bool keys_changed;
	bool old_arrivals;		/* they came under other keys, and cannot be answered */
	int error;			/* why the last restart failed */
	bool used;			/* automatic.c: since the reaper last came by */
	bool growth_refused;		/* automatic.c: that has been counted */
	u32 poll_batch;
	struct ib_wc polled[];
};

static inline struct ibmf_alternate *ibmf_to_alternate(struct ibmf_qp *qp)
{
	return container_of(qp, struct ibmf_alternate, qp);
}

/* alternate.c */
struct ibmf_alternate *ibmf_alternate_open(struct ibmf_client *client,
					   const struct ibmf_qp_attr *attr);
void ibmf_alternate_retire(struct ibmf_alternate *alt);
void ibmf_alternate_destroy(struct ibmf_alternate *alt);
void ibmf_alternate_close(struct ibmf_alternate *alt);

/* verbs.c */
int ibmf_verbs_create(struct ibmf_alternate *alt);
void ibmf_verbs_destroy(struct ibmf_alternate *alt);
int ibmf_verbs_restart(struct ibmf_alternate *alt);
void ibmf_verbs_change_keys(struct ibmf_alternate *alt, u16 pkey, u32 qkey);
void ibmf_verbs_follow_pkey(struct ibmf_alternate *alt);

/* datagram.c */
extern const struct ibmf_qp_ops ibmf_datagram_ops;

int ibmf_datagram_alloc(struct ibmf_alternate *alt);
void ibmf_datagram_free(struct ibmf_alternate *alt);
void ibmf_datagram_interrupt(struct ib_cq *cq, void *context);
void ibmf_datagram_pause(struct ibmf_alternate *alt);
void ibmf_datagram_post_recvs(struct ibmf_alternate *alt);
void ibmf_datagram_resume(struct ibmf_alternate *alt, int error);

#endif
