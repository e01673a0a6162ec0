// SPDX-License-Identifier: GPL-2.0-only
/* The options, arguments and files of sweep and clear. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fabric.h"
#include "fabric_file.h"

enum { OPTION_NAME_MAP = 0x100, OPTION_WINDOW, OPTION_NODE_WINDOW };

static const struct argp_option options[] = {
	{ .name = "port", .key = 'p', .arg = "PORT",
	  .doc = "Go through this local port (mlx5_0-1) or device, not the first active one" },
	{ .name = "file", .key = 'f', .arg = "FILE",
	  .doc = "Read targets from this file, or from standard input for -" },
	{ .name = "node-name-map", .key = OPTION_NAME_MAP, .arg = "FILE",
	  .doc = "Name nodes by this file, whose lines are: GUID \"name\"" },
	{ .name = "json", .key = 'j', .doc = "Print a JSON object on a line for every port" },
	{ .name = "timeout", .key = 't', .arg = "MS", .doc = "Wait this long for each try (1000)" },
	{ .name = "retries", .key = 'r', .arg = "N", .doc = "Repeat a request this often (2)" },
	{ .name = "window", .key = OPTION_WINDOW, .arg = "N",
	  .doc = "Keep this many requests in flight (128)" },
	{ .name = "node-window", .key = OPTION_NODE_WINDOW, .arg = "N",
	  .doc = "And this many to one node (4)" },
	{}
};

static void add_target(const struct target *target, void *context)
{
	struct fabric *fabric = context;

	if (fabric->target_count == IBMF_PM_MAX_TARGETS)
		error(STATUS_USAGE, 0, "there are more than %d targets", IBMF_PM_MAX_TARGETS);
	fabric->targets = fabric_grow(fabric->targets, fabric->target_count, sizeof(*target));
	fabric->targets[fabric->target_count++] = *target;
}

static void read_targets(struct fabric *fabric, const char *path)
{
	struct input_file file = input_read(path);
	struct input_error mistake;

	if (!parse_targets(file.text, add_target, fabric, &mistake))
		input_reject(&file, &mistake);
	input_close(&file);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct fabric *fabric = state->input;
	struct ibmf_pm_ioc_bind *bind = &fabric->bind;
	struct input_error mistake;

	switch (key) {
	case 'p':
		/* In stat a second one adds to the first. Here it would silently replace it. */
		if (fabric->wanted_port)
			argp_error(state, "give --port once: a run goes through one port");
		fabric->wanted_port = arg;
		break;
	case 'f':
		fabric->has_targets = true;
		read_targets(fabric, arg);
		break;
	case OPTION_NAME_MAP:
		name_map_read(&fabric->names, arg);
		break;
	case 'j':
		fabric->json = true;
		break;
	case 't':
		bind->timeout_ms = arg_number(state, "--timeout", arg, 1, IBMF_PM_MAX_TIMEOUT_MS);
		break;
	case 'r':
		bind->tries = arg_number(state, "--retries", arg, 0, IBMF_PM_MAX_TRIES - 1) + 1;
		break;
	case OPTION_WINDOW:
		bind->window = arg_number(state, "--window", arg, 1, IBMF_PM_MAX_WINDOW);
		break;
	case OPTION_NODE_WINDOW:
		bind->node_window = arg_number(state, "--node-window", arg, 1, IBMF_PM_MAX_WINDOW);
		break;
	case ARGP_KEY_ARG:
		fabric->has_targets = true;
		if (!parse_targets((struct span) { arg, strlen(arg) }, add_target, fabric,
				   &mistake))
			argp_error(state, "%s", input_describe(&mistake));
		break;
	case ARGP_KEY_END:
		/* An empty file must not come to mean the whole fabric. */
		if (fabric->has_targets && !fabric->target_count)
			argp_error(state, "the list of targets is empty");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

const struct argp fabric_argp = { .options = options, .parser = parse_option };
