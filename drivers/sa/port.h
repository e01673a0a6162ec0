/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_SA_PORT_H
#define IBMF_SA_PORT_H

#include <rdma/ibmf_sa.h>

/* Asking the port can cost a firmware command, and the reasons to ask come in bursts. */
#define SA_RECHECK_INTERVAL (HZ / 10)

/* Documentation/ABI/testing/ibmf-sa says what each counts. */
enum sa_stat {
	SA_STAT_LISTENERS,
	SA_STAT_SUBSCRIPTIONS,
	SA_STAT_SUBSCRIBES,
	SA_STAT_SUBSCRIBE_FAILURES,
	SA_STAT_UNSUBSCRIBES,
	SA_STAT_REPORTS,
	SA_STAT_REPEATS,
	SA_STAT_UNWANTED,
	SA_STAT_REJECTED,
	SA_STAT_MISSED,
	SA_STATS
};

/* Its last user frees it. Those are the directory and the listeners, and each keeps @ibmf valid. */
struct sa_port {
	struct ibmf_port *ibmf;
	struct ibmf_counters *directory;	/* only the watcher's callbacks use it */
	atomic64_t stats[SA_STATS];

	struct list_head node;			/* ports_lock guards these two */
	unsigned int users;

	struct mutex setup_lock;		/* held while a listener comes or goes */
	struct sa_subscriber *subscriber;	/* NULL while nobody listens */
};

/* Apart from the handles' queue, whose slots callbacks that block could use up. */
extern struct workqueue_struct *sa_timer_wq;

static inline void sa_count(struct sa_port *port, enum sa_stat stat, int amount)
{
	atomic64_add(amount, &port->stats[stat]);
}

bool sa_serves(struct ibmf_port *port);
int sa_find_sm(struct ib_device *device, u32 port_num, struct ibmf_addr *addr);

/* NULL for lack of memory. */
struct sa_port *sa_port_get(struct ibmf_port *ibmf);
void sa_port_put(struct sa_port *port);

int sa_ports_init(void);
void sa_ports_exit(void);

#endif
