// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows connections through the connection manager's messages.
 *
 * The initiator sends REQ, the target answers REP, and the initiator confirms
 * with RTU. Either may send REJ instead, or MRA to ask for time. Later either
 * sends DREQ, which DREP answers. SIDR is a REQ and a REP that leave no state.
 *
 * A handshake is a connection in which one such message awaits its answer, and
 * that message is an exchange in the flows. It is keyed by the peer and by the
 * initiator's communication ID, which every message carries. Between RTU and
 * DREQ the entry rests in a second table, so that the DREQ finds its row, and so
 * that neither a flood of REQs nor connections that vanish crowd out the other.
 *
 * The attempt counts in a row of records->attempts. A target's owner is known
 * only when it answers, so an incoming attempt gets its row then.
 */
#include "../core.h"
#include "cm_msgs.h"
#include "records.h"

/* For a message whose sender's timeout is not known. rdma_cm tries for about 70 s in all. */
#define DEFAULT_WAIT_MS	(90 * MSEC_PER_SEC)

struct connection {
	struct ibmf_pending entry;
	struct ibmf_account *account;
	enum ibmf_cm_type last;		/* REQ, SIDR_REQ, REP, RTU or DREQ */
	struct ibmf_exchange exchange;	/* of that message, unless it is RTU */
	struct ibmf_row *row;		/* NULL if it has none yet, or began unseen */
	ktime_t began;
	u64 service_id;
	u32 target_id;			/* 0 until the REP */
	u32 early_retries;		/* those that came before it had a row */
	u32 timeout_ms;			/* of our last message, or 0 */
	pid_t pid;
};

/* One message on its way through this file. */
struct message {
	const struct ibmf_mad_event *event;
	struct ibmf_mad_event as_agent;	/* the same, as the flows know it: ib_cm's, not a user's */
	struct ibmf_records *records;
	struct ibmf_cm_fields fields;
	bool sent;
};

static bool is_incoming(const struct connection *conn)
{
	return conn->entry.key.inbound;
}

static void summarise(struct ibmf_key *key)
{
	*key = (struct ibmf_key){ .inbound = key->inbound, .detail = key->detail };
}

static void add(struct connection *conn, enum ibmf_figure figure, u64 amount)
{
	if (conn->row)
		ibmf_row_add(&conn->account->records->attempts, conn->row, figure, amount);
}

static void count_attempt(struct connection *conn, struct ibmf_actor *actor, pid_t pid)
{
	const struct ibmf_key key = {
		.subject = conn->service_id,
		.inbound = is_incoming(conn),
		.peer = conn->entry.key.peer,
		.actor = actor,
	};

	if (conn->row || conn->last == IBMF_CM_DREQ)
		return;
	conn->row = ibmf_table_hit(&conn->account->records->attempts, &key, summarise);
	conn->pid = pid;
	add(conn, IBMF_RETRIES, conn->early_retries);
}

static void log_attempt(struct connection *conn, enum ibmf_log_event event, u16 reason)
{
	struct ibmf_key about = conn->row->key;

	about.mgmt_class = IB_MGMT_CLASS_CM;
	about.method = IB_MGMT_METHOD_SEND;
	about.attr_id = conn->last;
	ibmf_log(conn->account->records, event, &about, conn->pid, reason);
}

static void forget(struct ibmf_pending_table *table, struct ibmf_pending *entry)
{
	struct connection *conn = container_of(entry, struct connection, entry);

	ibmf_exchange_end(&conn->exchange, IBMF_OUTCOME_ABANDONED);
	if (conn->row)
		ibmf_row_put(conn->row);
	ibmf_pending_remove(table, entry);
}

static void time_out(struct ibmf_pending_table *table, struct ibmf_pending *entry)
{
	struct connection *conn = container_of(entry, struct connection, entry);

	count_attempt(conn, conn->account->actor, conn->account->pid);
	if (conn->last != IBMF_CM_DREQ)
		add(conn, IBMF_UNANSWERED, 1);
	/* The row names the owner and the service, which the flow of ib_cm does not. */
	if (conn->row)
		log_attempt(conn, conn->exchange.inbound ? IBMF_LOG_IGNORED : IBMF_LOG_UNANSWERED,
			    0);
	ibmf_exchange_end(&conn->exchange, conn->row ? IBMF_OUTCOME_UNANSWERED_LOGGED :
						       IBMF_OUTCOME_UNANSWERED);
	forget(table, entry);
}

