// SPDX-License-Identifier: GPL-2.0-only
/* madpeer raw: MADs in hex, one step at a time, with the kernel's RMPP out of the way. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "madpeer.h"

static struct message out, in;
static struct ib_user_mad sender;	/* of the last MAD received */
static __be64 sender_tid;

static void parse_mad(const char *hex)
{
	size_t len = 0;
	int used;

	memset(out.umad->data, 0, OPA_MAD_SIZE);
	while (len < OPA_MAD_SIZE && sscanf(hex, " %2hhx%n", &out.umad->data[len], &used) == 1) {
		hex += used;
		len++;
	}
	out.len = len < MAD_SIZE ? MAD_SIZE : len;
	if (!len || hex[strspn(hex, " \t\n")])
		errx(2, "not a MAD in hex, from: %s", hex);
}

static void transmit(int timeout_ms)
{
	errno = send_message(&out, timeout_ms);
	if (errno)
		err(1, "send");
}

static void send_to_peer(const char *hex, int timeout_ms)
{
	parse_mad(hex);
	address_to_peer(&out);
	transmit(timeout_ms);
}

static void send_to_sender(const char *hex)
{
	struct umad_hdr *hdr = umad_get_mad(out.umad);

	if (!sender.length)
		errx(2, "there is nothing to reply to");
	parse_mad(hex);
	*out.umad = sender;
	hdr->tid = sender_tid;
	address_to_sender(&out);
	transmit(0);
}

static bool print_next(int wait_ms)
{
	errno = receive_message(&in, wait_ms);
	if (errno == ETIMEDOUT)
		return false;
	if (errno)
		err(1, "receive");
	if (!in.umad->status) {
		sender = *in.umad;
		sender_tid = ((struct umad_hdr *)umad_get_mad(in.umad))->tid;
	}
	fputs(in.umad->status ? "timeout " : "mad ", stdout);
	for (size_t i = 0; i < in.len; i++)
		printf("%02x", in.umad->data[i]);
	putchar('\n');
	return true;
}

static void listen_for(const char *text)
{
	long ms = strtol(text, NULL, 10);

	if (ms <= 0)
		errx(2, "listen takes a number of milliseconds");
	for (long end = now_ms() + ms; ms > 0 && print_next(ms);)
		ms = end - now_ms();
}

static void run_step(char *rest)
{
	const char *word = strsep(&rest, " \t\n");

	if (rest && !strcmp(word, "send")) {
		send_to_peer(rest, 0);
	} else if (rest && !strcmp(word, "request")) {
		send_to_peer(rest, opt.timeout);
	} else if (rest && !strcmp(word, "reply")) {
		send_to_sender(rest);
	} else if (rest && !strcmp(word, "listen")) {
		listen_for(rest);
	} else if (!strcmp(word, "recv")) {
		if (!print_next(opt.patience))
			errx(1, "nothing arrived");
	} else {
		errx(2, "not a step: %s", word);
	}
}

int run_raw(char **steps)
{
	char *line = NULL;
	size_t room = 0;

	make_room(&out, OPA_MAD_SIZE);
	if (opt.methods[0] || opt.methods[1])
		puts("ready");
	for (char **step = steps; *step; step++)
		run_step(*step);
	while (!*steps && getline(&line, &room, stdin) > 0)
		if (*line != '\n')
			run_step(line);
	free(line);
	return 0;
}
