// SPDX-License-Identifier: GPL-2.0-only
/* madpeer respond: answers until SIGTERM. Replies wait in a queue, so a delay blocks nothing. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "madpeer.h"

struct reply {
	TAILQ_ENTRY(reply) node;
	struct message msg;
	long due;
};

static TAILQ_HEAD(reply_queue, reply) queue = TAILQ_HEAD_INITIALIZER(queue);
static long received, answered, busy, ignored, failed, pending, max_pending;

static void log_arrival(const struct message *msg)
{
	const struct ib_mad_addr *addr = &msg->umad->addr;
	char gid[INET6_ADDRSTRLEN] = "none";

	if (addr->grh_present)
		inet_ntop(AF_INET6, addr->gid, gid, sizeof(gid));
	printf("mad lid=%u gid=%s qp=%u sl=%u path_bits=%u pkey_index=%u", be16toh(addr->lid), gid,
	       be32toh(addr->qpn), addr->sl, addr->path_bits, addr->pkey_index);
	log_mad(msg->umad->data, msg->len);
}

static void turn_round(struct message *msg)
{
	size_t offset = data_offset(opt.mgmt_class), size;
	bool refuse = busy < opt.busy, rmpp = opt.rmpp || is_rmpp(msg->umad->data);

	if (opt.reply_size != UNSET) {
		msg->len = offset + opt.reply_size;
		make_room(msg, msg->len);
		fill_payload(msg->umad->data + offset, opt.reply_size, 0);
	}
	size = plain_size(msg->umad->data, msg->len);
	rmpp = (rmpp || msg->len > size) && !opt.plain && !refuse && class_has_rmpp(opt.mgmt_class);
	if (!rmpp) {
		if (msg->len < size)
			memset(msg->umad->data + msg->len, 0, size - msg->len);
		msg->len = size;
	}
	busy += refuse;
	set_rmpp(msg->umad->data, rmpp);
	make_reply(msg->umad->data, refuse ? STATUS_BUSY : opt.status);
	address_to_sender(msg);
}

/* Returns whether there is to be a reply. */
static bool consider(struct message *msg)
{
	if (msg->umad->status) {	/* nobody acknowledged an RMPP reply */
		failed++;
		return false;
	}
	received++;
	if (opt.log)
		log_arrival(msg);
	if (opt.silent || ignored < opt.ignore) {
		ignored++;
		return false;
	}
	turn_round(msg);
	return true;
}

static int take_request(void)
{
	static struct message msg;
	int error = receive_message(&msg, 0);
	struct reply *reply;

	if (error || !consider(&msg))
		return error;
	reply = allocate(NULL, sizeof(*reply));
	*reply = (struct reply){ .msg = msg, .due = opt.delay ? now_ms() + opt.delay : 0 };
	msg = (struct message){};
	TAILQ_INSERT_TAIL(&queue, reply, node);
	if (++pending > max_pending)
		max_pending = pending;
	return 0;
}

static void answer(struct reply *reply)
{
	TAILQ_REMOVE(&queue, reply, node);
	pending--;
	if (send_message(&reply->msg, 0))
		failed++;
	else
		answered++;
	free(reply->msg.umad);
	free(reply);
}

/* Returns the milliseconds until more are due, or -1. */
static int answer_due(void)
{
	while (!opt.hold && pending && pending >= opt.reverse) {
		struct reply *last = TAILQ_FIRST(&queue);
		long wait;

		for (long i = 1; i < opt.reverse; i++)
			last = TAILQ_NEXT(last, node);
		wait = last->due ? last->due - now_ms() : 0;
		if (wait > 0)
			return wait;
		while (last) {
			struct reply *earlier = TAILQ_PREV(last, reply_queue, node);

			answer(last);
			last = earlier;
		}
	}
	return -1;
}

/* SIGUSR1 ends a hold or a silence. Returns whether to go on. */
static bool take_signal(int fd)
{
	struct signalfd_siginfo info;

	if (read(fd, &info, sizeof(info)) < 0 || info.ssi_signo != SIGUSR1)
		return false;
	opt.hold = false;
	opt.silent = false;
	return true;
}

int run_responder(void)
{
	struct pollfd fds[] = { { port_fd, POLLIN, 0 }, { catch_signals(), POLLIN, 0 } };
	bool running = true;
	int error = 0;

	puts("ready");
	while (!error) {
		int wait = answer_due();

		if (poll(fds, 2, running ? wait : 0) < 0)
			err(1, "poll");
		/* A release covers every later request; a stop first counts what is here. */
		if (fds[1].revents)
			running &= take_signal(fds[1].fd);
		else if (fds[0].revents)
			error = fds[0].revents & POLLERR ? EIO : take_request();
		else if (!running)
			break;
	}
	if (error)
		warnx("receive: %s", strerror(error));
	printf("received=%ld answered=%ld busy=%ld ignored=%ld failed=%ld max_pending=%ld\n",
	       received, answered, busy, ignored, failed, max_pending);
	return !!error;
}
