/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * ibmf_tap: counts the MADs of every ib_mad agent that is not ibmf's, from
 * ib_core's tracepoints. Documentation/tap.rst has what it can and cannot see.
 *
 *	main	loading, and following ibmf's ports
 *	hooks	finding the tracepoints, and attaching to them
 *	probes	from a tracepoint's arguments to a packet and its agent
 *	port	a watched port, and its worker
 *	agent	an observed agent's life
 *	wire	from packets to messages
 *	offer	copies of packets for the port's filters
 *	send	sends that wait for an answer, judged by the wire
 *	owner	whose an agent is, and for whom a kernel agent is sending
 *	layout	where the public structs are inside ib_mad's private ones
 *
 * Calls go down that list. Probes run in other people's paths, often with
 * interrupts off. They find ports and agents under RCU-sched, and then take
 * the port's lock, which guards all that the port and its agents hold. What needs
 * to sleep, such as sysfs, is left to the port's worker, which also frees the
 * agents. Only ibmf's spinlocks and that of the table of agents nest inside.
 */
#ifndef IBMF_TAP_H
#define IBMF_TAP_H

#include "../core/observer.h"

/* How often a port's worker runs while something is left for later. */
#define TAP_TICK (HZ / 2)

/* A packet that is being sent. Its probe fills in all that does not depend on its agent. */
struct tap_departure {
	struct ibmf_mad_event event;
	struct ib_mad_send_buf *buf;
	bool local;			/* a directed route of no hops, which reaches no QP */
	bool repeat;			/* ib_mad has timed out on this send before */
	bool in_senders_task;
};

/* Where a packet has come from, as a filter is told. */
struct tap_source {
	struct ibmf_addr addr;
	union ib_gid own_gid;		/* these two are of a packet with a GRH */
	enum ib_gid_type gid_type;
};

/*
 * A packet that has arrived, while it is not yet known who takes it. One worker
 * receives all of a port's packets, so there is only ever one.
 */
struct tap_arrival {
	const struct task_struct *receiver;	/* NULL if there is none; only compared */
	struct ibmf_mad_event event;
	bool for_filters;			/* or else bytes may hold only the headers */
	struct tap_source source;		/* read for filters, and on RoCE */
	u8 bytes[OPA_MGMT_MAD_SIZE] __aligned(8);
};

/* tap_port_remove() frees it. The fields before the lock are atomic, or never change. */
struct tap_port {
	struct rcu_head rcu;
	struct hlist_node node;
	struct ibmf_port *ibmf;		/* valid until gone is set */
	struct ib_device *device;
	u32 num;
	u32 mad_size;
	bool roce;
	struct ibmf_counters *counters;
	atomic64_t lost;
	struct delayed_work work;

	spinlock_t lock;		/* the rest, and the port's agents */
	bool gone;
	struct list_head agents;
	struct list_head changed;	/* agents that the worker has to show or to hide */
	struct list_head lingering;	/* hidden ones, oldest first */
	unsigned int agent_count;
	struct tap_agent *driver;
	struct ibmf_pending_table pending;
	struct tap_arrival arrival;
};

enum tap_kind {
	TAP_PROGRAM,			/* on ib_umad */
	TAP_KERNEL,
	TAP_CM,
	TAP_DRIVER,			/* also stands for nobody */
};

struct tap_agent {
	struct rcu_head rcu;
	struct hlist_node hash;		/* by hi_tid; the driver's record is not there */
	struct tap_port *port;
	enum tap_kind kind;
	u32 hi_tid;
	const void *context;		/* only compared */
	bool kernel_rmpp;
	bool on_qp0;

	/* port->lock */
	enum {
		TAP_OPEN,
		TAP_CLOSED,		/* unregistered, though packets that it queued may follow */
		TAP_GONE,		/* its account is not to be touched */
	} state;
	ktime_t closed_at;		/* 0 if it is the tap that is leaving */
	struct list_head node;
	struct list_head queue;		/* in changed or in lingering */
	struct ibmf_holder pending;
	struct ibmf_account account;
};

/* The kinds of entry in a port's pending table. The first two are sends. */
enum { TAP_REQUEST, TAP_RESPONSE, TAP_INCOMING };

struct tap_send {
	struct ibmf_pending entry;
	struct tap_agent *agent;
	struct ibmf_exchange exchange;	/* not under way for a response */
	ktime_t runs_out;		/* ib_mad takes no reply to this try after that */
	u32 timeout_ms;
	u32 segments;			/* 0 unless RMPP has yet to acknowledge them all */
	u32 highest_sent;
	bool local;			/* ib_mad does not time it */
	bool judged;
};

/* params.c */
extern unsigned int tap_max_agents;
extern unsigned int tap_max_pending;

/* hooks.c */
int tap_hooks_attach(void);
void tap_hooks_detach(void);

/* probes.c; drivers/compat/probes/mad_tracepoints.c checks these types against the kernel's. */
struct ib_mad_agent_private;
struct ib_mad_qp_info;
struct ib_mad_send_wr_private;
struct ib_umad_file;
struct ib_user_mad_hdr;

