/* SPDX-License-Identifier: GPL-2.0-only */
/* Clocks, and reports that repeat, as the arguments INTERVAL and COUNT ask. */
#ifndef INTERVAL_H
#define INTERVAL_H

#include "ibmfctl.h"

struct interval {
	double seconds;		/* 0 for a single report */
	uint64_t count;		/* reports in all */
	bool rates_only;
};

/* Parses the two arguments, and --rates-only. */
extern const struct argp interval_argp;

double monotonic_seconds(void);
double epoch_seconds(void);
/* Sleeps until @seconds after @due, and returns that time. A slow reader makes reports late. */
double sleep_after(double due, double seconds);
void print_time_stamp(void);

#define MOMENT_SIZE 32

/* A time on the real-time clock, in the local zone and in strftime()'s @layout. */
const char *moment_text(char text[MOMENT_SIZE], uint64_t ns, const char *layout);
/* In moment.c. Seconds since the epoch; it exits with a message that names @what. */
double arg_moment(const struct argp_state *state, const char *what, const char *text);

#endif
