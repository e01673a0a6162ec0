/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a run that is timed lies between two no-ops, which profile.c recognises. */
#ifndef BENCH_PROFILE_H
#define BENCH_PROFILE_H

#define PROFILE_START	0x1b3f0001
#define PROFILE_STOP	0x1b3f0002

static inline void profile_mark(bool start)
{
#ifdef __x86_64__
	if (start)
		asm volatile("nopl %c0(%%rax)" : : "i"(PROFILE_START) : "memory");
	else
		asm volatile("nopl %c0(%%rax)" : : "i"(PROFILE_STOP) : "memory");
#endif
}

#endif
