/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * RMPP's two state machines. They see numbers and never packets, buffers or a
 * clock, so that a test can put any network between them. A function that
 * returns a u8 returns 0, or the status with which to end the transfer.
 */
#ifndef IBMF_RMPP_H
#define IBMF_RMPP_H

#include <linux/ktime.h>
#include <rdma/ib_mad.h>

/* Segments that a receiver grants ahead at most; one bit each in a u64. */
#define IBMF_RMPP_WINDOW 64

/* How a class and a MAD size cut a message up. */
struct ibmf_rmpp_shape {
	u32 hdr_len;			/* what repeats in each segment */
	u32 seg_len;			/* a segment's data */
};

struct ibmf_rmpp_sender {
	u32 segments;
	u32 acked;
	u32 window;			/* the last segment that may be sent */
	u32 next;			/* in sequence */
	u32 sent;			/* the highest so far */
	u32 repair;			/* to send before the sequence goes on, or 0 */
	u32 poll;			/* to send after it, for the ACK that it draws, or 0 */
	u32 repaired;			/* the latest repair that an ACK asked for */
	u32 echo;			/* sent, as of the latest repair, or 0 */
	u32 recover;			/* sent, as of the latest silence */
	bool backed_off;		/* so the next ACK does not time the round trip */
	ktime_t repaired_at;
	ktime_t since;			/* the latest progress or sending */
	ktime_t progress_at;
	s64 rtt;
	s64 rto;
	s64 timeout;			/* for progress of any kind */
};

struct ibmf_rmpp_receiver {
	struct ibmf_rmpp_shape shape;
	u32 limit;			/* on the data, in bytes */
	u32 grant;			/* the window's size, which the caller may lower */
	u32 received;			/* in order */
	u32 window;
	u64 ahead;			/* bit n: segment received + 1 + n is here */
	u32 last;			/* 0 while unknown */
	u32 last_len;			/* its data */
	u32 reported;			/* received, as of the latest ACK for a hole */
};

/* What the caller must do about a segment, in this order. */
struct ibmf_rmpp_verdict {
	bool store;
	u32 offset;			/* in the message's data */
	u32 len;
	bool ack;			/* with the receiver's received and window */
};

u8 ibmf_rmpp_check(const struct ib_rmpp_hdr *hdr);

u32 ibmf_rmpp_segments(struct ibmf_rmpp_shape shape, u32 data_len);
u32 ibmf_rmpp_fill(struct ib_rmpp_hdr *hdr, struct ibmf_rmpp_shape shape, u32 data_len, u32 seg);

void ibmf_rmpp_sender_init(struct ibmf_rmpp_sender *s, u32 segments, s64 rtt, s64 timeout,
			   ktime_t now);
u32 ibmf_rmpp_sender_due(const struct ibmf_rmpp_sender *s);
bool ibmf_rmpp_sender_sent(struct ibmf_rmpp_sender *s, u32 seg);
void ibmf_rmpp_sender_poll(struct ibmf_rmpp_sender *s);
ktime_t ibmf_rmpp_sender_wait(struct ibmf_rmpp_sender *s, bool has_sent, ktime_t now);
u8 ibmf_rmpp_sender_ack(struct ibmf_rmpp_sender *s, u32 seg, u32 window, ktime_t now);
u8 ibmf_rmpp_sender_expire(struct ibmf_rmpp_sender *s, ktime_t now);

static inline bool ibmf_rmpp_sender_done(const struct ibmf_rmpp_sender *s)
{
	return s->acked == s->segments;
}

void ibmf_rmpp_receiver_init(struct ibmf_rmpp_receiver *r, struct ibmf_rmpp_shape shape, u32 limit);
u8 ibmf_rmpp_receiver_data(struct ibmf_rmpp_receiver *r, const struct ib_rmpp_hdr *hdr, u32 carried,
			   struct ibmf_rmpp_verdict *verdict);
u32 ibmf_rmpp_receiver_len(const struct ibmf_rmpp_receiver *r);

static inline bool ibmf_rmpp_receiver_done(const struct ibmf_rmpp_receiver *r)
{
	return r->last && r->received == r->last;
}

#endif
