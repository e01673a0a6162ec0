// SPDX-License-Identifier: GPL-2.0-only
/* RMPP's state machines. ibmf.ko does not export them, so this module has its own copy. */
#include <linux/module.h>

#include "../../drivers/core/transfer/rmpp.c"
#include "rmpp_trial.h"

#define FIRST		IB_MGMT_RMPP_FLAG_FIRST
#define LAST		IB_MGMT_RMPP_FLAG_LAST
#define SEGS(n)		((n) * TRIAL_SEG_LEN)
/* PayloadLength: a full segment's, and that of the class header in it. */
#define FULL		IB_MGMT_RMPP_DATA
#define CLASS_HDR	(FULL - TRIAL_SEG_LEN)

static const u32 lengths[] = {
	0, 1, SEGS(1), SEGS(1) + 1, SEGS(64), SEGS(65), SEGS(65) + 1, SEGS(300) - 1,
};

static struct ib_rmpp_hdr packet(u8 type, u8 flags, u8 status, u32 seg, u32 payload)
{
	return (struct ib_rmpp_hdr){
		IB_MGMT_RMPP_VERSION, type, flags | IB_MGMT_RMPP_FLAG_ACTIVE, status,
		cpu_to_be32(seg), cpu_to_be32(payload),
	};
}

static u8 check(u8 type, u8 flags, u8 status, u32 seg, u32 payload)
{
	struct ib_rmpp_hdr hdr = packet(type, flags, status, seg, payload);

	return ibmf_rmpp_check(&hdr);
}

static void header_faults_have_their_status(struct kunit *test)
{
	struct ib_rmpp_hdr hdr = packet(IB_MGMT_RMPP_TYPE_DATA, FIRST, 0, 1, 0);

	KUNIT_EXPECT_EQ(test, ibmf_rmpp_check(&hdr), 0);
	hdr.rmpp_version = 2;
	KUNIT_EXPECT_EQ(test, ibmf_rmpp_check(&hdr), 125);
	KUNIT_EXPECT_EQ(test, check(0, FIRST, 0, 1, 0), 121);
	KUNIT_EXPECT_EQ(test, check(5, FIRST, 0, 1, 0), 121);
	KUNIT_EXPECT_EQ(test, check(IB_MGMT_RMPP_TYPE_DATA, 0, 0, 0, 0), 120);
	KUNIT_EXPECT_EQ(test, check(IB_MGMT_RMPP_TYPE_DATA, 0, 0, 1, 0), 120);
	KUNIT_EXPECT_EQ(test, check(IB_MGMT_RMPP_TYPE_DATA, FIRST, 0, 2, 0), 120);
	KUNIT_EXPECT_EQ(test, check(IB_MGMT_RMPP_TYPE_ACK, 0, 0, 2, 1), 122);
	KUNIT_EXPECT_EQ(test, check(IB_MGMT_RMPP_TYPE_ACK, 0, 0, 2, 2), 0);
	for (int status = 0; status <= U8_MAX; status++) {
		u8 unless_0 = status ? 124 : 0;

		KUNIT_EXPECT_EQ(test, check(IB_MGMT_RMPP_TYPE_DATA, 0, status, 2, 0), unless_0);
		KUNIT_EXPECT_EQ(test, check(IB_MGMT_RMPP_TYPE_ACK, 0, status, 0, 1), unless_0);
		KUNIT_EXPECT_EQ(test, check(IB_MGMT_RMPP_TYPE_STOP, 0, status, 0, 0),
				status == 1 ? 0 : 124);
		KUNIT_EXPECT_EQ(test, check(IB_MGMT_RMPP_TYPE_ABORT, 0, status, 0, 0),
				status >= 118 && status <= 127 ? 0 : 124);
	}
}

struct segment {
	u32 seg, flags, payload;
};

