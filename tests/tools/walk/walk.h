/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WALK_H
#define WALK_H

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <rdma/ib_user_mad.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

enum {
	SMP_LID = 0x01, SA = 0x03, PLAIN = 0x09, VENDOR = 0x32, SMP_DIRECTED = 0x81,
	/* The kernel answers a Get or a Set that nobody takes, but not a Trap or a Report. */
	GET = 0x01, SET = 0x02, TRAP = 0x05, REPORT = 0x06, TRAP_REPRESS = 0x07, GET_RESP = 0x81,
	RMPP_DATA = 1, RMPP_ACK = 2, RMPP_ABORT = 4,
	ACTIVE = 1, FIRST = 2, LAST = 4,
	OUI = 0x001405, MAD_SIZE = 256, VENDOR_HDR = 40, ROOM = 32768,
	/* Timeouts, in ms: one that is meant to pass, and one that never should. */
	BRIEF = 20, AMPLE = 600000,
};

struct mad {
	uint8_t base_version, mgmt_class, class_version, method;
	uint16_t status;
	uint8_t hop_ptr, hop_count;
	uint32_t tid_high, tid_low;
	uint16_t attr, reserved;
	uint32_t modifier;
	uint8_t rmpp_version, rmpp_type, rmpp_flags, rmpp_status;
	uint32_t segment, length_or_window;
	uint8_t pad, oui[3];
	uint8_t data[ROOM - VENDOR_HDR];
};

struct message {
	struct ib_user_mad_hdr hdr;
	struct mad mad;
	size_t len;
};

struct side {
	int index;
	struct ib_user_mad_hdr peer;
};

/* An open umadN. */
struct end {
	int fd;
	size_t hdr_size;
	const struct side *side;
};

extern struct side near, far;

/* io.c */
long must(long result, const char *what);
void show(const char *what, long result);
int open_node(const char *kind, const struct side *side, int flags);
struct end open_end(const struct side *side, bool new_layout);
uint32_t add_agent(struct end *end, int mgmt_class, int rmpp_version, uint64_t methods);
void compose(struct message *msg, const struct end *end, int mgmt_class, int method, uint32_t tid);
void turn_round(struct message *msg);
ssize_t put(const struct end *end, const struct message *msg);
ssize_t get(const struct end *end, struct message *msg, size_t room);
void await(const struct end *end);
void receive(const struct end *end, struct message *msg);
void show_message(const char *what, const struct message *msg);
void show_next(const char *what, const struct end *end, struct message *msg);
void show_poll(const char *what, const struct end *end);
long sysfs_number(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *device_of(const struct side *side);

void walk_register(void);
void walk_qps(void);
void walk_exchange(void);
void walk_smp(void);
void walk_rmpp(void);
void walk_jumbo(void);
void walk_differences(void);
void walk_issm(void);
void walk_netns(void);
void walk_netlink(void);
void show_lookup(const char *type, int port);
void walk_removal(void);
void walk_wakeups(void);

#endif