/* The key of the message's connection, supposing that its sender is, or is not, the initiator. */
static void make_key(struct ibmf_key *key, const struct message *msg, bool from_initiator)
{
	enum ibmf_cm_type type = msg->fields.type;

	*key = (struct ibmf_key){
		.subject = from_initiator ? msg->fields.sender_id : msg->fields.receiver_id,
		.kind = type == IBMF_CM_SIDR_REQ || type == IBMF_CM_SIDR_REP,
		.inbound = from_initiator != msg->sent,
		.peer = msg->event->peer,
	};
}

static struct connection *find_as(struct ibmf_pending_table *table, const struct message *msg,
				  bool from_initiator)
{
	u32 target_id = from_initiator ? msg->fields.receiver_id : msg->fields.sender_id;
	struct connection *conn;
	struct ibmf_key key;

	make_key(&key, msg, from_initiator);
	conn = ibmf_pending_find(table, &key);
	if (conn && conn->target_id && target_id && conn->target_id != target_id)
		return NULL;
	return conn;
}

static struct connection *find(struct ibmf_pending_table *table, const struct message *msg)
{
	return find_as(table, msg, true) ?: find_as(table, msg, false);
}

static ktime_t deadline(const struct message *msg)
{
	u32 timeout_ms = msg->event->timeout_ms;

	if (!timeout_ms)
		return ktime_add_ms(msg->event->time, DEFAULT_WAIT_MS);
	return ibmf_retry_deadline(msg->event->time, timeout_ms);
}

/* From here on, the message is the one that awaits an answer. */
static void await_answer(struct connection *conn, const struct message *msg)
{
	struct ibmf_mad_event event = *msg->event;

	/* Any agent can send this message, but only the connection's is sure to outlast it. */
	event.account = conn->account;
	event.actor = conn->account->actor;
	conn->last = msg->fields.type;
	conn->timeout_ms = event.timeout_ms;
	ibmf_exchange_begin(&conn->exchange, &event, !msg->sent);
	ibmf_pending_postpone(&msg->records->handshakes, &conn->entry, deadline(msg));
}

static void repeat(struct connection *conn, const struct message *msg)
{
	ibmf_exchange_retried(&conn->exchange);
	if (conn->last != IBMF_CM_DREQ) {
		conn->early_retries++;
		add(conn, IBMF_RETRIES, 1);
	}
	/* A duplicate must not cut short the time that an MRA has won. */
	if (deadline(msg) > conn->entry.timer.expires)
		ibmf_pending_postpone(&msg->records->handshakes, &conn->entry, deadline(msg));
}

static struct connection *connection_new(struct ibmf_pending_table *table,
					 struct ibmf_holder *holder, struct ibmf_account *account,
					 const struct ibmf_key *key)
{
	struct connection *conn = ibmf_pending_add(table, holder, key, KTIME_MAX);

	if (conn)
		*conn = (struct connection){ .entry = conn->entry, .account = account };
	else
		ibmf_record_inc(account, unrecorded);
	return conn;
}

static struct connection *handshake_new(const struct message *msg, const struct ibmf_key *key)
{
	struct ibmf_account *account = msg->event->account;
	struct connection *conn;

	conn = connection_new(&msg->records->handshakes, &account->handshakes, account, key);
	if (conn)
		await_answer(conn, msg);
	else
		ibmf_flow_one_way(&msg->as_agent, !msg->sent);
	return conn;
}

static void on_request(const struct message *msg)
{
	struct connection *conn = find_as(&msg->records->handshakes, msg, true);
	struct ibmf_key key;

	if (conn && conn->last == msg->fields.type) {
		repeat(conn, msg);
		return;
	}
	/* A REQ that comes again has crossed its REP, or that was lost. */
	conn = conn ?: find_as(&msg->records->connections, msg, true);
	if (conn) {
		add(conn, IBMF_RETRIES, 1);
		return;
	}
	make_key(&key, msg, true);
	conn = handshake_new(msg, &key);
	if (!conn)
		return;
	conn->service_id = msg->fields.service_id;
	conn->began = msg->event->time;
	if (msg->sent)
		count_attempt(conn, msg->event->actor, msg->event->pid);
}