/* The last of its segments has the status, and those before it none. */
static const struct length_case {
	const char *what;
	u8 status;
	struct segment segments[4];
} length_cases[] = {
	{ "empty", 0, { { 1, FIRST | LAST, CLASS_HDR } } },
	{ "less than a class header", 119, { { 1, FIRST | LAST, CLASS_HDR - 1 } } },
	{ "more than a segment", 119, { { 1, FIRST | LAST, FULL + 1 } } },
	{ "total of one segment, but no Last", 119, { { 1, FIRST, FULL } } },
	{ "total that ends in a class header", 119, { { 1, FIRST, FULL + 1 } } },
	{ "Last early", 119, { { 1, FIRST, 3 * FULL }, { 2, LAST, FULL } } },
	{ "Last missing", 119, { { 1, FIRST, 2 * FULL }, { 2 } } },
	{ "Last short", 119, { { 1, FIRST, 2 * FULL }, { 2, LAST, FULL - 1 } } },
	{ "segment after the total", 119, { { 1, FIRST, 2 * FULL }, { 3 } } },
	{ "segment after Last", 119, { { 1, FIRST }, { 3, LAST, FULL }, { 4 } } },
	{ "Last before a segment", 119, { { 1, FIRST }, { 4 }, { 3, LAST, FULL } } },
	{ "two Lasts", 119, { { 1, FIRST }, { 4, LAST, FULL }, { 3, LAST, FULL } } },
	{ "total at the limit", 0, { { 1, FIRST, 10 * FULL } } },
	{ "total past the limit", 1, { { 1, FIRST, 10 * FULL + CLASS_HDR + 1 } } },
	{ "total of 4 GiB", 1, { { 1, FIRST, U32_MAX } } },
	{ "no total, at the limit", 0, { { 1, FIRST }, { 10, LAST, FULL } } },
	{ "no total, past the limit", 1, { { 1, FIRST }, { 11 } } },
	{ "no total, Last past the limit", 1, { { 1, FIRST }, { 11, LAST, CLASS_HDR + 1 } } },
	{ "past the window, so ignored", 0, { { 1, FIRST }, { 66 }, { U32_MAX, LAST } } },
};

static void length_faults_have_their_status(struct kunit *test)
{
	struct ibmf_rmpp_receiver r;
	struct ibmf_rmpp_verdict verdict;
	struct ib_rmpp_hdr hdr;
	u8 status;

	for (int i = 0; i < ARRAY_SIZE(length_cases); i++) {
		const struct length_case *c = &length_cases[i];

		ibmf_rmpp_receiver_init(&r, TRIAL_SHAPE, SEGS(10));
		for (const struct segment *s = c->segments; s->seg; s++) {
			hdr = packet(IB_MGMT_RMPP_TYPE_DATA, s->flags, 0, s->seg, s->payload);
			status = ibmf_rmpp_receiver_data(&r, &hdr, TRIAL_SEG_LEN, &verdict);
			KUNIT_EXPECT_EQ_MSG(test, status, s[1].seg ? 0 : c->status, "%s", c->what);
		}
	}
	/* On Omni-Path a packet can be shorter than it says. */
	ibmf_rmpp_receiver_init(&r, TRIAL_SHAPE, SEGS(10));
	hdr = packet(IB_MGMT_RMPP_TYPE_DATA, FIRST | LAST, 0, 1, CLASS_HDR + 100);
	KUNIT_EXPECT_EQ(test, ibmf_rmpp_receiver_data(&r, &hdr, 99, &verdict), 119);
}

static u32 send_all_due(struct ibmf_rmpp_sender *s)
{
	u32 count = 0, seg;

	for (; (seg = ibmf_rmpp_sender_due(s)); count++)
		ibmf_rmpp_sender_sent(s, seg);
	return count;
}

