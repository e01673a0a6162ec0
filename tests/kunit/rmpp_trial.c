// SPDX-License-Identifier: GPL-2.0-only
/* A network and a clock for RMPP's state machines, and models of other people's. */
#include <linux/prandom.h>
#include <linux/sched.h>

#include "rmpp_trial.h"

#define PACKET_TIME	NSEC_PER_USEC
#define TIMEOUT	(60LL * NSEC_PER_SEC)
#define MODEL_WINDOW	64
#define MODEL_TIMEOUT	(2LL * NSEC_PER_SEC)
#define MAX_IN_FLIGHT	1024

struct packet {
	ktime_t arrival;
	struct ib_rmpp_hdr hdr;
};

/* One direction, in order of arrival. */
struct link {
	struct packet packets[MAX_IN_FLIGHT];
	u32 head, tail;
	ktime_t free_at;
};

struct run {
	struct kunit *test;
	const struct trial *trial;
	struct trial_result result;
	struct rnd_state random;
	ktime_t now, deadline;
	struct link data, acks;
	struct ibmf_rmpp_sender sender;		/* a model uses only the first few fields */
	struct ibmf_rmpp_receiver receiver;
	u32 granted;				/* the receiver's latest window */
	u32 stored_bytes;
	bool stored[];				/* by segment number */
};

#define REQUIRE(which, condition) ({							\
	const struct run *failed = (which);						\
											\
	KUNIT_ASSERT_TRUE_MSG(failed->test, condition, "peer %d, %u bytes, seed %u",	\
			      failed->trial->peer, failed->trial->len, failed->trial->seed); \
})

static bool chance(struct run *run, u32 percent)
{
	return percent && prandom_u32_state(&run->random) % 100 < percent;
}

static struct packet *slot(struct link *link, u32 index)
{
	return &link->packets[index % MAX_IN_FLIGHT];
}

static void launch(struct run *run, struct link *link, const struct ib_rmpp_hdr *hdr)
{
	ktime_t arrival = link->free_at + (TRIAL_RTT + run->trial->lag) / 2;
	u32 i = link->tail++;

	REQUIRE(run, link->tail - link->head <= MAX_IN_FLIGHT);
	if (chance(run, run->trial->reordering))
		arrival += prandom_u32_state(&run->random) % (u32)TRIAL_RTT;
	for (; i != link->head && slot(link, i - 1)->arrival > arrival; i--)
		*slot(link, i) = *slot(link, i - 1);
	*slot(link, i) = (struct packet){ arrival, *hdr };
}

static void transmit(struct run *run, struct link *link, const struct ib_rmpp_hdr *hdr, bool lose)
{
	REQUIRE(run, !ibmf_rmpp_check(hdr));
	link->free_at = max(link->free_at, run->now) + PACKET_TIME;
	if (lose || chance(run, run->trial->loss))
		return;
	launch(run, link, hdr);
	if (chance(run, run->trial->repeats))
		launch(run, link, hdr);
}

static void send_data(struct run *run, u32 seg)
{
	struct ib_rmpp_hdr hdr;

	REQUIRE(run, seg <= run->granted && seg <= run->result.segments);
	ibmf_rmpp_fill(&hdr, TRIAL_SHAPE, run->trial->len, seg);
	if (run->trial->hide_total && seg < run->result.segments)
		hdr.paylen_newwin = 0;
	transmit(run, &run->data, &hdr, ++run->result.data == run->trial->lose_data);
	if (run->result.data == run->trial->repeat_data)
		launch(run, &run->data, &hdr);
}

static void send_ack(struct run *run)
{
	const struct ib_rmpp_hdr hdr = {
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = IB_MGMT_RMPP_TYPE_ACK,
		.seg_num = cpu_to_be32(run->receiver.received),
		.paylen_newwin = cpu_to_be32(run->receiver.window),
	};

	REQUIRE(run, run->receiver.window >= run->granted && run->stored[run->receiver.received]);
	run->granted = run->receiver.window;
	transmit(run, &run->acks, &hdr, ++run->result.acks == run->trial->lose_ack);
}

static void ibmf_receive(struct run *run, const struct ib_rmpp_hdr *hdr, u32 seg)
{
	struct ibmf_rmpp_verdict verdict;

	REQUIRE(run, !ibmf_rmpp_receiver_data(&run->receiver, hdr, TRIAL_SEG_LEN, &verdict));
	if (verdict.store) {
		REQUIRE(run, !run->stored[seg] && verdict.offset == (seg - 1) * TRIAL_SEG_LEN);
		run->stored[seg] = true;
		run->stored_bytes += verdict.len;
	}
	if (verdict.ack)
		send_ack(run);
}

