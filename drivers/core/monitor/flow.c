// SPDX-License-Identifier: GPL-2.0-only
/*
 * Flows: who asks whom for what, and how it goes. A flow is a row of requests
 * with one actor, direction, peer, class, method and attribute. An exchange
 * holds its flow from the request to the outcome, so only the request pays for
 * a look-up.
 */
#include "records.h"

/* The standard classes number their attributes from 0. A peer can make up any others. */
#define LAST_STANDARD_CLASS	0x08
#define LAST_STANDARD_ATTRIBUTE	0xff
#define ANY_ATTRIBUTE		0xffff

static void summarise(struct ibmf_key *key)
{
	bool standard = key->attr_id <= LAST_STANDARD_ATTRIBUTE &&
			(key->mgmt_class <= LAST_STANDARD_CLASS ||
			 ibmf_class_is_smp(key->mgmt_class));

	*key = (struct ibmf_key){
		.inbound = key->inbound,
		.mgmt_class = key->mgmt_class,
		.attr_id = standard ? key->attr_id : ANY_ATTRIBUTE,
	};
}

void ibmf_flow_key(struct ibmf_key *key, const struct ibmf_mad_event *event, bool inbound)
{
	*key = (struct ibmf_key){
		.attr_id = be16_to_cpu(event->hdr->attr_id),
		.mgmt_class = event->hdr->mgmt_class,
		.method = event->hdr->method,
		.inbound = inbound,
		.peer = event->peer,
		.actor = event->actor,
	};
}

void ibmf_flow_forget(struct ibmf_account *account)
{
	if (account->recent_flow)
		ibmf_row_put(account->recent_flow);
	account->recent_flow = NULL;
}

static noinline struct ibmf_row *hit_another(const struct ibmf_mad_event *event, bool inbound)
{
	struct ibmf_account *account = event->account;
	struct ibmf_table *flows = &account->records->flows;
	struct ibmf_row *flow;
	struct ibmf_key key;

	ibmf_flow_key(&key, event, inbound);
	ibmf_flow_forget(account);
	flow = ibmf_table_hit(flows, &key, summarise);
	if (unlikely(flow == &flows->other)) {
		ibmf_record_inc(account, unrecorded);
	} else {
		account->recent_flow = flow;
		flow->users++;
	}
	return flow;
}

static inline bool is_of(const struct ibmf_key *key, const struct ibmf_mad_event *event,
			 bool inbound)
{
	const struct ib_mad_hdr *hdr = event->hdr;

	return key->attr_id == be16_to_cpu(hdr->attr_id) && key->mgmt_class == hdr->mgmt_class &&
	       key->method == hdr->method && key->inbound == inbound &&
	       key->actor == event->actor && ibmf_peer_equal(&key->peer, &event->peer);
}

/* Counts a request. Returns its flow, for ibmf_row_put(). */
struct ibmf_row *ibmf_flow_hit(const struct ibmf_mad_event *event, bool inbound)
{
	struct ibmf_account *account = event->account;
	struct ibmf_row *flow = account->recent_flow;

	lockdep_assert_held(&account->records->lock);
	if (flow && !ibmf_row_is_evicted(flow) && is_of(&flow->key, event, inbound))
		return ibmf_row_hit(&account->records->flows, flow);
	return hit_another(event, inbound);
}

void ibmf_flow_one_way(const struct ibmf_mad_event *event, bool inbound)
{
	ibmf_row_put(ibmf_flow_hit(event, inbound));
}

void ibmf_exchange_begin(struct ibmf_exchange *exchange, const struct ibmf_mad_event *event,
			 bool inbound)
{
	exchange->account = event->account;
	exchange->began = event->time;
	exchange->pid = event->pid;
	exchange->mgmt_class = event->hdr->mgmt_class;
	exchange->inbound = inbound;
	if (inbound)
		ibmf_record_inc(event->account, requests_pending);
	exchange->flow = ibmf_flow_hit(event, inbound);
}

static inline void add(struct ibmf_exchange *exchange, enum ibmf_figure figure, u64 amount)
{
	ibmf_row_add(&exchange->account->records->flows, exchange->flow, figure, amount);
}

void ibmf_exchange_retried(struct ibmf_exchange *exchange)
{
	add(exchange, IBMF_RETRIES, 1);
}

/* The answer was an error, or a rejection. */
void ibmf_exchange_refused(struct ibmf_exchange *exchange)
{
	add(exchange, IBMF_ERROR_REPLIES, 1);
}

static inline void release(struct ibmf_exchange *exchange)
{
	lockdep_assert_held(&exchange->account->records->lock);
	if (exchange->inbound)
		ibmf_record_add(exchange->account, requests_pending, -1);
	exchange->account = NULL;
	ibmf_row_put(exchange->flow);
}

/* For an exchange that is under way. Another CPU may have read the clock for its beginning. */
void ibmf_exchange_answered(struct ibmf_exchange *exchange, ktime_t when)
{
	u64 us = div_u64(max(when, exchange->began) - exchange->began, NSEC_PER_USEC);
	struct ibmf_account *account = exchange->account;

	add(exchange, IBMF_REPLIES, 1);
	add(exchange, IBMF_TIME_SUM_US, us);
	if (exchange->inbound) {
		ibmf_record_inc(account, requests_answered);
		ibmf_record_add(account, answer_sum_us, us);
	} else {
		ibmf_stats_round_trip(&account->sum.stats, us);
	}
	release(exchange);
}

static void count_silence(struct ibmf_exchange *exchange, bool log)
{
	struct ibmf_account *account = exchange->account;

	add(exchange, IBMF_UNANSWERED, 1);
	if (exchange->inbound)
		ibmf_record_inc(account, requests_ignored);
	else
		ibmf_record_inc(account, unanswered);
	if (log)
		ibmf_log(account->records,
			 exchange->inbound ? IBMF_LOG_IGNORED : IBMF_LOG_UNANSWERED,
			 &exchange->flow->key, exchange->pid, 0);
}

/* It does nothing for an exchange that is not under way. */
void ibmf_exchange_end(struct ibmf_exchange *exchange, enum ibmf_outcome outcome)
{
	if (!exchange->account)
		return;
	if (outcome == IBMF_OUTCOME_ANSWERED) {
		ibmf_exchange_answered(exchange, ktime_get());
		return;
	}
	if (outcome != IBMF_OUTCOME_ABANDONED)
		count_silence(exchange, outcome == IBMF_OUTCOME_UNANSWERED);
	release(exchange);
}