static void sender_judges_acks(struct kunit *test)
{
	struct ibmf_rmpp_sender s;

	ibmf_rmpp_sender_init(&s, 100000, 0, NSEC_PER_SEC, 0);
	KUNIT_EXPECT_EQ(test, send_all_due(&s), 1);
	KUNIT_EXPECT_EQ(test, ibmf_rmpp_sender_ack(&s, 2, 10, 1), 123);
	KUNIT_EXPECT_EQ(test, ibmf_rmpp_sender_ack(&s, 1, 10, 1), 0);
	KUNIT_EXPECT_EQ(test, send_all_due(&s), 9);
	/* A late turn-around, an old window, and one that stays shut. */
	KUNIT_EXPECT_EQ(test, ibmf_rmpp_sender_ack(&s, 0, 1, 2), 0);
	KUNIT_EXPECT_EQ(test, ibmf_rmpp_sender_ack(&s, 1, 5, 2), 0);
	KUNIT_EXPECT_EQ(test, ibmf_rmpp_sender_ack(&s, 10, 10, 2), 0);
	KUNIT_EXPECT_EQ(test, send_all_due(&s), 0);
	KUNIT_EXPECT_EQ(test, ibmf_rmpp_sender_ack(&s, 10, U32_MAX, 3), 0);
	KUNIT_EXPECT_EQ(test, send_all_due(&s), MAX_UNACKED);
}

static void sender_backs_off_and_gives_up_on_time(struct kunit *test)
{
	for (s64 timeout = NSEC_PER_SEC / 10; timeout <= 100 * NSEC_PER_SEC; timeout *= 10) {
		struct ibmf_rmpp_sender s;
		ktime_t now = 0;
		u32 tries = 0;
		u8 status;

		ibmf_rmpp_sender_init(&s, 10, 0, timeout, now);
		do {
			tries += send_all_due(&s);
			now = ibmf_rmpp_sender_wait(&s, true, now);
			status = ibmf_rmpp_sender_expire(&s, now);
		} while (!status && tries < 100);
		KUNIT_EXPECT_EQ(test, status, 126);
		KUNIT_EXPECT_EQ(test, now, timeout);
		KUNIT_EXPECT_GE(test, tries, MIN_TRIES);
		KUNIT_EXPECT_LE(test, tries, 2 * MIN_TRIES);
	}
}

static void clean_network_repeats_nothing(struct kunit *test)
{
	for (enum trial_peer peer = 0; peer <= PEER_RESENDS_WINDOWS; peer++) {
		for (int i = 0; i < 2 * ARRAY_SIZE(lengths); i++) {
			struct trial trial = { peer, lengths[i / 2], .hide_total = i % 2 };
			struct trial_result result = trial_run(test, &trial);

			KUNIT_EXPECT_EQ(test, result.data, result.segments);
			KUNIT_EXPECT_LE(test, result.acks, result.segments / 32 + 2);
		}
	}
}

/* trial_run() does the checking. */
static void survive(struct kunit *test, enum trial_peer peer)
{
	for (u32 seed = 0; seed < 256; seed++)
		trial_run(test, &(struct trial){
			.peer = peer, .seed = seed, .len = lengths[seed % ARRAY_SIZE(lengths)],
			.hide_total = seed & 8, .repeats = seed & 16 ? 10 : 0,
			.reordering = seed & 32 ? 10 : 0, .loss = seed / 64 * 7,
		});
}

static void faults_between_two_ibmf_ends(struct kunit *test)
{
	survive(test, PEER_IBMF);
}

static void faults_to_a_receiver_that_acks_window_ends(struct kunit *test)
{
	survive(test, PEER_ACKS_WINDOW_ENDS);
}

static void faults_to_a_receiver_that_discards_disorder(struct kunit *test)
{
	survive(test, PEER_DISCARDS_DISORDER);
}

static void faults_from_a_sender_that_resends_windows(struct kunit *test)
{
	survive(test, PEER_RESENDS_WINDOWS);
}

/* With nothing behind it to show the gap, a packet is missed only by the timer. */
static void expect_cost(struct kunit *test, const struct trial *trial,
			const struct trial_result *clean, bool timed)
{
	struct trial_result result = trial_run(test, trial);

	KUNIT_EXPECT_EQ_MSG(test, result.silences, timed, "segment %u, ACK %u", trial->lose_data,
			    trial->lose_ack);
	KUNIT_EXPECT_LE(test, result.duration - clean->duration,
			timed ? MIN_RTO + 7 * TRIAL_RTT / 2 : 5 * TRIAL_RTT / 2);
	KUNIT_EXPECT_LE(test, result.data - clean->data, timed ? 3 : 1);
}

