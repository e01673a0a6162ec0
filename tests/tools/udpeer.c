// SPDX-License-Identifier: GPL-2.0-only
/* A MAD peer on the stock libibverbs: one UD QP on a RoCE port, which asks or echoes. */
// build: tests/tools/peer/echo.c tests/tools/peer/options.c -libverbs
#include <err.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "peer/peer.h"

enum { SLOTS = 512 };

struct slot {
	struct ibv_grh grh;
	uint8_t mad[MAD_SIZE];
};

static struct slot slots[SLOTS + 1];	/* the last is for sending */
static struct ibv_comp_channel *channel;
static struct ibv_cq *send_cq, *recv_cq;
static struct ibv_pd *pd;
static struct ibv_mr *mr;
static struct ibv_qp *qp;

static void *need(void *object, const char *what)
{
	if (!object)
		err(1, "%s", what);
	return object;
}

static void check(int error, const char *what)
{
	if (error)
		errx(1, "%s: %s", what, strerror(error));
}

static struct ibv_context *open_device(void)
{
	struct ibv_device **list = need(ibv_get_device_list(NULL), "list the devices");

	for (; *list; list++)
		if (!strcmp(ibv_get_device_name(*list), opt.device))
			return need(ibv_open_device(*list), opt.device);
	errx(1, "libibverbs has no device %s", opt.device);
}

static void post_slot(uint64_t index)
{
	struct ibv_sge sge = { (uintptr_t)&slots[index], sizeof(*slots), mr->lkey };
	struct ibv_recv_wr wr = { .wr_id = index, .sg_list = &sge, .num_sge = 1 }, *bad;

	check(ibv_post_recv(qp, &wr, &bad), "post a receive");
}

static void move_qp(enum ibv_qp_state state, int mask)
{
	struct ibv_qp_attr attr = {
		.qp_state = state, .port_num = opt.port, .pkey_index = opt.pkey_index,
		.qkey = opt.qkey,
	};

	check(ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask), "modify the QP");
}

static void create_qp(void)
{
	struct ibv_context *context = open_device();
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_UD, .sq_sig_all = 1,
		.cap.max_send_wr = 1, .cap.max_send_sge = 1,
		.cap.max_recv_wr = SLOTS, .cap.max_recv_sge = 1,
	};

	pd = need(ibv_alloc_pd(context), "allocate a PD");
	mr = need(ibv_reg_mr(pd, slots, sizeof(slots), IBV_ACCESS_LOCAL_WRITE), "register memory");
	channel = need(ibv_create_comp_channel(context), "create a channel");
	send_cq = need(ibv_create_cq(context, 1, NULL, channel, 0), "create a CQ");
	recv_cq = need(ibv_create_cq(context, SLOTS, NULL, channel, 0), "create a CQ");
	init.send_cq = send_cq;
	init.recv_cq = recv_cq;
	qp = need(ibv_create_qp(pd, &init), "create a QP");
	move_qp(IBV_QPS_INIT, IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY);
	for (int i = 0; i < SLOTS; i++)
		post_slot(i);
	move_qp(IBV_QPS_RTR, 0);
	move_qp(IBV_QPS_RTS, IBV_QP_SQ_PSN);
}

/* False once @deadline has passed or @stop_fd is readable; either may be -1. */
static bool await(struct ibv_cq *cq, struct ibv_wc *wc, long deadline, int stop_fd)
{
	struct pollfd fds[] = { { channel->fd, POLLIN, 0 }, { stop_fd, POLLIN, 0 } };
	struct ibv_cq *woken;
	void *unused;

	for (;;) {
		long wait = deadline < 0 ? -1 : deadline - now_ms();
		int polled;

		check(ibv_req_notify_cq(cq, 0), "arm a CQ");
		polled = ibv_poll_cq(cq, 1, wc);
		if (polled < 0 || (polled && wc->status))
			errx(1, "%s", polled < 0 ? "poll a CQ" : ibv_wc_status_str(wc->status));
		if (polled)
			return true;
		if ((deadline >= 0 && wait <= 0) || poll(fds, 2, wait) <= 0 || fds[1].revents)
			return false;
		if (ibv_get_cq_event(channel, &woken, &unused))
			err(1, "read the channel");
		ibv_ack_cq_events(woken, 1);
	}
}

