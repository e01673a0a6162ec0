// SPDX-License-Identifier: GPL-2.0-only
/* What every command reads from its command line in the same way. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "ibmfctl.h"

#define MIN_SECONDS	0.01
#define MAX_SECONDS	86400.0

static error_t parse_json(int key, char *arg, struct argp_state *state)
{
	if (key != 'j')
		return ARGP_ERR_UNKNOWN;
	*(bool *)state->input = true;
	return 0;
}

static const struct argp_option json_options[] = {
	{ .name = "json", .key = 'j', .doc = "Print JSON, one object a line" },
	{}
};

const struct argp json_argp = { .options = json_options, .parser = parse_json };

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