/* If the message is ours, its sender owns an incoming attempt that has no owner yet. */
static void attribute(struct connection *conn, const struct message *msg)
{
	count_attempt(conn, msg->event->actor, msg->event->pid);
}

static void count_established(struct connection *conn, const struct message *msg)
{
	ibmf_exchange_end(&conn->exchange, IBMF_OUTCOME_ANSWERED);
	add(conn, IBMF_ESTABLISHED, 1);
	add(conn, IBMF_TIME_SUM_US, max_t(s64, ktime_us_delta(msg->event->time, conn->began), 0));
}

static void count_rejected(struct connection *conn, const struct message *msg)
{
	struct ibmf_key key = conn->row->key;

	key.detail = msg->fields.reason;
	ibmf_row_put(ibmf_table_hit(&msg->records->rejections, &key, summarise));
	log_attempt(conn, IBMF_LOG_REJECTED, msg->fields.reason);
}

static bool on_reply(const struct message *msg)
{
	struct connection *conn = find_as(&msg->records->handshakes, msg, false);

	if (!conn || conn->last == IBMF_CM_DREQ)
		return find_as(&msg->records->connections, msg, false);
	if (conn->last == IBMF_CM_REP) {
		repeat(conn, msg);
		return true;
	}
	attribute(conn, msg);
	ibmf_exchange_end(&conn->exchange, IBMF_OUTCOME_ANSWERED);
	conn->target_id = msg->fields.sender_id;
	await_answer(conn, msg);
	return true;
}

/* Moves the connection to the other table. At the limit the oldest goes: it may have vanished. */
static void let_rest(struct connection *conn, const struct message *msg)
{
	struct ibmf_pending_table *connections = &msg->records->connections;
	struct ibmf_holder *holder = &conn->account->connections;
	struct connection *resting;

	if (!ibmf_pending_has_room(connections, holder) && ibmf_holder_oldest(holder)) {
		forget(connections, ibmf_holder_oldest(holder));
		ibmf_record_inc(conn->account, unrecorded);
	}
	resting = connection_new(connections, holder, conn->account, &conn->entry.key);
	if (resting) {
		resting->last = IBMF_CM_RTU;
		resting->target_id = conn->target_id;
		resting->pid = conn->pid;
		swap(resting->row, conn->row);
	}
	forget(&msg->records->handshakes, &conn->entry);
}

static bool on_ready(const struct message *msg)
{
	struct connection *conn = find_as(&msg->records->handshakes, msg, true);

	if (!conn || conn->last != IBMF_CM_REP)
		return find_as(&msg->records->connections, msg, true);
	count_established(conn, msg);
	let_rest(conn, msg);
	return true;
}

static bool on_receipt(const struct message *msg)
{
	struct connection *conn = find(&msg->records->handshakes, msg);
	ktime_t until;

	/* Only the side that owes the answer can ask for time. */
	if (!conn || conn->exchange.inbound != msg->sent)
		return false;
	until = ibmf_retry_deadline(msg->event->time, msg->fields.wait_ms + conn->timeout_ms);
	if (until > conn->entry.timer.expires)
		ibmf_pending_postpone(&msg->records->handshakes, &conn->entry, until);
	return true;
}

static bool on_reject(const struct message *msg)
{
	struct ibmf_pending_table *table = &msg->records->handshakes;
	struct connection *conn = find(table, msg);
	bool answers = conn && conn->exchange.inbound == msg->sent;

	if (!conn) {
		/* The target has given up on an RTU that this end did send. */
		table = &msg->records->connections;
		conn = find(table, msg);
		if (!conn)
			return false;
	} else if (msg->sent && !answers && conn->timeout_ms &&
		   ibmf_outcome_of_giving_up(&conn->exchange, msg->event->time, conn->timeout_ms) ==
		   IBMF_OUTCOME_UNANSWERED) {
		/* A sender that tires of waiting withdraws its own message with a REJ. */
		time_out(table, &conn->entry);
		return true;
	}
	attribute(conn, msg);
	if (answers) {
		ibmf_exchange_refused(&conn->exchange);
		ibmf_exchange_end(&conn->exchange, IBMF_OUTCOME_ANSWERED);
	}
	if (conn->last == IBMF_CM_RTU)
		add(conn, IBMF_DISCONNECTS, 1);
	else if (conn->last != IBMF_CM_DREQ)
		count_rejected(conn, msg);
	forget(table, &conn->entry);
	return true;
}

