// SPDX-License-Identifier: GPL-2.0-only
/*
 * SMPs travel on VL15, which has no flow control, so only a few may be on their way at once. But
 * a query to a dead node is on its way nowhere. Whenever the replies pause, all queries in flight
 * are taken for stalled and others may follow them, so that dead nodes are waited for together.
 * The kernel does the retries.
 */
#include <errno.h>
#include <sys/queue.h>

#include "ib/agent.h"
#include "ib/smp.h"

#define ON_THEIR_WAY	8
#define STALL_MS	5
/* How long the kernel may take to report a timeout. It reports nothing for a send that failed. */
#define GRACE_MS	5000

struct pending {
	TAILQ_ENTRY(pending) node;
	struct smp_query query;
	uint32_t tid;
};

TAILQ_HEAD(pending_list, pending);

struct smp_engine {
	const struct ibmf_pm_ioc_bind *bind;
	uint64_t local_guid;
	struct agent agent;
	struct pending_list queued;
	/* The newest is first. */
	struct pending_list sent;
	unsigned int in_flight;
	unsigned int on_their_way;
	uint32_t last_tid;
	/* Those in flight up to this TID have stalled. */
	uint32_t stalled_tid;
};

struct smp_engine *smp_open(const struct ibmf_pm_ioc_bind *bind)
{
	struct smp_engine *engine;
	struct agent agent;
	umad_port_t local;

	errno = agent_open(&agent, bind->device, bind->port, UMAD_CLASS_SUBN_DIRECTED_ROUTE);
	if (errno)
		return NULL;
	engine = must(calloc(1, sizeof(*engine)));
	engine->bind = bind;
	engine->agent = agent;
	TAILQ_INIT(&engine->queued);
	TAILQ_INIT(&engine->sent);
	if (!umad_get_port(bind->device, bind->port, &local)) {
		engine->local_guid = be64toh(local.port_guid);
		umad_release_port(&local);
	}
	return engine;
}

static void free_all(struct pending_list *list)
{
	struct pending *pending;

	while ((pending = TAILQ_FIRST(list))) {
		TAILQ_REMOVE(list, pending, node);
		free(pending);
	}
}

void smp_close(struct smp_engine *engine)
{
	free_all(&engine->queued);
	free_all(&engine->sent);
	agent_close(&engine->agent);
	free(engine);
}

uint64_t smp_local_guid(const struct smp_engine *engine)
{
	return engine->local_guid;
}

void smp_ask(struct smp_engine *engine, const struct smp_query *query)
{
	struct pending *pending = must(malloc(sizeof(*pending)));

	pending->query = *query;
	TAILQ_INSERT_TAIL(&engine->queued, pending, node);
}

static int send_first(struct smp_engine *engine)
{
	struct pending *pending = TAILQ_FIRST(&engine->queued);
	const struct smp_query *query = &pending->query;
	struct umad_smp *smp;

	pending->tid = ++engine->last_tid;
	TAILQ_REMOVE(&engine->queued, pending, node);
	TAILQ_INSERT_HEAD(&engine->sent, pending, node);
	engine->in_flight++;
	engine->on_their_way++;

	smp = agent_prepare(&engine->agent, UMAD_METHOD_GET, query->attr_id, pending->tid);
	smp->hop_cnt = query->route.hops;
	smp->attr_mod = htobe32(query->modifier);
	smp->mkey = htobe64(query->route.m_key);
	memcpy(smp->initial_path, query->route.ports, sizeof(smp->initial_path));
	return agent_send(&engine->agent, engine->bind->timeout_ms, engine->bind->tries);
}

static bool may_send(const struct smp_engine *engine)
{
	return !TAILQ_EMPTY(&engine->queued) && engine->on_their_way < ON_THEIR_WAY &&
	       engine->in_flight < engine->bind->window;
}

/* A reply is usually there already, and trying without a wait saves a call to poll(). */
static int receive(struct smp_engine *engine)
{
	int wait_ms = engine->bind->timeout_ms * engine->bind->tries + GRACE_MS;
	int cause = agent_receive(&engine->agent, 0);

	if (cause != EWOULDBLOCK)
		return cause;
	return agent_receive(&engine->agent, engine->on_their_way ? STALL_MS : wait_ms);
}

static void note_silence(struct smp_engine *engine)
{
	if (!engine->on_their_way) {
		free_all(&engine->sent);
		engine->in_flight = 0;
	}
	engine->on_their_way = 0;
	engine->stalled_tid = engine->last_tid;
}

/* Ends the query that the MAD in the buffer belongs to. Returns whether it has its answer. */
static bool complete_query(struct smp_engine *engine, struct smp_query *query)
{
	const struct umad_smp *smp = umad_get_mad(engine->agent.umad);
	uint32_t tid = be64toh(smp->tid);
	struct pending *pending = TAILQ_FIRST(&engine->sent);

	while (pending && pending->tid != tid)
		pending = TAILQ_NEXT(pending, node);
	if (!pending)
		return false;
	*query = pending->query;
	TAILQ_REMOVE(&engine->sent, pending, node);
	free(pending);
	engine->in_flight--;
	engine->on_their_way -= tid > engine->stalled_tid;

	return !umad_status(engine->agent.umad) && smp->method == UMAD_METHOD_GET_RESP &&
	       !agent_mad_status(&engine->agent) && be16toh(smp->attr_id) == query->attr_id;
}

const uint8_t *smp_next(struct smp_engine *engine, struct smp_query *answered)
{
	const struct umad_smp *smp = umad_get_mad(engine->agent.umad);
	int cause = 0;

	while (!cause) {
		while (!cause && may_send(engine))
			cause = send_first(engine);
		if (cause || !engine->in_flight)
			break;
		cause = receive(engine);
		if (!cause && complete_query(engine, answered))
			return smp->data;
		if (cause == ETIMEDOUT) {
			note_silence(engine);
			cause = 0;
		}
	}
	errno = cause;
	return NULL;
}