static void send_mad(struct ibv_ah *ah, uint32_t qpn, const uint8_t *mad)
{
	struct ibv_sge sge = { (uintptr_t)mad, MAD_SIZE, mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.opcode = IBV_WR_SEND, .sg_list = &sge, .num_sge = 1,
		.wr.ud = { .ah = ah, .remote_qpn = qpn, .remote_qkey = opt.qkey },
	};
	struct ibv_wc wc;

	check(ibv_post_send(qp, &wr, &bad), "post a send");
	await(send_cq, &wc, -1, -1);
}

/* Late replies to earlier requests are passed over. */
static bool await_reply(struct tally *tally, uint32_t n)
{
	long deadline = now_ms() + opt.timeout;
	bool found = false;
	struct ibv_wc wc;

	while (!found && await(recv_cq, &wc, deadline, -1)) {
		found = request_number(slots[wc.wr_id].mad) == n;
		if (found)
			judge_reply(tally, slots[wc.wr_id].mad, wc.byte_len - sizeof(slots->grh));
		post_slot(wc.wr_id);
	}
	return found;
}

static int request(void)
{
	struct ibv_ah_attr attr = {
		.is_global = 1, .port_num = opt.port, .sl = opt.sl,
		.grh = { .sgid_index = opt.gid_index, .hop_limit = 64 },
	};
	struct tally tally = {};
	struct ibv_ah *ah;

	memcpy(attr.grh.dgid.raw, &opt.gid, sizeof(opt.gid));
	ah = need(ibv_create_ah(pd, &attr), "reach the peer");
	for (; tally.sent < opt.count; tally.sent++) {
		bool answered = false;

		build_request(slots[SLOTS].mad, tally.sent);
		for (long try = 0; try <= opt.retries && !answered; try++) {
			send_mad(ah, opt.qp, slots[SLOTS].mad);
			answered = await_reply(&tally, tally.sent);
		}
		tally.timeout += !answered;
	}
	return report(&tally);
}

static int respond(void)
{
	long received = 0, answered = 0;
	int stop_fd = catch_signals();
	struct ibv_wc wc;

	printf("ready qp=%u\n", qp->qp_num);
	for (; await(recv_cq, &wc, -1, stop_fd); post_slot(wc.wr_id)) {
		struct slot *slot = &slots[wc.wr_id];
		struct ibv_ah *ah;

		if (opt.log) {
			printf("mad qp=%u", wc.src_qp);
			log_mad(slot->mad, wc.byte_len - sizeof(slot->grh));
		}
		if (++received <= opt.ignore ||
		    ((struct umad_hdr *)slot->mad)->method & UMAD_METHOD_RESP_MASK)
			continue;
		ah = need(ibv_create_ah_from_wc(pd, &wc, &slot->grh, opt.port), "reach the sender");
		make_reply(slot->mad, 0);
		send_mad(ah, wc.src_qp, slot->mad);
		check(ibv_destroy_ah(ah), "destroy an AH");
		answered++;
	}
	printf("received=%ld answered=%ld\n", received, answered);
	return 0;
}

int main(int argc, char **argv)
{
	bool asks = argc > 1 && !strcmp(argv[1], "request");

	if (!asks && (argc < 2 || strcmp(argv[1], "respond")))
		errx(2, "usage: udpeer request|respond -d DEVICE [OPTION..]");
	parse_options(asks ? UD_REQUEST : UD_RESPOND, argc - 1, argv + 1);
	create_qp();
	return asks ? request() : respond();
}
