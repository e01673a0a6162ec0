/* SPDX-License-Identifier: GPL-2.0-only */
/* The generic netlink family "ibmf". Ports are named as in /sys/class/ibmf. */
#ifndef NETLINK_H
#define NETLINK_H

#include "record.h"

struct netlink;

/* What a capture's message holds besides its record. It lasts for one call. */
struct captured {
	const uint8_t *pcap;	/* NULL if the port has gone */
	size_t pcap_len;
	const uint8_t *mad;	/* inside that; NULL for the header of the stream */
	size_t mad_len;
	uint64_t dropped;
};

typedef void captured_fn(const struct record *record, const struct captured *packet, void *context);

/* NULL, with errno set, if the family is not there. */
struct netlink *netlink_open(void);
void netlink_close(struct netlink *netlink);
int netlink_fd(const struct netlink *netlink);

/*
 * Adds what a dump gives to @records: with @summary the sums, and of the log what has changed
 * since @sequence. These three return 0 or an errno. A port that has gone has no records.
 */
int netlink_dump(struct netlink *netlink, const char *port, enum ibmf_genl_command command,
		 bool summary, uint64_t sequence, struct records *records);
/* Asks for a port's packets, for as long as the socket is open. A refusal comes with them. */
int netlink_capture(struct netlink *netlink, const char *port);
/* Waits for one datagram of a capture. */
int netlink_receive(struct netlink *netlink, const char *port, captured_fn *handle, void *context);

/* What an errno from this file means to the user. The second prints that, and exits. */
const char *netlink_complaint(int cause);
void netlink_fail(int cause) __attribute__((noreturn));

#endif
