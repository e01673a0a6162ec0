// SPDX-License-Identifier: GPL-2.0-only
/* The echo protocol: building requests, turning them into replies, and judging those. */
#include <endian.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <time.h>

#include "peer.h"

enum { RMPP_TYPE_DATA = 1 };

long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void *allocate(void *old, size_t size)
{
	void *memory = realloc(old, size);

	if (!memory)
		err(1, "%zu bytes", size);
	return memory;
}

/* A descriptor from which SIGTERM, SIGINT and SIGUSR1 can be read. */
int catch_signals(void)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, 0);
	if (fd < 0)
		err(1, "signalfd");
	return fd;
}

bool class_has_oui(int mgmt_class)
{
	return mgmt_class >= UMAD_CLASS_VENDOR_RANGE2_START &&
	       mgmt_class <= UMAD_CLASS_VENDOR_RANGE2_END;
}

bool class_has_rmpp(int mgmt_class)
{
	return data_offset(mgmt_class) > sizeof(struct umad_hdr);
}

/* Where the kernel takes a class's headers to end. */
size_t data_offset(int mgmt_class)
{
	switch (mgmt_class) {
	case UMAD_CLASS_SUBN_ADM:
		return 56;
	case UMAD_CLASS_DEVICE_MGMT:
	case UMAD_CLASS_DEVICE_ADM:
	case UMAD_CLASS_BIS:
		return 64;
	}
	return class_has_oui(mgmt_class) ? offsetof(struct umad_vendor_packet, data) :
					   sizeof(struct umad_hdr);
}

/* What @len bytes come to on the wire without RMPP. Only Omni-Path's MADs vary in size. */
size_t plain_size(const void *mad, size_t len)
{
	const struct umad_hdr *hdr = mad;

	if (hdr->base_version != OPA_BASE_VERSION)
		return MAD_SIZE;
	return len < OPA_MAD_SIZE ? len : OPA_MAD_SIZE;
}

bool is_rmpp(const void *mad)
{
	const struct umad_rmpp_packet *packet = mad;

	return class_has_rmpp(packet->mad_hdr.mgmt_class) &&
	       packet->rmpp_hdr.rmpp_rtime_flags & UMAD_RMPP_FLAG_ACTIVE;
}

void set_rmpp(void *mad, bool active)
{
	struct umad_rmpp_packet *packet = mad;

	if (!class_has_rmpp(packet->mad_hdr.mgmt_class))
		return;
	memset(&packet->rmpp_hdr, 0, sizeof(packet->rmpp_hdr));
	if (active) {
		packet->rmpp_hdr.rmpp_version = UMAD_RMPP_VERSION;
		packet->rmpp_hdr.rmpp_type = RMPP_TYPE_DATA;
		packet->rmpp_hdr.rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE;
	}
}

static uint8_t pattern(size_t i, uint32_t n)
{
	return i * 7 + (i >> 8) + n;
}

void fill_payload(uint8_t *payload, size_t size, uint32_t n)
{
	for (size_t i = 0; i < size; i++)
		payload[i] = pattern(i, n);
}

/* @mad has room for a whole MAD, or for the payload if that is larger. Returns its length. */
size_t build_request(void *mad, uint32_t n)
{
	size_t offset = data_offset(opt.mgmt_class);
	struct umad_vendor_packet *packet = mad;

	memset(mad, 0, MAD_SIZE);
	packet->mad_hdr = (struct umad_hdr){
		.base_version = opt.base_version,
		.mgmt_class = opt.mgmt_class,
		.class_version = opt.version,
		.method = opt.method,
		.tid = htobe64((uint32_t)(opt.tid + n)),
		.attr_id = htobe16(opt.attr),
		.attr_mod = htobe32(opt.modifier),
	};
	if (class_has_oui(opt.mgmt_class))
		for (int i = 0; i < 3; i++)
			packet->oui[i] = opt.oui >> (16 - 8 * i);
	set_rmpp(mad, opt.rmpp);
	fill_payload((uint8_t *)mad + offset, opt.size, n);
	return opt.rmpp ? offset + opt.size : plain_size(mad, offset + opt.size);
}

uint32_t request_number(const void *mad)
{
	const struct umad_hdr *hdr = mad;

	return be64toh(hdr->tid) - opt.tid;
}

static uint8_t reply_method(uint8_t method)
{
	return (method == UMAD_METHOD_SET ? UMAD_METHOD_GET : method) | UMAD_METHOD_RESP_MASK;
}

void make_reply(void *mad, uint16_t status)
{
	struct umad_hdr *hdr = mad;

	hdr->method = reply_method(hdr->method);
	hdr->status = htobe16(status);
}

static bool payload_is_right(const uint8_t *mad, size_t len)
{
	uint32_t n = request_number(mad), seed = opt.reply_size == UNSET ? n : 0;
	size_t size = opt.reply_size == UNSET ? opt.size : opt.reply_size;
	size_t offset = data_offset(opt.mgmt_class), expected = offset + size;

	/* The echo of a plain MAD includes its padding, however it comes back. */
	if (!is_rmpp(mad) || (!opt.rmpp && opt.reply_size == UNSET))
		expected = plain_size(mad, expected);
	if (len != expected || len < offset + size) {
		warnx("reply %u has %zd bytes of payload, for %zu", n, len - offset, size);
		return false;
	}
	for (size_t i = 0; i < size; i++)
		if (mad[offset + i] != pattern(i, seed)) {
			warnx("byte %zu of reply %u is %#x, not %#x", i, n, mad[offset + i],
			      pattern(i, seed));
			return false;
		}
	return true;
}

void judge_reply(struct tally *tally, const void *mad, size_t len)
{
	const struct umad_hdr *hdr = mad;
	uint16_t status = be16toh(hdr->status);

	if (status & STATUS_BUSY)
		tally->busy++;
	else if (status)
		tally->status++;
	else if (hdr->mgmt_class == opt.mgmt_class && hdr->method == reply_method(opt.method) &&
		 be16toh(hdr->attr_id) == opt.attr && (opt.no_check || payload_is_right(mad, len)))
		tally->ok++;
	else
		tally->bad++;
}

/* Returns the exit status. */
int report(const struct tally *tally)
{
	printf("sent=%ld ok=%ld timeout=%ld busy=%ld status=%ld bad=%ld lost=%ld\n", tally->sent,
	       tally->ok, tally->timeout, tally->busy, tally->status, tally->bad, tally->lost);
	return tally->ok != opt.count || tally->bad;
}

/* One line of --log. The caller has printed who sent the MAD. */
void log_mad(const void *mad, size_t len)
{
	const struct umad_hdr *hdr = mad;

	printf(" method=0x%02x attr=0x%04x modifier=%u tid=0x%016lx size=%zd rmpp=%d ms=%ld\n",
	       hdr->method, be16toh(hdr->attr_id), be32toh(hdr->attr_mod), be64toh(hdr->tid),
	       len - data_offset(hdr->mgmt_class), is_rmpp(mad), now_ms());
}
