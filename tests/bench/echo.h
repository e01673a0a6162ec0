/* SPDX-License-Identifier: GPL-2.0-only */
/* The benchmarks' protocol, for the kernel and for user space: a Get whose payload comes back. */
#ifndef BENCH_ECHO_H
#define BENCH_ECHO_H

#include <linux/types.h>

#include "profile.h"

#define ECHO_CLASS	0x3e
#define ECHO_VERSION	1
#define ECHO_OUI	0x001405
#define ECHO_ATTR	0x0010
#define ECHO_HEADERS	40
#define ECHO_PAYLOAD	(256 - ECHO_HEADERS)
/* Nothing is retried, so a lost packet fails the run. */
#define ECHO_TIMEOUT_MS	120000
/* Sends to a QP that nobody has stay pending. */
#define ECHO_NO_QP	0xfffff0

#define ECHO_STEP	0x9e3779b97f4a7c15ULL

static inline void echo_fill(void *payload, __u32 bytes, __u32 number)
{
	__u64 *word = payload, *end = word + bytes / sizeof(*word), value = number;

	while (word < end)
		*word++ = value += ECHO_STEP;
}

static inline bool echo_matches(const void *payload, __u32 bytes, __u32 number)
{
	const __u64 *word = payload, *end = word + bytes / sizeof(*word);
	__u64 value = number;

	while (word < end) {
		value += ECHO_STEP;
		if (*word++ != value)
			return false;
	}
	return true;
}

#endif
