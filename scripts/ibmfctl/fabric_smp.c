// SPDX-License-Identifier: GPL-2.0-only
/*
 * SMPs travel on VL15, which has no flow control, so only a few may be on their way at once. But
 * a query to a dead node is on its way nowhere. Whenever the replies pause, all queries in flight
 * are taken for stalled and others may follow them, so that dead nodes are waited for together.
 * The kernel does the retries.
 */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include <infiniband/umad.h>
#include <infiniband/umad_sm.h>

#include "fabric_smp.h"
#include "ibmfctl.h"

#define ON_THEIR_WAY	8
#define STALL_MS	5
#define PERMISSIVE_LID	0xffff
/* For the kernel to report a timeout. It reports nothing for a send that failed. */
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
	int port;
	int agent;
	void *umad;
	struct pending_list queued;
	/* The newest is first. */
	struct pending_list flying;
	unsigned int in_flight;
	unsigned int on_their_way;
	uint32_t last_tid;
	/* Those in flight up to this TID have stalled. */
	uint32_t stalled_tid;
};

struct smp_engine *smp_open(const struct ibmf_pm_ioc_bind *bind)
{
	struct smp_engine *engine;
	int port = umad_open_port(bind->device, bind->port);
	int agent = port < 0 ? port :
		    umad_register(port, UMAD_CLASS_SUBN_DIRECTED_ROUTE, 1, 0, NULL);
	umad_port_t local;

	if (agent < 0) {
		if (port >= 0)
			umad_close_port(port);
		errno = -agent;
		return NULL;
	}
	engine = must(calloc(1, sizeof(*engine)));
	engine->bind = bind;
	engine->port = port;
	engine->agent = agent;
	engine->umad = must(umad_alloc(1, umad_size() + sizeof(struct umad_smp)));
	TAILQ_INIT(&engine->queued);
	TAILQ_INIT(&engine->flying);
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
	free_all(&engine->flying);
	umad_free(engine->umad);
	umad_close_port(engine->port);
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
	struct umad_smp *smp = umad_get_mad(engine->umad);

	pending->tid = ++engine->last_tid;
	TAILQ_REMOVE(&engine->queued, pending, node);
	TAILQ_INSERT_HEAD(&engine->flying, pending, node);
	engine->in_flight++;
	engine->on_their_way++;

	memset(engine->umad, 0, umad_size());
	umad_set_addr(engine->umad, PERMISSIVE_LID, 0, 0, 0);
	*smp = (struct umad_smp) {
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_SUBN_DIRECTED_ROUTE,
		.class_version = 1,
		.method = UMAD_METHOD_GET,
		.hop_cnt = query->route.hops,
		.tid = htobe64(pending->tid),
		.attr_id = htobe16(query->attr_id),
		.attr_mod = htobe32(query->modifier),
		.mkey = htobe64(query->route.m_key),
		.dr_slid = htobe16(PERMISSIVE_LID),
		.dr_dlid = htobe16(PERMISSIVE_LID),
	};
	memcpy(smp->initial_path, query->route.ports, sizeof(smp->initial_path));
	return umad_send(engine->port, engine->agent, engine->umad, sizeof(*smp),
			 engine->bind->timeout_ms, engine->bind->tries - 1);
}

static bool may_send(const struct smp_engine *engine)
{
	return !TAILQ_EMPTY(&engine->queued) && engine->on_their_way < ON_THEIR_WAY &&
	       engine->in_flight < engine->bind->window;
}

/* Returns 0 with a MAD in the buffer, or a negative errno. */
static int receive(struct smp_engine *engine)
{
	int wait_ms = engine->bind->timeout_ms * engine->bind->tries + GRACE_MS;
	int len = sizeof(struct umad_smp), ret;

	ret = umad_recv(engine->port, engine->umad, &len, 0);
	if (ret == -EWOULDBLOCK) {
		len = sizeof(struct umad_smp);
		ret = umad_recv(engine->port, engine->umad, &len,
				engine->on_their_way ? STALL_MS : wait_ms);
	}
	return ret < 0 ? ret : 0;
}

static void note_silence(struct smp_engine *engine)
{
	if (!engine->on_their_way) {
		free_all(&engine->flying);
		engine->in_flight = 0;
	}
	engine->on_their_way = 0;
	engine->stalled_tid = engine->last_tid;
}

/* Ends the query that the MAD in the buffer belongs to. Returns whether it has its answer. */
static bool settle(struct smp_engine *engine, struct smp_query *query)
{
	const struct umad_smp *smp = umad_get_mad(engine->umad);
	uint32_t tid = be64toh(smp->tid);
	struct pending *pending = TAILQ_FIRST(&engine->flying);

	while (pending && pending->tid != tid)
		pending = TAILQ_NEXT(pending, node);
	if (!pending)
		return false;
	*query = pending->query;
	TAILQ_REMOVE(&engine->flying, pending, node);
	free(pending);
	engine->in_flight--;
	engine->on_their_way -= tid > engine->stalled_tid;

	return !umad_status(engine->umad) && smp->method == UMAD_METHOD_GET_RESP &&
	       !(be16toh(smp->status) & ~UMAD_SMP_DIRECTION) &&
	       be16toh(smp->attr_id) == query->attr_id;
}

const uint8_t *smp_next(struct smp_engine *engine, struct smp_query *answered)
{
	const struct umad_smp *smp = umad_get_mad(engine->umad);
	int ret = 0;

	while (!ret) {
		while (!ret && may_send(engine))
			ret = send_first(engine);
		if (ret || !engine->in_flight)
			break;
		ret = receive(engine);
		if (!ret && settle(engine, answered))
			return smp->data;
		if (ret == -ETIMEDOUT) {
			note_silence(engine);
			ret = 0;
		}
	}
	errno = -ret;
	return NULL;
}
