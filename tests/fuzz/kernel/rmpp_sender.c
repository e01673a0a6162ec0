// SPDX-License-Identifier: GPL-2.0-only
/* Any series of ACKs and silences: only granted segments go, in bursts that end. */
#include "drivers/core/transfer/rmpp.c"
#include "fuzz.h"

enum { SEND_ONE, SEND_ALL, NEAR_ACK, ANY_ACK, POLL, SILENCE, EVENTS };

static void send_due(struct ibmf_rmpp_sender *s, u32 granted, u32 most)
{
	u32 seg;

	while (most-- && (seg = ibmf_rmpp_sender_due(s))) {
		REQUIRE(seg <= granted && seg <= s->segments && seg <= s->sent + 1);
		ibmf_rmpp_sender_sent(s, seg);
	}
}

void fuzz(struct input *input)
{
	s64 timeout = fuzz_number(input, 4) * NSEC_PER_MSEC;
	u32 segments = fuzz_number(input, 2) / 32 + 1;
	u32 granted = 1, seg, window;
	struct ibmf_rmpp_sender s;
	ktime_t now = 0, deadline;

	ibmf_rmpp_sender_init(&s, segments, fuzz_number(input, 4), timeout, now);
	while (input->len && !ibmf_rmpp_sender_done(&s)) {
		u8 choice = fuzz_number(input, 1), event = choice % EVENTS;
		u8 width = event == NEAR_ACK ? 1 : 4;

		now += choice / EVENTS * (NSEC_PER_MSEC / 4);
		if (event == SEND_ONE) {
			send_due(&s, granted, 1);
		} else if (event == SEND_ALL) {
			send_due(&s, granted, MAX_UNACKED + 2);
			REQUIRE(!ibmf_rmpp_sender_due(&s));
		} else if (event == POLL) {
			ibmf_rmpp_sender_poll(&s);
		} else if (event == SILENCE) {
			deadline = ibmf_rmpp_sender_wait(&s, false, now);
			REQUIRE(deadline <= now + timeout);
			now = max(now, deadline);
			if (ibmf_rmpp_sender_expire(&s, now))
				return;
			REQUIRE(ibmf_rmpp_sender_due(&s));
			REQUIRE(ibmf_rmpp_sender_wait(&s, false, now) > now);
		} else {
			seg = s.sent - fuzz_number(input, width);
			window = seg + fuzz_number(input, width);
			window = max(seg, window);
			granted = max(granted, window);
			if (ibmf_rmpp_sender_ack(&s, seg, window, now))
				return;
		}
		REQUIRE(s.acked <= s.sent);
	}
}
