/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * ibmf_sa: ask the subnet administrator (SA) about any attribute.
 * Documentation/sweep.rst is the guide. The conventions are those of ibmf.h.
 */
#ifndef RDMA_IBMF_SA_H
#define RDMA_IBMF_SA_H

#include <rdma/ib_sa.h>
#include <rdma/ibmf.h>

struct ibmf_sa;
struct ibmf_sa_reply;

/**
 * struct ibmf_sa_attr - who asks, and how patiently
 * @name: Required: the name under which the traffic is counted.
 * @pid: As in &struct ibmf_client_attr.
 * @timeout_ms: How long the first try waits; 1000 by default.
 * @max_timeout_ms: After silence or BUSY each try waits about twice as long as
 *	the last, with jitter, up to this; 8 times @timeout_ms by default.
 * @tries: How often a query is sent to one SA before it fails; 4 by default. A
 *	move that raises no event is noticed only when a query has failed so.
 * @window: Queries in flight at once, past which they wait in order; 16 by
 *	default.
 * @changed: The place to subscribe and to join groups. Called once the port is
 *	active and queries go to @sm, and again whenever the SA may have forgotten
 *	the port: it has come up, its LID has changed, or the subnet manager has
 *	moved or asks for re-registration. It is one of the handle's callbacks,
 *	as &ibmf_sa_done_t describes them, and can start before ibmf_sa_bind()
 *	returns. Reasons that arise before it runs merge into one call.
 * @context: Passed to @changed.
 * @sm_key: The key for every query that has none of its own. OpenSM calls it
 *	sa_key, and drops a query whose key is neither that nor 0.
 */
struct ibmf_sa_attr {
	const char *name;
	pid_t pid;
	u32 timeout_ms;
	u32 max_timeout_ms;
	u32 tries;
	u32 window;
	void (*changed)(struct ibmf_sa *sa, const struct ibmf_addr *sm, void *context);
	void *context;
	u64 sm_key;
};

/**
 * ibmf_sa_bind() - get ready to query the SA of a port's subnet
 * @port: the port, which need not be up yet
 * @attr: the caller
 *
 * Queries go wherever the subnet manager is, on the SL that it has set for the
 * port. When it moves, those that are unanswered go to the new one, in their
 * order and with all of their tries.
 *
 * Context: Blocks.
 * Return: a handle for ibmf_sa_release(), -EPROTONOSUPPORT if the port's link
 * layer has no InfiniBand SA, or an error of ibmf_register().
 */
struct ibmf_sa *ibmf_sa_bind(struct ibmf_port *port, const struct ibmf_sa_attr *attr);

/**
 * ibmf_sa_release() - stop querying
 * @sa: invalid once this succeeds; only its callbacks may still be using it
 *
 * Pending queries complete with -ECANCELED first. Replies stay valid.
 *
 * Context: Blocks, until the last callback has returned.
 * Return: 0, or -EDEADLK, with nothing done, in one of @sa's callbacks.
 */
int ibmf_sa_release(struct ibmf_sa *sa);

/**
 * struct ibmf_sa_query - one question
 * @method: %IB_MGMT_METHOD_GET, %IB_MGMT_METHOD_SET, %IB_SA_METHOD_GET_TABLE,
 *	%IB_SA_METHOD_DELETE or %IB_SA_METHOD_GET_MULTI.
 * @attr_id: The attribute, in host order like %IB_SA_ATTR_NODE_REC.
 * @attr_mod: Its modifier.
 * @comp_mask: Which fields of @template count, made with IB_SA_COMP_MASK().
 * @sm_key: The key that makes a query trusted; the handle's by default.
 * @template: A record as on the wire. It is copied, and padded with zeroes.
 * @template_len: Its length: at most %IB_MGMT_SA_DATA, except for GetMulti.
 * @min_record_size: How much of each record the caller will read. A reply with
 *	shorter records fails the query.
 *
 * A query completes with 0, with an error of &struct ibmf_send_attr, or with
 *
 * * -EBUSY		- the SA was still busy at the last try, or lacks resources
 * * -ENOENT		- no record matches; for a table that is an empty reply
 * * -ENOTUNIQ		- a Get matches more than one record
 * * -EBADR		- the SA finds the query invalid or incomplete
 * * -EACCES		- the SA denies it
 * * -EOPNOTSUPP	- the SA lacks the method or the attribute, or is not running
 * * -EREMOTEIO		- the SA gave some other status
 * * -EBADMSG		- the reply is malformed
 */
