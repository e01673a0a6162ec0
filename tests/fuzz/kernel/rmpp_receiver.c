// SPDX-License-Identifier: GPL-2.0-only
/* Any series of RMPP headers: a finished message has had each of its bytes written exactly once. */
#include "drivers/core/transfer/rmpp.c"
#include "fuzz.h"

#define MAX_SEGMENTS 1024

/* Mostly near what the receiver expects, or else the fuzzer would never get past a window. */
static void make_header(struct input *input, struct ib_rmpp_hdr *hdr, u32 received)
{
	u8 form = fuzz_number(input, 1);
	u32 seg = form & 1 ? fuzz_number(input, 4) : received + 1 + form / 16 * (form & 8 ? 5 : 1);

	*hdr = (struct ib_rmpp_hdr){
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = IB_MGMT_RMPP_TYPE_DATA,
		.rmpp_rtime_flags = seg == 1 ? IB_MGMT_RMPP_FLAG_FIRST : 0,
		.seg_num = cpu_to_be32(seg),
	};
	if (form & 2) {
		hdr->rmpp_rtime_flags = fuzz_number(input, 1);
		hdr->paylen_newwin = cpu_to_be32(fuzz_number(input, form & 4 ? 4 : 1));
	} else if (form & 4) {
		hdr->rmpp_version = fuzz_number(input, 1);
		hdr->rmpp_type = fuzz_number(input, 1);
		hdr->rmpp_status = fuzz_number(input, 1);
	}
}

void fuzz(struct input *input)
{
	static const struct ibmf_rmpp_shape shapes[] = {
		{ 40, 216 }, { 56, 200 }, { 64, 192 }, { 40, 2008 },
	};
	struct ibmf_rmpp_shape shape = shapes[fuzz_number(input, 1) % ARRAY_SIZE(shapes)];
	u32 limit = shape.seg_len * (MAX_SEGMENTS - 1) - fuzz_number(input, 2);
	u32 carried = shape.seg_len - (fuzz_number(input, 1) == 1);
	bool stored[MAX_SEGMENTS] = {};
	struct ibmf_rmpp_receiver r;
	u32 total = 0, end = 0;

	ibmf_rmpp_receiver_init(&r, shape, limit);
	while (input->len) {
		struct ibmf_rmpp_verdict verdict;
		struct ib_rmpp_hdr hdr;
		u32 window = r.window;

		make_header(input, &hdr, r.received);
		if (ibmf_rmpp_check(&hdr) || hdr.rmpp_type != IB_MGMT_RMPP_TYPE_DATA)
			continue;
		if (ibmf_rmpp_receiver_data(&r, &hdr, carried, &verdict))
			return;
		if (verdict.store) {
			REQUIRE(verdict.len <= carried && verdict.offset <= limit);
			REQUIRE(!stored[verdict.offset / shape.seg_len]);
			stored[verdict.offset / shape.seg_len] = true;
			total += verdict.len;
			end = max(end, verdict.offset + verdict.len);
		}
		REQUIRE(end <= ibmf_rmpp_receiver_len(&r) && ibmf_rmpp_receiver_len(&r) <= limit);
		REQUIRE(end <= total + IBMF_RMPP_WINDOW * shape.seg_len);
		REQUIRE(r.window >= window && r.window - r.received <= IBMF_RMPP_WINDOW);
		REQUIRE(r.window == window || verdict.ack);
		if (ibmf_rmpp_receiver_done(&r))
			REQUIRE(total == end && end == ibmf_rmpp_receiver_len(&r));
	}
}
