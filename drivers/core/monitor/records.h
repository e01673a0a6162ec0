/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a port remembers beyond its counters. events.c is the way in, and
 * netlink.c the way out. The functions declared here need records->lock, unless
 * they say otherwise.
 */
#ifndef IBMF_RECORDS_H
#define IBMF_RECORDS_H

#include <uapi/rdma/ibmf_netlink.h>

#include "events.h"
#include "table.h"

struct ibmf_records {
	spinlock_t lock;		/* the rest; it disables interrupts */
	struct ibmf_table flows;
	struct ibmf_table attempts;	/* to connect */
	struct ibmf_table rejections;	/* keyed like those, and by the reason */
	struct ibmf_table log;
	struct ibmf_pending_table requests;	/* from peers, awaiting our answer */
	struct ibmf_pending_table handshakes;
	struct ibmf_pending_table connections;
};

/* log.c */
void ibmf_log(struct ibmf_records *records, enum ibmf_log_event event, const struct ibmf_key *about,
	      pid_t pid, u16 detail);
enum ibmf_log_event ibmf_log_event_of(const struct ibmf_row *row);
bool ibmf_log_is_overflow(const struct ibmf_row *row);
void ibmf_log_park(struct ibmf_records *records, __be64 guid, u32 port_num);
void ibmf_log_resume(struct ibmf_records *records, __be64 guid, u32 port_num);
void ibmf_log_exit(void);

/* flow.c */
void ibmf_flow_key(struct ibmf_key *key, const struct ibmf_mad_event *event, bool inbound);
void ibmf_exchange_begin(struct ibmf_exchange *exchange, const struct ibmf_mad_event *event,
			 bool inbound);
void ibmf_exchange_retried(struct ibmf_exchange *exchange);
void ibmf_exchange_refused(struct ibmf_exchange *exchange);
void ibmf_exchange_answered(struct ibmf_exchange *exchange, ktime_t when);
void ibmf_exchange_end(struct ibmf_exchange *exchange, enum ibmf_outcome outcome);
struct ibmf_row *ibmf_flow_hit(const struct ibmf_mad_event *event, bool inbound);
void ibmf_flow_forget(struct ibmf_account *account);
void ibmf_flow_one_way(const struct ibmf_mad_event *event, bool inbound);

/* server.c */
void ibmf_server_init(struct ibmf_records *records);
void ibmf_server_asked(const struct ibmf_mad_event *event);
void ibmf_server_answered(const struct ibmf_mad_event *event);
void ibmf_server_dropped(const struct ibmf_mad_event *event, bool at_door);
void ibmf_server_forget(struct ibmf_account *account, bool client_gone);

/* cm.c */
void ibmf_cm_init(struct ibmf_records *records);
void ibmf_cm_message(const struct ibmf_mad_event *event, bool sent);
void ibmf_cm_forget(struct ibmf_account *account);

#endif
