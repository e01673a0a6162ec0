// SPDX-License-Identifier: GPL-2.0-only
/*
 * The reliable multi-packet protocol (IBA volume 1, section 13.6).
 *
 * The protocol's own answer to loss is a timeout and resending the window. We
 * do better with the same packets, each of which any peer must already expect:
 *
 * - The receiver extends the window when half is used, so one ACK can be lost
 *   for nothing. It keeps what comes out of order, and reports a hole at once
 *   with an ACK that does not extend the window.
 * - The sender takes such an ACK as a request for the one segment after it. So
 *   where it can, the ACK for a repeated segment does extend the window.
 * - After a silence of a few round trips the sender repeats the first segment
 *   that is missing, then one that is not. Every receiver answers the latter,
 *   Linux's included, which tells where the next hole is. If the same window
 *   falls silent again, all the rest of it is sent anew.
 */
#include "rmpp.h"

#define MIN_RTO		(4 * NSEC_PER_MSEC)
#define FIRST_RTO	(100 * NSEC_PER_MSEC)
/* Backing off leaves room for this many tries before timeout runs out. */
#define MIN_TRIES	8
/* Of the back-off, progress keeps this much, in case it was the round trip that grew. */
#define KEPT_BACKOFF	4
/* However much the peer grants, a burst of segments has to end. */
#define MAX_UNACKED	1024

static bool status_suits_type(const struct ib_rmpp_hdr *hdr)
{
	if (hdr->rmpp_type == IB_MGMT_RMPP_TYPE_STOP)
		return hdr->rmpp_status == IB_MGMT_RMPP_STATUS_RESX;
	if (hdr->rmpp_type == IB_MGMT_RMPP_TYPE_ABORT)
		return hdr->rmpp_status >= IB_MGMT_RMPP_STATUS_ABORT_MIN &&
		       hdr->rmpp_status <= IB_MGMT_RMPP_STATUS_ABORT_MAX;
	return hdr->rmpp_status == IB_MGMT_RMPP_STATUS_SUCCESS;
}

/* What can be wrong with a packet whatever transfer it belongs to. */
u8 ibmf_rmpp_check(const struct ib_rmpp_hdr *hdr)
{
	bool first = hdr->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_FIRST;
	u32 seg = be32_to_cpu(hdr->seg_num);

	if (hdr->rmpp_version != IB_MGMT_RMPP_VERSION)
		return IB_MGMT_RMPP_STATUS_UNV;
	if (hdr->rmpp_type < IB_MGMT_RMPP_TYPE_DATA || hdr->rmpp_type > IB_MGMT_RMPP_TYPE_ABORT)
		return IB_MGMT_RMPP_STATUS_BADT;
	if (!status_suits_type(hdr))
		return IB_MGMT_RMPP_STATUS_BAD_STATUS;
	if (hdr->rmpp_type == IB_MGMT_RMPP_TYPE_DATA && (first ? seg != 1 : seg <= 1))
		return IB_MGMT_RMPP_STATUS_BAD_SEG;
	if (hdr->rmpp_type == IB_MGMT_RMPP_TYPE_ACK && be32_to_cpu(hdr->paylen_newwin) < seg)
		return IB_MGMT_RMPP_STATUS_W2S;
	return 0;
}

/* PayloadLength counts this in every segment, as well as the data. */
static u32 class_hdr_len(struct ibmf_rmpp_shape shape)
{
	return shape.hdr_len - IB_MGMT_RMPP_HDR;
}

u32 ibmf_rmpp_segments(struct ibmf_rmpp_shape shape, u32 data_len)
{
	return data_len ? DIV_ROUND_UP(data_len, shape.seg_len) : 1;
}

/* Writes the RMPP header of a segment, and returns the length of its data. */
u32 ibmf_rmpp_fill(struct ib_rmpp_hdr *hdr, struct ibmf_rmpp_shape shape, u32 data_len, u32 seg)
{
	u32 left = data_len - (seg - 1) * shape.seg_len;
	u8 flags = IB_MGMT_RMPP_FLAG_ACTIVE;
	u32 payload = 0;

	if (seg == 1) {
		flags |= IB_MGMT_RMPP_FLAG_FIRST;
		payload = data_len + ibmf_rmpp_segments(shape, data_len) * class_hdr_len(shape);
	}
	if (left <= shape.seg_len) {
		flags |= IB_MGMT_RMPP_FLAG_LAST;
		payload = left + class_hdr_len(shape);
	}
	*hdr = (struct ib_rmpp_hdr){
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = IB_MGMT_RMPP_TYPE_DATA,
		.rmpp_rtime_flags = IB_MGMT_RMPP_NO_RESPTIME << 3 | flags,
		.seg_num = cpu_to_be32(seg),
		.paylen_newwin = cpu_to_be32(payload),
	};
	return min(left, shape.seg_len);
}