struct ibmf_sa_query {
	u8 method;
	u16 attr_id;
	u32 attr_mod;
	ib_sa_comp_mask comp_mask;
	u64 sm_key;
	const void *template;
	size_t template_len;
	size_t min_record_size;
};

/**
 * typedef ibmf_sa_done_t - is told the outcome of a query
 * @reply: for ibmf_sa_reply_free() if @status is 0, or else NULL
 * @status: see &struct ibmf_sa_query
 * @context: as given to ibmf_sa_submit()
 *
 * A handle's callbacks run one at a time, in order, in process context. They
 * may block, in ibmf_sa_query_wait() too.
 */
typedef void (*ibmf_sa_done_t)(struct ibmf_sa_reply *reply, int status, void *context);

/**
 * ibmf_sa_submit() - send a query, and have its outcome passed to a callback
 * @sa: the handle
 * @query: the question, which is not kept
 * @done: called exactly once if the query was accepted
 * @context: passed to @done
 *
 * Return: a positive number for ibmf_sa_cancel(), or
 * * -EINVAL		- an unknown method, no callback, or a length without a template
 * * -EMSGSIZE		- the template is too long
 * * -ENETDOWN		- the port has not been active since ibmf_sa_bind(); on one
 *			  that has gone down since, queries time out
 * * -ENXIO		- the port knows of no subnet manager
 * * an error of ibmf_request()
 */
int ibmf_sa_submit(struct ibmf_sa *sa, const struct ibmf_sa_query *query, ibmf_sa_done_t done,
		   void *context);

/**
 * ibmf_sa_cancel() - complete a query soon, with -ECANCELED
 * @sa: the handle
 * @id: from ibmf_sa_submit()
 *
 * The callback never runs inside this call.
 *
 * Return: 0, or -EALREADY if the query has its outcome.
 */
int ibmf_sa_cancel(struct ibmf_sa *sa, int id);

/**
 * ibmf_sa_query_wait() - send a query, and wait for the reply
 * @sa: the handle
 * @query: the question
 *
 * Context: Blocks, killably.
 * Return: a reply for ibmf_sa_reply_free(), an error of ibmf_sa_submit() or of
 * &struct ibmf_sa_query, or -EINTR after a fatal signal.
 */
struct ibmf_sa_reply *ibmf_sa_query_wait(struct ibmf_sa *sa, const struct ibmf_sa_query *query);

/**
 * ibmf_sa_record_count() - how many records a reply has
 * @reply: the reply
 *
 * Context: Any.
 * Return: any number for GetTable and GetMulti; 1 for the other methods.
 */
size_t ibmf_sa_record_count(const struct ibmf_sa_reply *reply);

/**
 * ibmf_sa_record_size() - how long each of a reply's records is
 * @reply: the reply
 *
 * Context: Any.
 * Return: the length with padding, which may be 0 if there are no records.
 */
size_t ibmf_sa_record_size(const struct ibmf_sa_reply *reply);

/**
 * ibmf_sa_next_record() - step through a reply's records
 * @reply: the reply
 * @record: what the last call returned, or NULL to start
 *
 * Context: Any.
 * Return: the next record, as on the wire, or NULL after the last. It lasts as
 * long as @reply.
 */
const void *ibmf_sa_next_record(const struct ibmf_sa_reply *reply, const void *record);

/**
 * ibmf_sa_reply_free() - free a reply and its records
 * @reply: the reply
 */
void ibmf_sa_reply_free(struct ibmf_sa_reply *reply);

#endif
