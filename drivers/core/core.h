/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What every part of ibmf.ko shares. Documentation/architecture.rst has the layers.
 *
 * Everything runs in process context. One mutex, client->lock, guards all that
 * a client owns: its destinations, sends, transfers, QPs and timers. It is held
 * across posting, which keeps packets in order, and never across a callback,
 * neighbour discovery, or a wait for ib_core's workers. No path holds two.
 *
 * Lock order:
 *
 *	watch_lock
 *	  client->teardown_lock
 *	    alt->restart_lock, or port->lock
 *	      client->lock
 *	        port->filter_lock
 *	      port->dirs_lock
 *	        port->ledger_lock
 *
 * Nothing nests inside binding_lock, port->route_lock or port->name_lock.
 */
#ifndef IBMF_CORE_H
#define IBMF_CORE_H

#include <linux/workqueue.h>
#include <rdma/ibmf.h>
#include <rdma/opa_smi.h>

/* The module parameters. */
struct ibmf_limits {
	unsigned int max_clients;
	unsigned int max_dests;
	unsigned int max_owners;
	unsigned int max_qps;
	unsigned int max_transfers;
	unsigned int send_wqes;
	unsigned int recv_wqes;
	unsigned int reassembly_kb;
	unsigned int response_kb;
};

extern struct ibmf_limits ibmf_limits;

/* Apart, so that work which sleeps on one cannot use up the slots of what it waits for. */
extern struct workqueue_struct *ibmf_callback_wq;
extern struct workqueue_struct *ibmf_observer_wq;	/* watchers and filters */
extern struct workqueue_struct *ibmf_setup_wq;		/* address handles and restarts */
extern struct workqueue_struct *ibmf_timer_wq;

static inline bool ibmf_class_is_smp(u8 mgmt_class)
{
	return mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	       mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

static inline bool ibmf_class_has_oui(u8 mgmt_class)
{
	return mgmt_class >= IB_MGMT_CLASS_VENDOR_RANGE2_START &&
	       mgmt_class <= IB_MGMT_CLASS_VENDOR_RANGE2_END;
}

/* 0 for a class without one. */
static inline u32 ibmf_mad_oui(const struct ib_mad_hdr *hdr)
{
	const u8 *oui = ((const struct ib_vendor_mad *)hdr)->oui;

	return ibmf_class_has_oui(hdr->mgmt_class) ? oui[0] << 16 | oui[1] << 8 | oui[2] : 0;
}

static inline void ibmf_oui_bytes(u8 *bytes, u32 oui)
{
	bytes[0] = oui >> 16;
	bytes[1] = oui >> 8;
	bytes[2] = oui;
}

static inline struct ib_rmpp_hdr *ibmf_mad_rmpp(const struct ib_mad_hdr *hdr)
{
	return (struct ib_rmpp_hdr *)(hdr + 1);
}

static inline bool ibmf_mad_is_rmpp(const struct ib_mad_hdr *hdr)
{
	return ibmf_mad_rmpp(hdr)->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE &&
	       ib_is_mad_class_rmpp(hdr->mgmt_class);
}

/* A directed-route SMP keeps its direction in the status field. */
static inline u16 ibmf_mad_status(const struct ib_mad_hdr *hdr)
{
	if (hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return be16_to_cpu(hdr->status & ~IB_SMP_DIRECTION);
	return be16_to_cpu(hdr->status);
}

#endif
