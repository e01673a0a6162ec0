// SPDX-License-Identifier: GPL-2.0-only
/* The same round trips between two ibmf clients, and the company in which some rows make them. */
#include <linux/delay.h>
#include <linux/prandom.h>

#include "bench.h"

#define SLEEP_MS	10
#define SLEEPER_DEPTH	4
/* Requests that a shuffling responder leaves in motion. */
#define IN_MOTION	32

static struct ibmf_client *clients[ENDS], *sleeper, **idlers;
static struct ibmf_dest **dests, *sleeper_dest;
static struct ibmf_qp *qps[ENDS];

/* The responder's callbacks run one at a time. */
static struct ibmf_msg **held;
static u32 held_count, arrived;
static struct rnd_state order;

static DECLARE_COMPLETION(sleeper_asleep);

static int request(struct ibmf_client *client, struct ibmf_dest *dest, u32 number,
		   struct ibmf_send_attr *attr)
{
	struct ibmf_msg *msg = ibmf_msg_alloc(client, 0);
	struct ib_vendor_mad *mad;
	int err;

	if (IS_ERR(msg))
		return PTR_ERR(msg);
	mad = (struct ib_vendor_mad *)ibmf_msg_hdr(msg);
	mad->mad_hdr.method = IB_MGMT_METHOD_GET;
	mad->mad_hdr.attr_id = cpu_to_be16(ECHO_ATTR);
	bench_fill(mad->data, number);
	attr->timeout_ms = ECHO_TIMEOUT_MS;
	attr->context = (void *)(uintptr_t)number;
	err = ibmf_request(dest, msg, attr);
	if (err)
		ibmf_msg_free(msg);
	return err;
}

static void check_and_free(struct ibmf_msg *msg, struct ibmf_msg *reply, void *context)
{
	if (reply)
		bench_check(ibmf_msg_hdr(reply), ibmf_msg_len(reply), (uintptr_t)context);
	ibmf_msg_free(reply);
	ibmf_msg_free(msg);
}

static void request_done(struct ibmf_msg *msg, struct ibmf_msg *reply, int status, void *context)
{
	check_and_free(msg, reply, context);
	bench_completed(status);
}

static int ours_request(u32 number)
{
	struct ibmf_send_attr attr = { .qp = qps[REQUESTER], .done = request_done };

	return request(clients[REQUESTER], dests[number % bench_options.dests], number, &attr);
}

static void answer(struct ibmf_msg *msg, void *context)
{
	int err = ibmf_reply(msg, msg, NULL);

	if (err) {
		ibmf_msg_free(msg);
		bench_fail(err);
	}
}

static void answer_out_of_order(struct ibmf_msg *msg, void *context)
{
	u32 keep = bench_must_answer(++arrived) ? 0 : bench_options.depth - IN_MOTION;

	held[held_count++] = msg;
	while (held_count > keep) {
		u32 pick = reciprocal_scale(prandom_u32_state(&order), held_count);

		msg = held[pick];
		held[pick] = held[--held_count];
		answer(msg, NULL);
	}
}

static struct ibmf_client *join(int end, struct ibmf_client_attr *attr)
{
	attr->mgmt_class = ECHO_CLASS;
	attr->class_version = ECHO_VERSION;
	attr->oui = ECHO_OUI;
	return ibmf_register(bench_ends[end].port, attr);
}

static int open_end(int end)
{
	struct ibmf_client_attr attr = {
		.name = "bench",
		.flags = bench_options.inline_callbacks ? IBMF_CLIENT_INLINE : 0,
		.window = IBMF_UNLIMITED,
		.dest_window = IBMF_UNLIMITED,
		.recv_queue = IBMF_UNLIMITED,
	};
	/* UD has no flow control, so there must be room for all that is in flight. */
	struct ibmf_qp_attr qp_attr = { .recv_depth = max(bench_options.depth, 512U) };

	if (end == RESPONDER) {
		__set_bit(IB_MGMT_METHOD_GET, attr.methods);
		attr.recv = bench_options.shuffle ? answer_out_of_order : answer;
	}
	clients[end] = join(end, &attr);
	if (IS_ERR(clients[end]) || !bench_options.alternate)
		return PTR_ERR_OR_ZERO(clients[end]);
	qps[end] = ibmf_qp_alloc(clients[end], &qp_attr);
	return PTR_ERR_OR_ZERO(qps[end]);
}

