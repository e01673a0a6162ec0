// SPDX-License-Identifier: GPL-2.0-only
/* Numbers on the command line. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "ibmfctl.h"

#define MIN_SECONDS	0.01
#define MAX_SECONDS	86400.0

uint64_t arg_number(const struct argp_state *state, const char *what, const char *text,
		    uint64_t min, uint64_t max)
{
	uint64_t value;
	char *end;

	/* A leading zero does not mean octal to someone who types 010. */
	errno = 0;
	value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno || value < min || value > max)
		argp_error(state, "%s must be a whole number from %" PRIu64 " to %" PRIu64
			   ", not '%s'", what, min, max, text_for_terminal(text));
	return value;
}

double arg_seconds(const struct argp_state *state, const char *what, const char *text)
{
	char *end;
	double value = strtod(text, &end);

	if (*end || !(value >= MIN_SECONDS && value <= MAX_SECONDS))
		argp_error(state, "%s must be a number of seconds from %g to %g, not '%s'", what,
			   MIN_SECONDS, MAX_SECONDS, text_for_terminal(text));
	return value;
}