void tap_probe_created(void *data, struct ib_mad_agent_private *private);
void tap_probe_unregistering(void *data, struct ib_mad_agent_private *private);
void tap_probe_posted(void *data, struct ib_mad_send_wr_private *wr, struct ib_mad_qp_info *qp);
void tap_probe_dequeued(void *data, struct ib_mad_send_wr_private *wr, struct ib_mad_qp_info *qp);
void tap_probe_completed(void *data, struct ib_mad_send_wr_private *wr, struct ib_wc *wc);
void tap_probe_received(void *data, struct ib_mad_qp_info *qp, struct ib_wc *wc,
			struct ib_mad_hdr *hdr);
void tap_probe_taken(void *data, struct ib_mad_agent_private *private);
void tap_probe_routed(void *data, struct ib_smp *smp);
void tap_probe_read(void *data, struct ib_umad_file *file, struct ib_user_mad_hdr *umad,
		    struct ib_mad_hdr *hdr);

/* port.c */
struct tap_port *tap_port_add(struct ibmf_port *ibmf);
void tap_port_remove(struct tap_port *port);
struct tap_port *tap_port_find(const struct ib_device *device, u32 num);
void tap_port_settle_arrival(struct tap_port *port);

/* wire.c, offer.c and send.c: all need the port's lock. */
void tap_wire_sent(struct tap_agent *agent, struct tap_departure *departure);
void tap_wire_failed(struct tap_agent *agent, struct ibmf_mad_event *event);
void tap_wire_received(struct tap_agent *agent, struct ibmf_mad_event *event,
		       const struct tap_source *source);

void tap_offer_sent(struct tap_agent *agent, const struct tap_departure *departure,
		    const struct rdma_ah_attr *route);
void tap_offer_received(struct tap_agent *agent, const struct ibmf_mad_event *event,
			const struct tap_source *source);

void tap_send_posted(struct tap_agent *agent, const struct tap_departure *departure,
		     bool segmented);
void tap_send_acked(struct tap_agent *agent, const struct ibmf_mad_event *event);
struct tap_send *tap_send_awaiting(struct tap_agent *agent, const struct ibmf_mad_event *event);
bool tap_send_answered(struct tap_agent *agent, const struct ibmf_mad_event *event);
void tap_send_failed(struct tap_agent *agent, const struct ibmf_mad_event *event);
void tap_send_aborted(struct tap_agent *agent, const struct ibmf_mad_event *event, bool response);
void tap_send_expire(struct ibmf_pending_table *table, struct ibmf_pending *entry);
void tap_send_end(struct ibmf_pending_table *table, struct ibmf_pending *entry);

/* agent.c */
extern struct workqueue_struct *tap_wq;

int tap_agents_init(void);
void tap_agents_exit(void);
struct tap_agent *tap_agent_find(u32 hi_tid);
struct tap_agent *tap_agent_find_on_qp0(const void *context);
struct tap_agent *tap_agent_meet(struct tap_port *port, const struct ib_mad_agent *mad_agent,
				 bool in_its_task);
struct tap_agent *tap_agent_driver(struct tap_port *port);
void tap_agent_registered(u32 hi_tid);
void tap_agent_unregistered(u32 hi_tid);
void tap_agents_tend(struct tap_port *port);
void tap_agents_remove(struct tap_port *port);

/* owner.c */
void tap_owners_scan(void);
void tap_owners_exit(void);
void tap_owners_note_module(struct module *module, bool present);
bool tap_is_driver_agent(const struct ib_mad_agent *mad_agent);
struct ibmf_actor *tap_owner_of_agent(const struct ib_mad_agent *mad_agent, bool in_its_task,
				      enum tap_kind *kind, pid_t *pid);
struct ibmf_actor *tap_owner_of_packet(const struct tap_agent *agent, const struct ib_mad_hdr *hdr,
				       pid_t *pid);

/* layout.c */
int tap_layout_learn(struct ibmf_port *port);
bool tap_layout_note_agent(void *private);
struct ib_mad_agent *tap_layout_agent(void *private);
struct ib_mad_send_buf *tap_layout_send_buf(void *wr);
struct ib_mad_send_buf *tap_layout_send_buf_of_smp(struct ib_mad_hdr *hdr);

/* The type of an RMPP packet that ib_mad handles for the agent, or 0. */
static inline u8 tap_rmpp_type(const struct tap_agent *agent, const struct ib_mad_hdr *hdr)
{
	if (!agent->kernel_rmpp || !ibmf_mad_is_rmpp(hdr))
		return 0;
	return ibmf_mad_rmpp(hdr)->rmpp_type ?: U8_MAX;
}

static inline void tap_arrival_give(struct tap_arrival *arrival, struct tap_agent *agent)
{
	tap_wire_received(agent, &arrival->event, arrival->for_filters ? &arrival->source : NULL);
}

static inline void tap_count_lost(struct tap_port *port)
{
	atomic64_inc(&port->lost);
}

#endif
