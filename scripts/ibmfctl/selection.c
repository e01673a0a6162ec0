// SPDX-License-Identifier: GPL-2.0-only
/* Choosing ports and owners: --port, -C, -P and --name. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "port_name.h"
#include "selection.h"

void patterns_add(struct patterns *patterns, char *pattern)
{
	patterns->items = must(reallocarray(patterns->items, patterns->count + 1, sizeof(pattern)));
	patterns->items[patterns->count++] = pattern;
}

/* Other tools write a port as mlx5_0:1 or mlx5_0/1. */
static void add_port(struct patterns *ports, char *text)
{
	char *separator = strrchr(text, '/') ?: strrchr(text, ':');

	patterns_add(ports, text);
	if (separator)
		patterns_add(ports,
			     format("%.*s-%s", (int)(separator - text), text, separator + 1));
}

/* The kernel shows a program called "my.tool" as "my_tool". */
static void add_name(struct patterns *names, char *text)
{
	char *as_shown = must(strdup(text));

	for (unsigned char *c = (unsigned char *)as_shown; *c; c++)
		if (!isascii(*c) || !(isalnum(*c) || strchr("-*?", *c)))
			*c = '_';
	patterns_add(names, text);
	patterns_add(names, as_shown);
}

static error_t parse_port(int key, char *arg, struct argp_state *state)
{
	struct selection *selection = state->input;

	switch (key) {
	case 'p':
		selection->port_options++;
		add_port(&selection->ports, arg);
		break;
	case 'C':
		selection->device = arg;
		break;
	case 'P':
		selection->number = format("%d", (int)arg_number(state, "-P", arg, 0, UINT8_MAX));
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option port_options[] = {
	{ .name = "port", .key = 'p', .arg = "PORT",
	  .doc = "Only this port (mlx5_0-1) or device (mlx5_0), with wildcards" },
	{ .name = "Ca", .key = 'C', .arg = "DEVICE", .doc = "Only this device" },
	{ .name = "Port", .key = 'P', .arg = "NUMBER", .doc = "Only the port of this number" },
	{}
};

const struct argp port_argp = { .options = port_options, .parser = parse_port };

static error_t parse_name(int key, char *arg, struct argp_state *state)
{
	struct selection *selection = state->input;

	if (key != 'n')
		return ARGP_ERR_UNKNOWN;
	add_name(&selection->names, arg);
	return 0;
}

static const struct argp_option name_options[] = {
	{ .name = "name", .key = 'n', .arg = "NAME",
	  .doc = "Only the owners and clients of this name; repeatable, with wildcards" },
	{}
};

const struct argp name_argp = { .options = name_options, .parser = parse_name };

bool patterns_match(const struct patterns *patterns, const char *text)
{
	for (size_t i = 0; i < patterns->count; i++)
		if (!strcmp(patterns->items[i], text) || !fnmatch(patterns->items[i], text, 0))
			return true;
	return !patterns->count;
}

bool selection_has_port(const struct selection *selection, const char *port)
{
	char device[DEVICE_NAME_SIZE];
	const char *number = port_name_split(port, device);

	if (selection->device && strcmp(selection->device, device))
		return false;
	if (selection->number && strcmp(selection->number, number))
		return false;
	return patterns_match(&selection->ports, port) ||
	       patterns_match(&selection->ports, device);
}

bool selection_has_name(const struct selection *selection, const char *name)
{
	return patterns_match(&selection->names, name);
}