static bool on_sidr_reply(const struct message *msg)
{
	struct connection *conn = find_as(&msg->records->handshakes, msg, false);

	if (!conn)
		return false;
	attribute(conn, msg);
	if (msg->fields.reason) {
		ibmf_exchange_refused(&conn->exchange);
		ibmf_exchange_end(&conn->exchange, IBMF_OUTCOME_ANSWERED);
		count_rejected(conn, msg);
	} else {
		count_established(conn, msg);
	}
	forget(&msg->records->handshakes, &conn->entry);
	return true;
}

/* A DREQ for a connection that began unseen is still a request that wants its answer. */
static void begin_disconnecting(const struct message *msg)
{
	struct connection *resting = find(&msg->records->connections, msg), *conn;
	struct ibmf_key key;

	make_key(&key, msg, true);
	conn = handshake_new(msg, resting ? &resting->entry.key : &key);
	if (!resting)
		return;
	add(resting, IBMF_DISCONNECTS, 1);
	if (conn) {
		conn->target_id = resting->target_id;
		conn->pid = resting->pid;
		swap(conn->row, resting->row);
	}
	forget(&msg->records->connections, &resting->entry);
}

static void on_disconnect(const struct message *msg)
{
	struct connection *conn = find(&msg->records->handshakes, msg);

	if (!conn) {
		begin_disconnecting(msg);
	} else if (conn->last == IBMF_CM_DREQ && conn->exchange.inbound != msg->sent) {
		repeat(conn, msg);
	} else if (conn->last == IBMF_CM_REP) {
		/* The RTU was lost, and data has established the connection in its place. */
		count_established(conn, msg);
		add(conn, IBMF_DISCONNECTS, 1);
		await_answer(conn, msg);
	}
}

/* When both ends disconnect at once, each gets a DREP after its connection has gone. */
static void on_disconnected(const struct message *msg)
{
	struct connection *conn = find(&msg->records->handshakes, msg);

	if (!conn || conn->last != IBMF_CM_DREQ)
		return;
	ibmf_exchange_end(&conn->exchange, IBMF_OUTCOME_ANSWERED);
	forget(&msg->records->handshakes, &conn->entry);
}

/* Returns false for an answer to nothing that is known. */
static bool dispatch(const struct message *msg)
{
	switch (msg->fields.type) {
	case IBMF_CM_REQ:
	case IBMF_CM_SIDR_REQ:
		on_request(msg);
		return true;
	case IBMF_CM_MRA:
		return on_receipt(msg);
	case IBMF_CM_REJ:
		return on_reject(msg);
	case IBMF_CM_REP:
		return on_reply(msg);
	case IBMF_CM_RTU:
		return on_ready(msg);
	case IBMF_CM_SIDR_REP:
		return on_sidr_reply(msg);
	case IBMF_CM_DREQ:
		on_disconnect(msg);
		return true;
	case IBMF_CM_DREP:
		on_disconnected(msg);
		return true;
	default:
		ibmf_flow_one_way(&msg->as_agent, !msg->sent);
		return true;
	}
}

void ibmf_cm_message(const struct ibmf_mad_event *event, bool sent)
{
	struct ibmf_account *account = event->account;
	struct message msg = {
		.event = event,
		.as_agent = *event,
		.records = account->records,
		.sent = sent,
	};

	lockdep_assert_held(&msg.records->lock);
	msg.as_agent.actor = account->actor;
	if (!ibmf_cm_decode(&msg.fields, event->hdr, event->len))
		ibmf_record_inc(account, cm_malformed);
	else if (!dispatch(&msg) && !sent)
		ibmf_record_inc(account, cm_unmatched);
}

void ibmf_cm_init(struct ibmf_records *records)
{
	ibmf_pending_init(&records->handshakes, &records->lock, ibmf_limits.max_pending,
			  sizeof(struct connection), time_out);
	ibmf_pending_init(&records->connections, &records->lock, ibmf_limits.max_pending,
			  sizeof(struct connection), forget);
}

/* Sleeps. */
void ibmf_cm_forget(struct ibmf_account *account)
{
	ibmf_pending_drain(&account->records->handshakes, &account->handshakes, forget);
	ibmf_pending_drain(&account->records->connections, &account->connections, forget);
}
