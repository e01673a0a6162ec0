/* SPDX-License-Identifier: GPL-2.0-only */
/* Gets by directed route, many at a time, through the port's umad device. */
#ifndef IB_SMP_H
#define IB_SMP_H

#include <stdbool.h>
#include <stdint.h>

#include <rdma/ibmf_user_pm.h>

#define MAX_HOPS 63

struct route {
	uint64_t m_key;
	uint8_t hops;
	/* From index 1 on, the port by which to leave each node. */
	uint8_t ports[MAX_HOPS + 1];
};

struct smp_query {
	struct route route;
	uint16_t attr_id;
	uint8_t modifier;
	/* For the caller, to tell what the reply is about. */
	void *subject;
};

struct smp_engine;

/* Returns NULL and sets errno on failure. */
struct smp_engine *smp_open(const struct ibmf_pm_ioc_bind *bind);
void smp_close(struct smp_engine *engine);
uint64_t smp_local_guid(const struct smp_engine *engine);

/* Queues a copy of @query. Queries leave in order, from smp_next(). */
void smp_ask(struct smp_engine *engine, const struct smp_query *query);
/*
 * Waits for the next good reply, and returns its attribute, which lasts until the next call.
 * Queries that fail are dropped. Returns NULL when none is left, and then errno is 0, or when the
 * port fails.
 */
const uint8_t *smp_next(struct smp_engine *engine, struct smp_query *answered);

#endif