/* ACKs the end of a window or of the message, and a segment that it has acknowledged before. */
static void model_receive(struct run *run, const struct ib_rmpp_hdr *hdr, u32 seg)
{
	bool is_last = hdr->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_LAST;
	struct ibmf_rmpp_receiver *r = &run->receiver;

	if (seg > r->reported) {
		if (run->stored[seg] ||
		    (run->trial->peer == PEER_DISCARDS_DISORDER && seg > r->received + 1))
			return;
		run->stored[seg] = true;
		run->stored_bytes += TRIAL_SEG_LEN;
		if (is_last)
			run->stored_bytes -= IB_MGMT_RMPP_DATA - be32_to_cpu(hdr->paylen_newwin);
		while (run->stored[r->received + 1])
			r->received++;
		if (r->received == r->window)
			r->window += MODEL_WINDOW;
		else if (r->received < run->result.segments)
			return;
	}
	r->reported = r->received;
	send_ack(run);
}

static void ibmf_pump(struct run *run)
{
	bool has_sent = false;
	u32 seg;

	while ((seg = ibmf_rmpp_sender_due(&run->sender))) {
		send_data(run, seg);
		ibmf_rmpp_sender_sent(&run->sender, seg);
		has_sent = true;
	}
	run->deadline = ibmf_rmpp_sender_wait(&run->sender, has_sent, run->now);
}

static void model_pump(struct run *run)
{
	struct ibmf_rmpp_sender *s = &run->sender;

	while (s->next <= min(s->window, s->segments)) {
		send_data(run, s->next++);
		run->deadline = run->now + MODEL_TIMEOUT;
	}
}

static void take_ack(struct run *run, u32 seg, u32 window)
{
	struct ibmf_rmpp_sender *s = &run->sender;

	if (run->trial->peer != PEER_RESENDS_WINDOWS) {
		REQUIRE(run, !ibmf_rmpp_sender_ack(s, seg, window, run->now));
		return;
	}
	REQUIRE(run, seg <= s->window);
	if (seg >= s->acked && window >= s->window) {
		s->acked = seg;
		s->window = window;
	}
}

static void fall_silent(struct run *run)
{
	REQUIRE(run, ++run->result.silences < 100 * run->result.segments);
	if (run->trial->peer == PEER_RESENDS_WINDOWS)
		run->sender.next = run->sender.acked + 1;
	else
		REQUIRE(run, !ibmf_rmpp_sender_expire(&run->sender, run->now));
}

static ktime_t next_arrival(struct link *link)
{
	return link->head == link->tail ? KTIME_MAX : slot(link, link->head)->arrival;
}

static void step(struct run *run)
{
	enum trial_peer peer = run->trial->peer;
	struct ib_rmpp_hdr hdr;

	if (peer == PEER_RESENDS_WINDOWS)
		model_pump(run);
	else
		ibmf_pump(run);
	run->now = min3(next_arrival(&run->data), next_arrival(&run->acks), run->deadline);
	if (run->now == next_arrival(&run->data)) {
		hdr = slot(&run->data, run->data.head++)->hdr;
		if (peer == PEER_ACKS_WINDOW_ENDS || peer == PEER_DISCARDS_DISORDER)
			model_receive(run, &hdr, be32_to_cpu(hdr.seg_num));
		else
			ibmf_receive(run, &hdr, be32_to_cpu(hdr.seg_num));
	} else if (run->now == next_arrival(&run->acks)) {
		hdr = slot(&run->acks, run->acks.head++)->hdr;
		take_ack(run, be32_to_cpu(hdr.seg_num), be32_to_cpu(hdr.paylen_newwin));
	} else {
		fall_silent(run);
	}
}

struct trial_result trial_run(struct kunit *test, const struct trial *trial)
{
	u32 segments = ibmf_rmpp_segments(TRIAL_SHAPE, trial->len);
	struct run *run = kunit_kzalloc(test, struct_size(run, stored, segments + 2), GFP_KERNEL);
	struct trial_result result;

	KUNIT_ASSERT_NOT_NULL(test, run);
	run->test = test;
	run->trial = trial;
	run->result.segments = segments;
	run->granted = 1;
	prandom_seed_state(&run->random, trial->seed);
	ibmf_rmpp_sender_init(&run->sender, segments, TRIAL_RTT, TIMEOUT, 0);
	ibmf_rmpp_receiver_init(&run->receiver, TRIAL_SHAPE, trial->len);
	while (!ibmf_rmpp_sender_done(&run->sender))
		step(run);
	REQUIRE(run, run->receiver.received == segments && run->stored_bytes == trial->len);
	result = run->result;
	result.duration = run->now;
	kunit_kfree(test, run);
	cond_resched();
	return result;
}
