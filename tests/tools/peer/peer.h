/* SPDX-License-Identifier: GPL-2.0-only */
/* What madpeer and udpeer share: their options, and the echo protocol of ibmf_ping. */
#ifndef PEER_H
#define PEER_H

#include <infiniband/umad_types.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	MAD_SIZE = 256,
	OPA_MAD_SIZE = 2048,
	OPA_BASE_VERSION = 0x80,
	STATUS_BUSY = 1,
};

enum mode {
	MAD_REQUEST = 1 << 0,
	MAD_RESPOND = 1 << 1,
	MAD_RAW = 1 << 2,
	UD_REQUEST = 1 << 3,
	UD_RESPOND = 1 << 4,
};

#define UNSET (-1L)

struct options {
	const char *device;
	long port, lid, path_bits, sl, pkey_index, gid_index, qp, qkey;
	struct in6_addr gid;
	bool has_gid;

	long base_version, mgmt_class, version, oui, method, attr, modifier, tid;
	uint64_t methods[2];	/* every --method given */

	long count, depth, size, reply_size, timeout, retries, patience;
	long delay, ignore, busy, reverse, status;
	long rmpp, plain, one_way, no_check, silent, hold, log;
};

/* What became of the requests. Each one that was sent ends in exactly one of the other counts. */
struct tally {
	long sent, ok, timeout, busy, status, bad, lost;
};

extern struct options opt;

/* options.c */
char **parse_options(enum mode mode, int argc, char **argv);

/* echo.c */
long now_ms(void);
void *allocate(void *old, size_t size);
int catch_signals(void);
bool class_has_oui(int mgmt_class);
bool class_has_rmpp(int mgmt_class);
size_t data_offset(int mgmt_class);
size_t plain_size(const void *mad, size_t len);
bool is_rmpp(const void *mad);
void set_rmpp(void *mad, bool active);
void fill_payload(uint8_t *payload, size_t size, uint32_t n);
size_t build_request(void *mad, uint32_t n);
uint32_t request_number(const void *mad);
void make_reply(void *mad, uint16_t status);
void judge_reply(struct tally *tally, const void *mad, size_t len);
int report(const struct tally *tally);
void log_mad(const void *mad, size_t len);

#endif