static s64 base_rto(const struct ibmf_rmpp_sender *s)
{
	if (s->rtt)
		return MIN_RTO + 2 * s->rtt;
	return clamp_t(s64, s->timeout / MIN_TRIES, MIN_RTO, FIRST_RTO);
}

/* @rtt is from an earlier transfer to the same peer, or 0. */
void ibmf_rmpp_sender_init(struct ibmf_rmpp_sender *s, u32 segments, s64 rtt, s64 timeout,
			   ktime_t now)
{
	*s = (struct ibmf_rmpp_sender){
		.segments = segments,
		.window = 1,
		.next = 1,
		.since = now,
		.progress_at = now,
		.rtt = rtt,
		.timeout = timeout,
	};
	s->rto = base_rto(s);
}

/* The segment to send now, or 0. */
u32 ibmf_rmpp_sender_due(const struct ibmf_rmpp_sender *s)
{
	if (s->repair)
		return s->repair;
	if (s->next <= min3(s->window, s->segments, s->acked + MAX_UNACKED))
		return s->next;
	return s->poll;
}

/* Records that the due segment has gone, and says whether it had gone before. */
bool ibmf_rmpp_sender_sent(struct ibmf_rmpp_sender *s, u32 seg)
{
	if (seg == s->repair) {
		s->repair = 0;
		s->echo = s->sent;
	}
	if (seg == s->poll)
		s->poll = 0;
	if (seg == s->next)
		s->next++;
	if (seg <= s->sent)
		return true;
	s->sent = seg;
	return false;
}

/* Makes a segment due even though nothing seems lost. */
void ibmf_rmpp_sender_poll(struct ibmf_rmpp_sender *s)
{
	if (!ibmf_rmpp_sender_due(s))
		s->poll = s->sent;
}

/* After sending what could be sent: when to call ibmf_rmpp_sender_expire(). */
ktime_t ibmf_rmpp_sender_wait(struct ibmf_rmpp_sender *s, bool has_sent, ktime_t now)
{
	if (has_sent)
		s->since = now;
	return min(s->since + s->rto, s->progress_at + s->timeout);
}

static void progress(struct ibmf_rmpp_sender *s, u32 seg, ktime_t now)
{
	if (s->backed_off) {
		/* This may answer any try, so the gap is only the least that the round trip is. */
		if (s->rtt)
			s->rtt = max_t(s64, now - s->since, s->rtt);
		s->rto = min(s->rto, KEPT_BACKOFF * base_rto(s));
	} else {
		/* ACKs come in bunches, so it is the longer gaps that the timeout must outlast. */
		s->rtt = max_t(s64, now - s->since, s->rtt - s->rtt / 8) ?: 1;
		s->rto = base_rto(s);
	}
	s->backed_off = false;
	s->acked = seg;
	s->next = max(s->next, seg + 1);
	s->repair = 0;
	s->poll = 0;
	s->since = now;
	s->progress_at = now;
}

u8 ibmf_rmpp_sender_ack(struct ibmf_rmpp_sender *s, u32 seg, u32 window, ktime_t now)
{
	bool extends = window > s->window;

	if (seg > s->sent)
		return IB_MGMT_RMPP_STATUS_S2B;
	if (seg < s->acked || window < s->window)
		return 0;
	s->window = window;
	if (seg > s->acked)
		progress(s, seg, now);
	/* An ACK for segment 0 turns the direction round, and tells of no hole. */
	if (extends || !seg || seg == s->sent)
		return 0;
	/* A needless repair draws an ACK too. Were that answered, the repeats would never end. */
	if (seg == s->echo) {
		s->echo = 0;
	} else if (s->repaired != seg + 1 || now - s->repaired_at > 2 * s->rtt) {
		s->repair = seg + 1;
		s->repaired = seg + 1;
		s->repaired_at = now;
	}
	return 0;
}

