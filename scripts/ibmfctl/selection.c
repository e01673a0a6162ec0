// SPDX-License-Identifier: GPL-2.0-only
/* --port and --name. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "snapshot.h"

static void add_pattern(struct patterns *patterns, char *pattern)
{
	patterns->items = must(reallocarray(patterns->items, patterns->count + 1, sizeof(pattern)));
	patterns->items[patterns->count++] = pattern;
}

/* Other tools write a port as mlx5_0:1 or mlx5_0/1. */
static void add_port(struct patterns *ports, char *text)
{
	char *separator = strrchr(text, '/') ?: strrchr(text, ':');

	add_pattern(ports, text);
	if (separator)
		add_pattern(ports, format("%.*s-%s", (int)(separator - text), text, separator + 1));
}

/* The kernel shows a program called "my.tool" as "my_tool". */
static void add_name(struct patterns *names, char *text)
{
	char *as_shown = must(strdup(text));

	for (unsigned char *c = (unsigned char *)as_shown; *c; c++)
		if (!isascii(*c) || !(isalnum(*c) || strchr("-*?", *c)))
			*c = '_';
	add_pattern(names, text);
	add_pattern(names, as_shown);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct selection *selection = state->input;

	if (key == 'p')
		add_port(&selection->ports, arg);
	else if (key == 'n')
		add_name(&selection->names, arg);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option options[] = {
	{ .name = "port", .key = 'p', .arg = "PORT",
	  .doc = "Only this port (mlx5_0-1) or device (mlx5_0); repeatable, with wildcards" },
	{ .name = "name", .key = 'n', .arg = "NAME",
	  .doc = "Only the owners and clients of this name; repeatable, with wildcards" },
	{}
};

const struct argp selection_argp = { .options = options, .parser = parse_option };

static bool matches(const struct patterns *patterns, const char *text)
{
	for (size_t i = 0; i < patterns->count; i++)
		if (!strcmp(patterns->items[i], text) || !fnmatch(patterns->items[i], text, 0))
			return true;
	return !patterns->count;
}

bool selection_has_port(const struct selection *selection, const char *port)
{
	const char *dash = strrchr(port, '-');

	return matches(&selection->ports, port) ||
	       (dash && matches(&selection->ports, strndupa(port, dash - port)));
}

bool selection_has_name(const struct selection *selection, const char *name)
{
	return matches(&selection->names, name);
}
