/* SPDX-License-Identifier: GPL-2.0-only */
/* The queries of check --traffic. Each only reads, and goes through the port's umad device. */
#ifndef CHECK_QUERY_H
#define CHECK_QUERY_H

#include "check.h"

enum query_kind {
	QUERY_SMA,	/* NodeInfo, by a directed route of no hops */
	QUERY_PMA,	/* ClassPortInfo, to the port's own LID, or on RoCE its own GID */
	QUERY_SA,	/* the table of the port's own NodeRecord, which comes by RMPP */
	QUERY_KINDS
};

/* An agent for one kind of query, and how its queries have ended. */
struct asker {
	const struct checked_port *port;
	enum query_kind kind;
	int fd;
	int agent;
	unsigned int sent;
	unsigned int answered;
	unsigned int refused;	/* answered, but with an error status */
	unsigned int timed_out;	/* as the kernel has reported */
};

/* These two return 0 or an errno. */
int asker_open(struct asker *asker, const struct checked_port *port, enum query_kind kind);
/* Sends a query and waits for its end. Silence is ETIMEDOUT, and counts as sent. */
int asker_ask(struct asker *asker, int timeout_ms, int tries);
void asker_close(struct asker *asker);

#endif
