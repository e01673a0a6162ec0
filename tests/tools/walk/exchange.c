// SPDX-License-Identifier: GPL-2.0-only
/*
 * Plain MADs. That something does not arrive is shown by sending something else after it, so
 * nothing here depends on the machine's speed.
 */
#include <arpa/inet.h>
#include <sys/mman.h>

#include "walk.h"

static struct end asker, server;
static struct message out, in, held;

static void ask(uint32_t tid, uint32_t timeout_ms)
{
	compose(&out, &asker, PLAIN, GET, tid);
	out.hdr.timeout_ms = timeout_ms;
}

static void round_trip(const char *what)
{
	show(what, put(&asker, &out));
	show_next("request", &server, &in);
	turn_round(&in);
	show("answer", put(&server, &in));
	show_next("reply", &asker, &in);
	if (in.mad.tid_low != out.mad.tid_low)
		errx(1, "%s: that is not its reply", what);
}

/* Returns the last @size bytes before a hole in memory. */
static void *before_hole(size_t size)
{
	size_t page_size = sysconf(_SC_PAGESIZE);
	static char *page;

	if (!page) {
		page = mmap(NULL, 2 * page_size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		must(mprotect(page + page_size, page_size, PROT_NONE), "mprotect");
	}
	return page + page_size - size;
}

static void write_torn(const char *what, size_t mad_bytes)
{
	char *buf = before_hole(asker.hdr_size + mad_bytes);

	memcpy(buf, &out.hdr, asker.hdr_size);
	memcpy(buf + asker.hdr_size, &out.mad, mad_bytes);
	show(what, write(asker.fd, buf, asker.hdr_size + MAD_SIZE));
}

static void walk_bad_writes(void)
{
	ask(1, 0);
	show("write nothing", write(asker.fd, &out, 0));
	show("write without memory", write(asker.fd, before_hole(0), 512));
	write_torn("write with a torn MAD header", 20);
	write_torn("write with torn data", 100);
	out.len = 35;
	show("write 35 bytes", put(&asker, &out));
	out.len = MAD_SIZE + 1;
	show("write 257 bytes", put(&asker, &out));
	out.hdr.id = 31;
	show("write to a free id", put(&asker, &out));
	out.hdr.id = 32;
	show("write to id 32", put(&asker, &out));
	compose(&out, &asker, SA, GET, 1);
	out.len = 55;
	if (!getenv("WALK_WHOLE_HEADERS"))
		show("write less than the class header", put(&asker, &out));

	ask(1, 0);
	out.hdr.grh_present = 1;
	out.hdr.gid_index = 200;
	show("write from a GID that is not there", put(&asker, &out));
	if (near.peer.grh_present) {
		out.hdr.grh_present = 0;
		show("write to RoCE without a GID", put(&asker, &out));
	}
}

static void walk_reads(void)
{
	show("read from an empty queue", get(&server, &in, MAD_SIZE));
	show_poll("empty", &server);

	ask(2, 0);
	out.len = 36;
	show("write 36 bytes", put(&asker, &out));
	await(&server);
	show_poll("waiting", &server);
	show("read less than a header", read(server.fd, &in, server.hdr_size - 1));
	show("read 255 bytes", get(&server, &in, MAD_SIZE - 1));
	show("read without memory", read(server.fd, before_hole(0), 512));
	show("read into torn memory", read(server.fd, before_hole(100), 512));
	show("read 256 bytes", get(&server, &in, MAD_SIZE));
	show_message("padded", &in);
	show_poll("empty again", &server);
}

static void walk_addresses(void)
{
	ask(3, AMPLE);
	out.hdr.qkey = htobe32(0x1234);
	out.hdr.length = 5;
	out.hdr.status = 6;
	round_trip("with fields that do not count");
	if (near.peer.grh_present)
		return;

	ask(4, AMPLE);
	out.hdr.sl = 5;
	out.hdr.pkey_index = 3;
	round_trip("on another SL and P_Key");

	ask(5, 0);
	out.hdr.grh_present = 1;
	out.hdr.hop_limit = 9;
	out.hdr.traffic_class = 0x28;
	out.hdr.flow_label = htobe32(0x12345);
	/* The scenario gives the far port fe80::2. */
	inet_pton(AF_INET6, "fe80::2", out.hdr.gid);
	out.hdr.timeout_ms = AMPLE;
	round_trip("with a GRH");
}

static void walk_tids(void)
{
	static const uint32_t tids[] = { 0x7fffffff, 0x80000000, 0xffffffff, 0 };
	uint32_t high;

	for (size_t i = 0; i < ARRAY_SIZE(tids); i++) {
		ask(tids[i], AMPLE);
		round_trip("TID");
	}
	high = in.mad.tid_high;

	ask(6, AMPLE);
	must(put(&asker, &out), "write");
	show("the same TID again", put(&asker, &out));
	out.mad.tid_high = 0;
	out.mad.method = SET;
	show("with another high half and method", put(&asker, &out));
	out.hdr.timeout_ms = 0;
	show("and without a timeout", put(&asker, &out));
	receive(&server, &held);
	show("one agent, one high half", held.mad.tid_high == high);

	compose(&out, &asker, PLAIN + 2, REPORT, 6);
	out.hdr.timeout_ms = AMPLE;
	show("the same TID in another class", put(&asker, &out));
	ask(6, AMPLE);
	out.hdr.id = add_agent(&asker, 0, 0, 0);
	round_trip("the same TID from an agent without a class");
	show("two agents, one high half", in.mad.tid_high == high);

	turn_round(&held);
	held.mad.mgmt_class = PLAIN + 3;
	show("a reply in the wrong class", put(&server, &held));
	held.mad.mgmt_class = PLAIN;
	show("a reply in the right one", put(&server, &held));
	show_next("reply", &asker, &in);
}

static void walk_timeouts(void)
{
	ask(7, BRIEF);
	out.hdr.retries = 2;
	out.hdr.length = 11;
	out.hdr.qkey = htobe32(0x1234);
	show("unanswered", put(&asker, &out));
	for (int i = 0; i < 3; i++)
		show_next("try", &server, &held);
	await(&asker);
	show("read 23 bytes of the notice", get(&asker, &in, 23));
	show("read 24", get(&asker, &in, 24));
	show_message("notice", &in);
	show("its TID is the wire's", in.mad.tid_high == held.mad.tid_high);

	ask(8, AMPLE);
	must(put(&asker, &out), "write");
	turn_round(&held);
	show("a late reply", put(&server, &held));
	show_next("next request", &server, &in);
	turn_round(&in);
	must(put(&server, &in), "write");
	show_next("next reply", &asker, &in);

	ask(9, 0);
	show("without a timeout", put(&asker, &out));
	receive(&server, &in);
	turn_round(&in);
	show("a reply to it", put(&server, &in));
	ask(10, -1);
	round_trip("with a timeout of -1");

	compose(&out, &asker, PLAIN, GET_RESP, 11);
	out.hdr.timeout_ms = BRIEF;
	show("a response with a timeout", put(&asker, &out));
	show_next("notice", &asker, &in);

	compose(&out, &asker, PLAIN, TRAP, 12);
	out.hdr.timeout_ms = AMPLE;
	round_trip("a trap");
}

static void walk_unregister(void)
{
	uint32_t id = 0;

	ask(13, AMPLE);
	must(put(&asker, &out), "write");
	await(&server);
	show("unregister with a request pending",
	     ioctl(asker.fd, IB_USER_MAD_UNREGISTER_AGENT, &id));
	show("no notice", get(&asker, &in, ROOM));
	show("write to it", put(&asker, &out));
	show("unregister with a message unread",
	     ioctl(server.fd, IB_USER_MAD_UNREGISTER_AGENT, &id));
	show_next("unread", &server, &in);
}

static void walk_high_methods(void)
{
	struct ib_user_mad_reg_req req = { .qpn = 1, .mgmt_class = PLAIN, .mgmt_class_version = 1 };
	const unsigned int method = 0x65, bits = 8 * sizeof(long);

	req.method_mask[method / bits] = 1UL << method % bits;
	must(ioctl(server.fd, IB_USER_MAD_REGISTER_AGENT, &req), "register");
	compose(&out, &asker, PLAIN, method - 32, 14);
	must(put(&asker, &out), "write");
	compose(&out, &asker, PLAIN, method, 15);
	must(put(&asker, &out), "write");
	show_next("a method in the mask's last word", &server, &in);
}

void walk_exchange(void)
{
	for (int new_layout = 0; new_layout <= 1; new_layout++) {
		asker = open_end(&near, new_layout);
		server = open_end(&far, new_layout);
		add_agent(&asker, PLAIN, 0, 0);
		add_agent(&server, PLAIN, 0, 1 << GET | 1 << TRAP);

		walk_bad_writes();
		walk_reads();
		walk_addresses();
		walk_tids();
		walk_timeouts();
		walk_high_methods();
		walk_unregister();
		close(asker.fd);
		close(server.fd);
	}
}

static void compose_smp(int mgmt_class, int attr, int hops, uint32_t tid)
{
	uint8_t *smp = (uint8_t *)&out.mad;

	compose(&out, &asker, mgmt_class, GET, tid);
	memset(smp + 24, 0, MAD_SIZE - 24);
	out.hdr.qpn = 0;
	out.hdr.timeout_ms = AMPLE;
	out.mad.attr = htobe16(attr);
	if (mgmt_class == SMP_DIRECTED) {
		out.hdr.lid = 0xffff;
		out.mad.hop_count = hops;
		memset(smp + 32, 0xff, 4);
		smp[128 + 1] = 1;
	}
}

void walk_smp(void)
{
	enum { NODE_INFO = 0x11, SM_INFO = 0x20 };
	struct ib_user_mad_reg_req classless = {};

	asker = open_end(&near, true);
	server = open_end(&far, true);
	must(ioctl(asker.fd, IB_USER_MAD_REGISTER_AGENT, &classless), "register");

	for (int hops = 0; hops <= 1; hops++) {
		compose_smp(SMP_DIRECTED, NODE_INFO, hops, 1 + hops);
		show("directed", put(&asker, &out));
		show_next("NodeInfo", &asker, &in);
	}
	compose_smp(SMP_DIRECTED, NODE_INFO, 0, 8);
	out.hdr.timeout_ms = 0;
	show("to this port, without a timeout", put(&asker, &out));
	show_next("NodeInfo", &asker, &in);
	compose_smp(SMP_LID, NODE_INFO, 0, 3);
	show("LID-routed", put(&asker, &out));
	show_next("NodeInfo", &asker, &in);
	compose_smp(SMP_DIRECTED, NODE_INFO, 64, 4);
	show("too many hops", put(&asker, &out));

	compose_smp(SMP_DIRECTED, SM_INFO, 1, 5);
	out.mad.method = TRAP;
	out.hdr.timeout_ms = BRIEF;
	out.hdr.retries = 1;
	show("to no subnet manager", put(&asker, &out));
	show_next("notice", &asker, &in);

	add_agent(&server, SMP_DIRECTED, 0, 1 << GET);
	compose_smp(SMP_DIRECTED, SM_INFO, 1, 6);
	show("to a subnet manager", put(&asker, &out));
	show_next("request", &server, &in);
	turn_round(&in);
	in.mad.status = htobe16(0x8000);
	show("answer", put(&server, &in));
	show_next("reply", &asker, &in);

	add_agent(&asker, SMP_DIRECTED, 0, 1 << GET);
	compose_smp(SMP_DIRECTED, SM_INFO, 0, 7);
	show("to one on this port", put(&asker, &out));
	show_next("request", &asker, &in);
	close(asker.fd);
	close(server.fd);
}
