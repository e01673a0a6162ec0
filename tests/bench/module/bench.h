/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_H
#define BENCH_H

#include <rdma/ibmf.h>

#include "../echo.h"

enum { REQUESTER, RESPONDER, ENDS };

struct bench_end {
	struct ibmf_port *port;
	struct ibmf_addr addr;		/* how the other end reaches this one */
};

/* The module's parameters, which main.c describes. */
struct bench_options {
	unsigned int count, depth, dests, idle, pending;
	bool stock, inline_callbacks, alternate, shuffle, sleeper;
};

/* A way to make round trips. Each completion sends the next request. */
struct bench_stack {
	int (*open)(void);
	int (*request)(u32 number);
	void (*close)(void);		/* also after a failed open */
};

extern struct bench_options bench_options;
extern struct bench_end bench_ends[ENDS];
extern const struct bench_stack bench_ours, bench_stock;

void bench_fail(int err);
void bench_fill(void *payload, u32 number);
void bench_check(const void *reply, u32 len, u32 number);
void bench_completed(int status);
bool bench_must_answer(u32 arrived);

#endif
