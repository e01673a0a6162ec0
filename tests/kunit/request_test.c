// SPDX-License-Identifier: GPL-2.0-only
/* The request and transfer layers under seeded random orders of events. A client echoes itself. */
#include <kunit/test.h>
#include <linux/module.h>

#include "request_fakes.h"

#define MAX_SENDS 256

struct send {
	struct ibmf_msg *msg;		/* NULL once it has completed */
	u32 len;
	int completions;
	int status;
	bool echoed;
};

static struct send sends[MAX_SENDS];
static unsigned int send_count;
static LIST_HEAD(unanswered);

/* Each data byte tells the message's length and its own place. */
static u8 pattern(u32 len, u32 offset)
{
	return len + offset / 7;
}

static bool is_echo(const struct ibmf_msg *reply, u32 len)
{
	for (u32 i = IB_MGMT_VENDOR_HDR; i < min(len, reply->len); i++)
		if (((u8 *)reply->hdr)[i] != pattern(len, i))
			return false;
	return reply->len == len;
}

static void done(struct ibmf_request *request)
{
	struct ibmf_msg *msg = ibmf_request_msg(request), *reply = request->reply;
	struct send *send = request->attr.context;

	send->completions++;
	send->status = request->status;
	send->echoed = reply && is_echo(reply, send->len);
	send->msg = NULL;
	ibmf_request_free(request);
	ibmf_msg_free(reply);
	ibmf_msg_free(msg);
}

static bool admit(struct ibmf_qp *qp, const struct ibmf_incoming *in)
{
	return true;
}

static void arrived(struct ibmf_msg *msg)
{
	ibmf_msg_hand_over(msg);
	list_add_tail(&msg->callback.node, &unanswered);
}

static const struct ibmf_request_ops ops = { .done = done, .admit = admit, .arrived = arrived };

/* It takes over @msg, and returns its record if it was accepted. */
static struct send *submit(struct ibmf_msg *msg, bool expects_reply, u32 flags, u32 retries)
{
	struct send *send = &sends[send_count];
	struct ibmf_send_attr attr = {
		.flags = flags,
		.timeout_ms = 100,
		.rmpp_timeout_ms = 100,
		.retries = retries,
		.context = send,
	};
	struct ibmf_submission submission = {
		msg, &world->qp, &world->dest, &attr,
		.expects_reply = expects_reply,
		.rmpp = msg->len > IB_MGMT_MAD_SIZE,
	};

	if (send_count < MAX_SENDS) {
		*send = (struct send){ .msg = msg, .len = msg->len };
		world->dest.users++;
		if (!ibmf_request_submit(&submission))
			return &sends[send_count++];
	}
	ibmf_msg_free(msg);
	return NULL;
}

static struct send *ask(u32 len, u32 flags, u32 retries)
{
	struct ibmf_msg *msg = ibmf_msg_alloc_request(&world->client, IB_MGMT_METHOD_GET, 0, len);

	if (IS_ERR(msg))
		return NULL;
	for (u32 i = IB_MGMT_VENDOR_HDR; i < len; i++)
		((u8 *)msg->hdr)[i] = pattern(len, i);
	return submit(msg, true, flags, retries);
}

/* The reply is the oldest unanswered request itself, or with @len a longer message. */
static bool answer(u32 len, u16 status)
{
	struct ibmf_msg *request, *reply;

	request = list_first_entry_or_null(&unanswered, struct ibmf_msg, callback.node);
	if (!request)
		return false;
	list_del(&request->callback.node);
	reply = len ? ibmf_msg_alloc_reply(request, len) : request;
	if (reply != request)
		ibmf_msg_free(request);
	if (IS_ERR(reply))
		return true;
	reply->hdr->method = IB_MGMT_METHOD_GET_RESP;
	reply->hdr->status = cpu_to_be16(status);
	submit(reply, false, 0, 3);
	return true;
}

/* Lets everything happen in its natural order, but for the clock. */
static void run_until_quiet(void)
{
	do
		ibmf_requests_advance(&world->client);
	while (fake_resume(0) || fake_complete(0) || fake_deliver(0, 1) || answer(0, 0));
}

static u32 random_length(void)
{
	return fake_below(2) ? IB_MGMT_MAD_SIZE : IB_MGMT_MAD_SIZE + 1 + fake_below(2000);
}