static int open_dests(void)
{
	struct ibmf_addr addr = bench_ends[RESPONDER].addr;
	struct ibmf_qp_attr qp_attr;

	if (qps[RESPONDER]) {
		ibmf_qp_query(qps[RESPONDER], &qp_attr);
		addr.qpn = qp_attr.qpn;
	}
	if (bench_options.dests > 1 && !(addr.flags & IBMF_ADDR_GRH))
		return -EINVAL;
	for (u32 i = 0; i < bench_options.dests; i++) {
		addr.flow_label = i;
		dests[i] = ibmf_dest_get(clients[REQUESTER], &addr);
		if (IS_ERR(dests[i]))
			return PTR_ERR(dests[i]);
	}
	return 0;
}

static int open_idlers(void)
{
	struct ibmf_client_attr attr = { .name = "bench_idle" };

	for (u32 i = 0; i < bench_options.idle; i++) {
		idlers[i] = join(REQUESTER, &attr);
		if (IS_ERR(idlers[i]))
			return PTR_ERR(idlers[i]);
	}
	return 0;
}

static int leave_pending(void)
{
	struct ibmf_send_attr attr = { .qp = qps[REQUESTER] };
	struct ibmf_addr addr = bench_ends[RESPONDER].addr;
	struct ibmf_dest *nowhere;
	int err;

	addr.qpn = ECHO_NO_QP;
	nowhere = ibmf_dest_get(clients[REQUESTER], &addr);
	err = PTR_ERR_OR_ZERO(nowhere);
	for (u32 i = 0; !err && i < bench_options.pending; i++)
		err = request(clients[REQUESTER], nowhere, i, &attr);
	ibmf_dest_put(nowhere);
	return err;
}

static void sleeper_done(struct ibmf_msg *msg, struct ibmf_msg *reply, int status, void *context)
{
	struct ibmf_send_attr attr = { .done = sleeper_done };

	check_and_free(msg, reply, context);
	complete_all(&sleeper_asleep);
	if (!status) {
		msleep(SLEEP_MS);
		status = request(sleeper, sleeper_dest, (uintptr_t)context + SLEEPER_DEPTH, &attr);
	}
	if (status && status != -ECANCELED && status != -ESHUTDOWN)
		bench_fail(status);
}

/* With several requests out, it has a callback asleep and others queued at all times. */
static int open_sleeper(void)
{
	struct ibmf_client_attr attr = { .name = "bench_sleeper" };
	struct ibmf_send_attr send = { .done = sleeper_done };
	int err;

	if (!bench_options.sleeper)
		return 0;
	sleeper = join(REQUESTER, &attr);
	if (IS_ERR(sleeper))
		return PTR_ERR(sleeper);
	sleeper_dest = ibmf_dest_get(sleeper, &bench_ends[RESPONDER].addr);
	err = PTR_ERR_OR_ZERO(sleeper_dest);
	for (u32 i = 0; !err && i < SLEEPER_DEPTH; i++)
		err = request(sleeper, sleeper_dest, i, &send);
	return err ?: wait_for_completion_killable(&sleeper_asleep);
}

static int ours_open(void)
{
	if (bench_options.shuffle && (bench_options.depth <= IN_MOTION || bench_options.sleeper))
		return -EINVAL;
	prandom_seed_state(&order, 1);
	dests = kvcalloc(bench_options.dests, sizeof(*dests), GFP_KERNEL);
	idlers = kvcalloc(bench_options.idle, sizeof(*idlers), GFP_KERNEL);
	held = kvcalloc(bench_options.depth, sizeof(*held), GFP_KERNEL);
	if (!dests || !idlers || !held)
		return -ENOMEM;
	return open_idlers() ?: open_end(RESPONDER) ?: open_end(REQUESTER) ?: open_dests() ?:
	       leave_pending() ?: open_sleeper();
}

static void ours_close(void)
{
	ibmf_unregister(sleeper);
	ibmf_dest_put(sleeper_dest);
	for (int end = 0; end < ENDS; end++) {
		ibmf_unregister(clients[end]);
		ibmf_qp_free(qps[end]);
	}
	while (held_count)
		ibmf_msg_free(held[--held_count]);
	for (u32 i = 0; dests && i < bench_options.dests; i++)
		ibmf_dest_put(dests[i]);
	for (u32 i = 0; idlers && i < bench_options.idle; i++)
		ibmf_unregister(idlers[i]);
	kvfree(held);
	kvfree(idlers);
	kvfree(dests);
}

const struct bench_stack bench_ours = { ours_open, ours_request, ours_close };