u8 ibmf_rmpp_sender_expire(struct ibmf_rmpp_sender *s, ktime_t now)
{
	if (now - s->progress_at >= s->timeout)
		return IB_MGMT_RMPP_STATUS_TMR;
	if (s->acked < s->recover)
		s->next = s->acked + 1;
	else if (s->acked < s->sent)
		s->repair = s->acked + 1;
	s->poll = s->acked;
	s->recover = s->sent;
	s->rto = max(min(2 * s->rto, s->timeout / MIN_TRIES), base_rto(s));
	s->backed_off = true;
	s->since = now;
	return 0;
}

void ibmf_rmpp_receiver_init(struct ibmf_rmpp_receiver *r, struct ibmf_rmpp_shape shape, u32 limit)
{
	*r = (struct ibmf_rmpp_receiver){
		.shape = shape,
		.limit = limit,
		.grant = IBMF_RMPP_WINDOW,
		.window = 1,
	};
}

/* The length of the data, or the limit while that is unknown. */
u32 ibmf_rmpp_receiver_len(const struct ibmf_rmpp_receiver *r)
{
	return r->last ? (r->last - 1) * r->shape.seg_len + r->last_len : r->limit;
}

/* Both the announced total and the Last segment say where the message ends. */
static u8 learn_end(struct ibmf_rmpp_receiver *r, u32 last, u32 payload)
{
	u32 len = payload - class_hdr_len(r->shape);

	if (len > r->shape.seg_len || (!r->last && last <= r->received + fls64(r->ahead)))
		return IB_MGMT_RMPP_STATUS_BAD_LEN;
	if (r->last)
		return last == r->last && len == r->last_len ? 0 : IB_MGMT_RMPP_STATUS_BAD_LEN;
	if ((u64)(last - 1) * r->shape.seg_len + len > r->limit)
		return IB_MGMT_RMPP_STATUS_RESX;
	r->last = last;
	r->last_len = len;
	return 0;
}

static u8 check_length(struct ibmf_rmpp_receiver *r, u32 seg, bool is_last, u32 payload)
{
	u32 full = r->shape.seg_len + class_hdr_len(r->shape);
	u8 status;

	if (is_last)
		return learn_end(r, seg, payload);
	if (seg == 1 && payload) {
		status = learn_end(r, (payload - 1) / full + 1, (payload - 1) % full + 1);
		if (status)
			return status;
	}
	if (r->last)
		return seg < r->last ? 0 : IB_MGMT_RMPP_STATUS_BAD_LEN;
	return (u64)seg * r->shape.seg_len > r->limit ? IB_MGMT_RMPP_STATUS_RESX : 0;
}

static bool should_ack(struct ibmf_rmpp_receiver *r, u32 seg, bool had_hole)
{
	if (ibmf_rmpp_receiver_done(r))
		return true;
	if (r->ahead) {
		bool news = r->reported != r->received;

		/* The sender falls silent after these two, so say it again, in case. */
		r->reported = r->received;
		return news || seg == r->window || seg == r->last;
	}
	if (r->window - r->received <= r->grant / 2 && (!r->last || r->window < r->last)) {
		r->window = r->received + r->grant;
		return true;
	}
	/* A repair travels behind all that was sent before it, so any of that is lost too. */
	return had_hole;
}

/* @hdr has passed ibmf_rmpp_check(), and its packet has @carried bytes after the headers. */
u8 ibmf_rmpp_receiver_data(struct ibmf_rmpp_receiver *r, const struct ib_rmpp_hdr *hdr, u32 carried,
			   struct ibmf_rmpp_verdict *verdict)
{
	bool is_last = hdr->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_LAST;
	u32 seg = be32_to_cpu(hdr->seg_num);
	bool had_hole = r->ahead;
	u8 status;

	*verdict = (struct ibmf_rmpp_verdict){ .ack = seg <= r->received };
	if (verdict->ack && !had_hole)
		r->window = r->received + r->grant;
	if (verdict->ack || ibmf_rmpp_receiver_done(r) || seg > r->window ||
	    r->ahead & BIT_ULL(seg - r->received - 1))
		return 0;
	status = check_length(r, seg, is_last, be32_to_cpu(hdr->paylen_newwin));
	if (status)
		return status;
	verdict->offset = (seg - 1) * r->shape.seg_len;
	verdict->len = is_last ? r->last_len : r->shape.seg_len;
	if (verdict->len > carried)
		return IB_MGMT_RMPP_STATUS_BAD_LEN;
	verdict->store = true;

	r->ahead |= BIT_ULL(seg - r->received - 1);
	for (; r->ahead & 1; r->ahead >>= 1)
		r->received++;
	verdict->ack = should_ack(r, seg, had_hole);
	return 0;
}