static void random_event(void)
{
	static const int fates[] = { 0, 0, 0, 0, 0, 0, -ETIMEDOUT, -EIO };
	struct send *victim = &sends[fake_below(send_count ?: 1)];

	switch (fake_below(40)) {
	case 0 ... 2:
		ask(random_length(), fake_below(2) * IBMF_SEND_RETRY_REPLY |
				     fake_below(2) * IBMF_SEND_RETRY_BUSY, fake_below(4));
		break;
	case 3 ... 7:
		answer(fake_below(3) ? 0 : 1500, fake_below(8) ? 0 : IB_MGMT_MAD_STATUS_BUSY);
		break;
	case 8 ... 12:
		fake_complete(fates[fake_below(ARRAY_SIZE(fates))]);
		break;
	case 13 ... 16:
		fake_resume(fake_below(16) ? 0 : -EHOSTUNREACH);
		break;
	case 17 ... 19:
		fake_fire_timer();
		break;
	case 20:
		if (send_count && victim->msg)
			ibmf_request_cancel(victim->msg->request, -ECANCELED);
		break;
	case 21 ... 25:
		fake_deliver(fake_below(4), fake_below(3));
		break;
	case 26:
		fake_garble();
		break;
	default:
		fake_deliver(0, 1);
	}
	ibmf_requests_advance(&world->client);
}

static void open_world(struct kunit *test, u64 seed)
{
	memset(world, 0, sizeof(*world));
	send_count = 0;
	KUNIT_ASSERT_EQ(test, fake_world_open(&ops, seed), 0);
}

/* The device goes, and what was still in the air comes to nothing. */
static void remove_device(void)
{
	struct ibmf_msg *msg;

	world->client.closed = -ENODEV;
	ibmf_requests_end(&world->client, NULL, -ENODEV);
	while (fake_complete(0) || fake_deliver(0, 0))
		continue;
	while (!list_empty(&unanswered)) {
		msg = list_first_entry(&unanswered, struct ibmf_msg, callback.node);
		list_del(&msg->callback.node);
		ibmf_msg_free(msg);
	}
}

#define EXPECT_NONE(what) KUNIT_EXPECT_EQ_MSG(test, what, 0, "seed %llu", seed)

static void close_world(struct kunit *test, u64 seed)
{
	struct ibmf_stats *stats = &world->client.account.sum.stats;

	for (unsigned int i = 0; i < send_count; i++)
		KUNIT_EXPECT_EQ_MSG(test, sends[i].completions, 1, "seed %llu, send %u", seed, i);
	EXPECT_NONE(atomic64_read(&stats->sends_active) | atomic64_read(&stats->recvs_active));
	EXPECT_NONE(atomic64_read(&stats->msgs_alloced) | atomic64_read(&stats->backlog));
	EXPECT_NONE(world->requests.in_flight | world->requests.unpaced);
	EXPECT_NONE(world->requests.table.count | world->dest.users | world->qp.txs);
	EXPECT_NONE(world->transfers.active_count | world->transfers.lingering_count);
	EXPECT_NONE(world->client.reassembly.held | world->transfers.response_bytes.held);
	EXPECT_NONE(world->exchanges);
	KUNIT_EXPECT_TRUE(test, RB_EMPTY_ROOT(&world->transfers.peers));
	KUNIT_EXPECT_TRUE(test, list_empty(&world->timers));
	fake_world_close();
}

static void run_out_the_clock(void)
{
	do
		run_until_quiet();
	while (fake_fire_timer());
}

static void each_send_completes_once_in_any_order(struct kunit *test)
{
	static const int outcomes[] = {
		0, -ETIMEDOUT, -ECANCELED, -ENODEV, -ECONNRESET, -ECONNABORTED, -EIO, -EHOSTUNREACH,
	};
	unsigned int seen[ARRAY_SIZE(outcomes)] = {};

	for (u64 seed = 1; seed <= 40; seed++) {
		open_world(test, seed);
		world->trouble = 10;
		for (int i = 0; i < 400; i++)
			random_event();
		if (seed % 2)
			remove_device();
		else
			run_out_the_clock();
		for (unsigned int i = 0; i < send_count; i++)
			for (int k = 0; k < ARRAY_SIZE(outcomes); k++)
				seen[k] += sends[i].status == outcomes[k];
		close_world(test, seed);
	}
	for (int k = 0; k < ARRAY_SIZE(outcomes); k++)
		KUNIT_EXPECT_GT_MSG(test, seen[k], 0, "no send ended with %d", outcomes[k]);
}

