// SPDX-License-Identifier: GPL-2.0-only
/* Messages of more than 256 bytes: RMPP in the kernel, RMPP in the program, and Omni-Path. */
#include "walk.h"

static struct end asker, server;
static struct message out, in;

static void open_both(int asker_rmpp, int server_rmpp)
{
	asker = open_end(&near, true);
	server = open_end(&far, true);
	add_agent(&asker, VENDOR, asker_rmpp, 0);
	add_agent(&server, VENDOR, server_rmpp, 1 << GET);
}

static void close_both(void)
{
	close(asker.fd);
	close(server.fd);
}

static void ask(uint32_t tid, size_t len, uint32_t timeout_ms)
{
	compose(&out, &asker, VENDOR, GET, tid);
	out.len = len;
	out.hdr.timeout_ms = timeout_ms;
	out.mad.rmpp_flags = ACTIVE;
}

static void echo(const char *what)
{
	/* A slow machine may take more than RMPP's two seconds over an ACK. */
	out.hdr.retries = 30;
	show(what, put(&asker, &out));
	show_next("request", &server, &in);
	turn_round(&in);
	in.hdr.retries = 30;
	show("answer", put(&server, &in));
	show_next("reply", &asker, &in);
}

static void walk_kernel_rmpp(void)
{
	static const size_t sizes[] = { VENDOR_HDR, 41, 256, 257, 472, 473, 20000 };

	open_both(1, 1);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		ask(i, sizes[i], AMPLE);
		echo("RMPP");
	}

	ask(10, 1000, AMPLE);
	memset(&out.mad.rmpp_version, 0xff, 12);
	echo("rubbish in an active header");
	ask(11, 100, AMPLE);
	memset(&out.mad.rmpp_version, 0xfe, 12);
	echo("rubbish in an inactive one");

	out.len = MAD_SIZE + 1;
	show("long but inactive", put(&asker, &out));
	ask(12, VENDOR_HDR - 1, 0);
	if (!getenv("WALK_WHOLE_HEADERS"))
		show("less than the class header", put(&asker, &out));
	compose(&out, &asker, PLAIN, GET, 13);
	show("a class without RMPP", put(&asker, &out));

	ask(14, 1000, 0);
	out.hdr.retries = 30;
	show("one way", put(&asker, &out));
	await(&server);
	show("read 255 bytes", get(&server, &in, 255));
	show("read 256 bytes", get(&server, &in, 256));
	show_message("first segment", &in);
	show("read 999 bytes", get(&server, &in, 999));
	show_message("first segment", &in);
	show("read 1000 bytes", get(&server, &in, 1000));
	show_message("whole", &in);

	ask(15, 100, 0);
	out.hdr.retries = 30;
	show("one short segment", put(&asker, &out));
	await(&server);
	show("read 99 bytes", get(&server, &in, 99));
	show("read 100 bytes", get(&server, &in, 100));

	ask(16, 1000, BRIEF);
	out.mad.method = REPORT;
	show("unacknowledged", put(&asker, &out));
	show_next("notice", &asker, &in);
	close_both();
}

/* Nobody has this TID's high half, so these responses stay pending for lack of ACKs. */
static void walk_pending_responses(void)
{
	open_both(1, 1);
	compose(&out, &server, VENDOR, GET_RESP, 20);
	out.mad.rmpp_flags = ACTIVE;
	out.len = 1000;
	out.hdr.retries = 300;
	show("a response", put(&server, &out));
	show("the same again", put(&server, &out));
	out.mad.rmpp_flags = 0;
	out.len = MAD_SIZE;
	show("the same, but plain", put(&server, &out));
	out.hdr.id = add_agent(&server, 0, 0, 0);
	show("the same from another agent", put(&server, &out));
	out.mad.rmpp_flags = ACTIVE;
	show("the same as user RMPP", put(&server, &out));
	out.hdr.id = 0;
	if (!near.peer.grh_present) {
		out.hdr.sl = 1;
		show("the same on another SL", put(&server, &out));
		out.hdr.lid = htobe16(99);
		show("the same to another LID", put(&server, &out));
	}

	compose(&out, &server, VENDOR, GET_RESP, 21);
	out.mad.rmpp_flags = ACTIVE;
	show("a response without timeout or retries", put(&server, &out));
	show_next("notice", &server, &in);
	close_both();
}

static void set_rmpp(struct message *msg, int type, int flags, uint32_t segment, uint32_t value)
{
	msg->mad.rmpp_version = 1;
	msg->mad.rmpp_type = type;
	msg->mad.rmpp_flags = ACTIVE | flags;
	msg->mad.segment = htobe32(segment);
	msg->mad.length_or_window = htobe32(value);
	msg->len = MAD_SIZE;
}

/* Skips the repeats that a slow machine provokes. */
static void receive_segment(const struct end *end, int type, uint32_t segment)
{
	do
		receive(end, &in);
	while (in.mad.rmpp_type != type || be32toh(in.mad.segment) != segment);
}

