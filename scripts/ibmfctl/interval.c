// SPDX-License-Identifier: GPL-2.0-only
#include <time.h>

#include "interval.h"

static double seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

double monotonic_seconds(void)
{
	return seconds(CLOCK_MONOTONIC);
}

double epoch_seconds(void)
{
	return seconds(CLOCK_REALTIME);
}

double sleep_after(double due, double seconds)
{
	struct timespec until;

	due += seconds;
	if (due < monotonic_seconds())
		due = monotonic_seconds() + seconds;
	until.tv_sec = due;
	until.tv_nsec = (due - until.tv_sec) * 1e9;
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
	return due;
}

void print_time_stamp(void)
{
	char moment[MOMENT_SIZE];

	puts(moment_text(moment, epoch_seconds() * 1e9, "%F %T"));
}

const char *moment_text(char text[MOMENT_SIZE], uint64_t ns, const char *layout)
{
	time_t whole = ns / 1000000000;

	strftime(text, MOMENT_SIZE, layout, localtime(&whole));
	return text;
}

static void parse_argument(struct interval *interval, const char *arg, struct argp_state *state)
{
	if (state->arg_num == 0) {
		interval->seconds = arg_seconds(state, "INTERVAL", arg);
		interval->count = UINT64_MAX;
	} else if (state->arg_num == 1) {
		interval->count = arg_number(state, "COUNT", arg, 1, UINT32_MAX);
	} else {
		argp_error(state, "too many arguments");
	}
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct interval *interval = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		interval->count = 1;
		break;
	case 'y':
		interval->rates_only = true;
		break;
	case ARGP_KEY_ARG:
		parse_argument(interval, arg, state);
		break;
	case ARGP_KEY_END:
		if (interval->rates_only && !interval->seconds)
			argp_error(state, "--rates-only needs an INTERVAL");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option options[] = {
	{ .name = "rates-only", .key = 'y', .doc = "Leave out the first report, that of totals" },
	{}
};

const struct argp interval_argp = { .options = options, .parser = parse_option };