static void lost_segment_costs_about_a_round_trip(struct kunit *test)
{
	struct trial trial = { .len = SEGS(200) };
	struct trial_result clean = trial_run(test, &trial);

	while (++trial.lose_data <= clean.data)
		expect_cost(test, &trial, &clean,
			    trial.lose_data == 1 || trial.lose_data == clean.data);
}

/* The last two are the one that opens the window to the end, and the final one. */
static void lost_ack_costs_about_a_round_trip(struct kunit *test)
{
	struct trial trial = { .len = SEGS(300) };
	struct trial_result clean = trial_run(test, &trial);

	while (++trial.lose_ack <= clean.acks)
		expect_cost(test, &trial, &clean,
			    trial.lose_ack == 1 || trial.lose_ack >= clean.acks - 1);
}

static void repeats_do_not_breed(struct kunit *test)
{
	struct trial trial = { .len = SEGS(400) };
	struct trial_result result;

	while (++trial.repeat_data <= 70) {
		result = trial_run(test, &trial);
		KUNIT_EXPECT_LE(test, result.data - result.segments, 1);
	}
	result = trial_run(test, &(struct trial){ .len = SZ_1M, .repeats = 10 });
	KUNIT_EXPECT_LE(test, result.data - result.segments, result.segments / 20);
}

/* In round trips for each hundred segments, which take 1.6 without loss. */
static void expect_pace(struct kunit *test, enum trial_peer peer, u32 loss, u32 round_trips)
{
	for (u32 seed = 0; seed < 3; seed++) {
		struct trial trial = { peer, SZ_1M, .seed = seed, .loss = loss };
		struct trial_result result = trial_run(test, &trial);

		KUNIT_EXPECT_LE_MSG(test, result.duration,
				    result.segments * round_trips * (TRIAL_RTT / 100),
				    "peer %d, %u%% loss", peer, loss);
	}
}

static void steady_loss_keeps_its_pace(struct kunit *test)
{
	expect_pace(test, PEER_IBMF, 1, 4);
	expect_pace(test, PEER_IBMF, 10, 35);
	/* Such a peer's every ACK follows a timeout, so the back-off must not add up. */
	expect_pace(test, PEER_ACKS_WINDOW_ENDS, 1, 20);
	expect_pace(test, PEER_ACKS_WINDOW_ENDS, 10, 120);
	expect_pace(test, PEER_DISCARDS_DISORDER, 1, 60);
}

static void longer_round_trip_is_learnt(struct kunit *test)
{
	for (enum trial_peer peer = 0; peer < PEER_RESENDS_WINDOWS; peer++) {
		struct trial trial = { peer, SZ_1M, .lag = 1000 * TRIAL_RTT };

		KUNIT_EXPECT_LE(test, trial_run(test, &trial).silences, 25);
	}
}

static struct kunit_case rmpp_cases[] = {
	KUNIT_CASE(header_faults_have_their_status),
	KUNIT_CASE(length_faults_have_their_status),
	KUNIT_CASE(sender_judges_acks),
	KUNIT_CASE(sender_backs_off_and_gives_up_on_time),
	KUNIT_CASE(clean_network_repeats_nothing),
	KUNIT_CASE(faults_between_two_ibmf_ends),
	KUNIT_CASE(faults_to_a_receiver_that_acks_window_ends),
	KUNIT_CASE(faults_to_a_receiver_that_discards_disorder),
	KUNIT_CASE(faults_from_a_sender_that_resends_windows),
	KUNIT_CASE(lost_segment_costs_about_a_round_trip),
	KUNIT_CASE(lost_ack_costs_about_a_round_trip),
	KUNIT_CASE(repeats_do_not_breed),
	KUNIT_CASE(steady_loss_keeps_its_pace),
	KUNIT_CASE(longer_round_trip_is_learnt),
	{}
};

static struct kunit_suite rmpp_suite = { .name = "rmpp", .test_cases = rmpp_cases };

kunit_test_suite(rmpp_suite);

MODULE_DESCRIPTION("KUnit tests of ibmf's RMPP");
MODULE_LICENSE("GPL");