static void disorder_and_duplicates_lose_nothing(struct kunit *test)
{
	for (u64 seed = 1; seed <= 10; seed++) {
		struct send *asked[10];

		open_world(test, seed);
		for (int i = 0; i < ARRAY_SIZE(asked); i++)
			asked[i] = ask(random_length(), 0, 10);
		while (fake_deliver(fake_below(4), 1 + !fake_below(4)) || answer(0, 0))
			ibmf_requests_advance(&world->client);
		run_out_the_clock();
		for (int i = 0; i < ARRAY_SIZE(asked); i++)
			KUNIT_EXPECT_TRUE_MSG(test, asked[i] && asked[i]->echoed, "seed %llu",
					      seed);
		close_world(test, seed);
	}
}

/* The request is repeated, but it is the first reply that goes on and finishes. */
static void a_stalled_reply_is_kept_across_a_retry(struct kunit *test)
{
	struct send *send;

	open_world(test, 1);
	send = ask(IB_MGMT_MAD_SIZE, IBMF_SEND_RETRY_REPLY, 1);
	fake_deliver(0, 1);
	answer(1000, 0);
	fake_deliver(0, 1);
	fake_deliver(0, 1);
	fake_deliver(0, 1);
	KUNIT_EXPECT_EQ(test, send->msg->request->state, IBMF_REQUEST_RECEIVING);
	while (send->msg && send->msg->request->retries_left)
		if (!fake_deliver(0, 0))
			fake_fire_timer();
	KUNIT_EXPECT_NOT_NULL(test, send->msg);
	/* Only the sender's repairs get through. */
	fake_deliver(0, 0);
	run_out_the_clock();
	KUNIT_EXPECT_EQ(test, send->status, 0);
	KUNIT_EXPECT_EQ(test, send_count, 2);
	close_world(test, 1);
}

/* ib_mad's worker leaves just these segments to the client's own. */
static void every_large_allocation_is_foreseen(struct kunit *test)
{
	struct ibmf_incoming in = { .len = IB_MGMT_MAD_SIZE };
	unsigned int foreseen = 0;
	struct fake_packet *next;
	long before, after;
	bool slow;

	open_world(test, 1);
	in.source = world->dest.key.addr;
	ask(200000, 0, 0);
	while ((next = list_first_entry_or_null(&world->packets, struct fake_packet, node))) {
		in.hdr = (void *)next->bytes;
		slow = ibmf_inbound_is_slow(&world->qp, &in);
		before = world->client.reassembly.held;
		fake_deliver(0, 1);
		after = world->client.reassembly.held;
		if (after > before && after > SZ_32K)
			KUNIT_EXPECT_TRUE(test, slow);
		if (slow)
			KUNIT_EXPECT_GT(test, after, before);
		foreseen += slow;
	}
	KUNIT_EXPECT_GE(test, foreseen, 3);
	remove_device();
	close_world(test, 1);
}

static int request_suite_init(struct kunit_suite *suite)
{
	world = kvzalloc(sizeof(*world), GFP_KERNEL);
	return world ? ibmf_messages_init() ?: ibmf_request_cache_init() : -ENOMEM;
}

static void request_suite_exit(struct kunit_suite *suite)
{
	ibmf_request_cache_exit();
	ibmf_messages_exit();
	kvfree(world);
}

static struct kunit_case request_cases[] = {
	KUNIT_CASE(each_send_completes_once_in_any_order),
	KUNIT_CASE(disorder_and_duplicates_lose_nothing),
	KUNIT_CASE(a_stalled_reply_is_kept_across_a_retry),
	KUNIT_CASE(every_large_allocation_is_foreseen),
	{}
};

static struct kunit_suite request_suite = {
	.name = "request",
	.suite_init = request_suite_init,
	.suite_exit = request_suite_exit,
	.test_cases = request_cases,
};

kunit_test_suite(request_suite);

MODULE_DESCRIPTION("KUnit tests of ibmf's request and transfer layers");
MODULE_LICENSE("GPL");
