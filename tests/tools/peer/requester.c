// SPDX-License-Identifier: GPL-2.0-only
/* madpeer request: keeps --depth requests in flight, and checks that each ends exactly once. */
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "madpeer.h"

static struct tally tally;
static struct message out, in;
static bool *ended;		/* by request number */
static long in_flight;

static bool send_next(void)
{
	address_to_peer(&out);
	out.len = build_request(out.umad->data, tally.sent);
	errno = send_message(&out, opt.one_way ? 0 : opt.timeout);
	if (errno) {
		warn("send %ld", tally.sent);
		return false;
	}
	ended[tally.sent++] = false;
	if (opt.one_way)
		tally.ok++;
	else
		in_flight++;
	return true;
}

/* ib_umad says nothing of a send that failed or was aborted, hence the limit on waiting. */
static bool collect(void)
{
	uint32_t n;

	errno = receive_message(&in, opt.patience);
	if (errno) {
		warn("receive");
		return false;
	}
	n = request_number(in.umad->data);
	if (n >= tally.sent || ended[n]) {
		warnx("request %u was not waiting for an answer", n);
		tally.bad++;
		return true;
	}
	ended[n] = true;
	in_flight--;
	if (in.umad->status)
		tally.timeout++;
	else
		judge_reply(&tally, in.umad->data, in.len);
	return true;
}

int run_requester(void)
{
	bool sending = true;

	ended = allocate(NULL, opt.count + 1);
	make_room(&out, opt.size + OPA_MAD_SIZE);
	do {
		while (sending && tally.sent < opt.count && in_flight < opt.depth)
			sending = send_next();
	} while (in_flight && collect());
	tally.lost = in_flight;
	return report(&tally);
}