static void walk_user_receiver(void)
{
	open_both(1, 0);
	ask(30, 600, 0);
	out.hdr.retries = 30;
	must(put(&asker, &out), "write");
	for (uint32_t segment = 1; segment <= 3; segment++) {
		receive_segment(&server, RMPP_DATA, segment);
		show_message("the kernel's segment", &in);
		turn_round(&in);
		set_rmpp(&in, RMPP_ACK, 0, segment, segment + 1);
		show("ACK", put(&server, &in));
	}

	ask(31, 600, AMPLE);
	out.hdr.retries = 30;
	must(put(&asker, &out), "write");
	receive_segment(&server, RMPP_DATA, 1);
	turn_round(&in);
	set_rmpp(&in, RMPP_ABORT, 0, 0, 0);
	in.mad.rmpp_status = 118;
	show("ABORT", put(&server, &in));
	compose(&out, &asker, VENDOR, GET, 32);
	out.hdr.timeout_ms = AMPLE;
	must(put(&asker, &out), "write");
	receive_segment(&server, 0, 0);
	turn_round(&in);
	must(put(&server, &in), "write");
	show_next("what the sender reads after an abort", &asker, &in);
	close_both();
}

static void walk_user_sender(void)
{
	struct ib_user_mad_reg_req2 req = {
		.qpn = 1, .mgmt_class = VENDOR, .mgmt_class_version = 1, .oui = OUI,
		.rmpp_version = 1, .flags = IB_USER_MAD_USER_RMPP,
	};

	open_both(0, 1);
	must(ioctl(asker.fd, IB_USER_MAD_REGISTER_AGENT2, &req), "register");
	for (uint32_t id = 0; id <= req.id; id++) {
		ask(40 + id, MAD_SIZE + 1, 0);
		out.hdr.id = id;
		show("too long for user RMPP", put(&asker, &out));

		set_rmpp(&out, RMPP_DATA, FIRST, 1, 220 + 104);
		show("first segment", put(&asker, &out));
		receive_segment(&asker, RMPP_ACK, 1);
		printf("an ACK for no request reaches agent %u\n", in.hdr.id);
		set_rmpp(&out, RMPP_DATA, LAST, 2, 104);
		out.hdr.timeout_ms = AMPLE;
		show("last segment", put(&asker, &out));
		receive_segment(&asker, RMPP_ACK, 2);
		printf("an ACK for a request reaches agent %u\n", in.hdr.id);
		show_next("reassembled", &server, &in);

		ask(50, MAD_SIZE, AMPLE);
		out.hdr.id = id;
		out.mad.method = REPORT;
		set_rmpp(&out, RMPP_DATA, FIRST, 1, 0);
		show("an active packet", put(&asker, &out));
		show("another with its TID", put(&asker, &out));
		out.mad.rmpp_flags = 0;
		show("an inactive one with its TID", put(&asker, &out));

		compose(&out, &asker, PLAIN, GET, 51);
		out.hdr.id = id;
		show("a class without RMPP", put(&asker, &out));
	}
	close_both();
}

void walk_rmpp(void)
{
	walk_kernel_rmpp();
	walk_pending_responses();
	walk_user_receiver();
	walk_user_sender();
}

void walk_jumbo(void)
{
	static const size_t sizes[] = { 300, 2048, 2049, 5000 };

	open_both(1, 1);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		ask(i, sizes[i], AMPLE);
		out.mad.base_version = 0x80;
		out.mad.rmpp_flags = sizes[i] > 2048 ? ACTIVE : 0;
		echo("Omni-Path");
	}
	out.mad.rmpp_flags = 0;
	out.len = 2049;
	show("2049 bytes without RMPP", put(&asker, &out));

	ask(10, 5000, 0);
	out.mad.base_version = 0x80;
	out.hdr.retries = 30;
	must(put(&asker, &out), "write");
	await(&server);
	show("read 2047 bytes", get(&server, &in, 2047));
	show("read 2048 bytes", get(&server, &in, 2048));
	show_message("first segment", &in);
	close_both();
}

/* What ibmf_umad does otherwise on purpose. Documentation/umad.rst has the reasons. */
void walk_differences(void)
{
	size_t huge = sizeof(out.hdr) + VENDOR_HDR + (64 << 20) + 1;
	void *buf = calloc(1, huge);

	open_both(1, 0);
	ask(1, VENDOR_HDR, 0);
	memcpy(buf, &out, sizeof(out.hdr) + VENDOR_HDR);
	show("more than 64 MiB", write(asker.fd, buf, huge));
	free(buf);

	out.mad.method = GET_RESP;
	show("an RMPP response whose ACKs nobody would get", put(&asker, &out));
	compose(&out, &server, SMP_LID, GET, 2);
	show("an SMP from QP1", put(&server, &out));

	ask(3, MAD_SIZE, 0);
	must(put(&asker, &out), "write");
	receive(&server, &in);
	show("RMPP response time", in.mad.rmpp_flags >> 3);
	close_both();

	asker = open_end(&near, true);
	add_agent(&asker, SMP_DIRECTED, 0, 0);
	compose(&out, &asker, SMP_DIRECTED, TRAP, 4);
	memset(&out.mad.length_or_window, 0xff, 4);
	out.hdr.timeout_ms = BRIEF;
	must(put(&asker, &out), "write");
	receive(&asker, &in);
	printf("an unanswered SMP of no hops: %s\n", strerrorname_np(in.hdr.status));
	close(asker.fd);
	show_lookup("issm", 1);
}
