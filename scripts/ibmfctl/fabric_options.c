// SPDX-License-Identifier: GPL-2.0-only
/* The options, arguments and files of sweep and clear. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "fabric.h"
#include "fabric_file.h"

#define DEFAULT_TIMEOUT_MS	1000
#define DEFAULT_TRIES		3
#define DEFAULT_WINDOW		128

enum { OPTION_NAME_MAP = 0x100, OPTION_WINDOW, OPTION_NODE_WINDOW, OPTION_DISCOVER, OPTION_KEYS };

/* Where a list of targets comes from. */
struct source {
	struct fabric *fabric;
	const char *file;
};

static const struct argp_option options[] = {
	{ .name = "discover", .key = OPTION_DISCOVER, .arg = "HOW",
	  .doc = "Find the ports through the sa, by direct routes, or by either (auto)" },
	{ .name = "key-file", .key = OPTION_KEYS, .arg = "FILE",
	  .doc = "Read the SA's key, M_Keys and PM_Keys from this file; repeatable" },
	{ .name = "file", .key = 'f', .arg = "FILE",
	  .doc = "Read targets from this file, or from standard input for -" },
	{ .name = "node-name-map", .key = OPTION_NAME_MAP, .arg = "FILE",
	  .doc = "Name nodes by this file, whose lines are: GUID \"name\"" },
	{ .name = "timeout", .key = 't', .arg = "MS", .doc = "Wait this long for each try (1000)" },
	{ .name = "retries", .key = 'r', .arg = "N", .doc = "Repeat a request this often (2)" },
	{ .name = "window", .key = OPTION_WINDOW, .arg = "N",
	  .doc = "Keep this many requests in flight (128)" },
	{ .name = "node-window", .key = OPTION_NODE_WINDOW, .arg = "N",
	  .doc = "And this many to one node (4)" },
	{}
};

static void add_target(const struct target *address, struct span name, size_t line, void *context)
{
	const struct source *source = context;
	struct fabric *fabric = source->fabric;
	struct fabric_target target = { .address = *address };

	if (fabric->target_count == IBMF_PM_MAX_TARGETS)
		error(STATUS_USAGE, 0, "there are more than %d targets", IBMF_PM_MAX_TARGETS);
	if (name.len) {
		target.name = must(strndup(name.start, name.len));
		target.origin = source->file ? format("%s: line %zu: ", source->file, line) :
					       must(strdup(""));
	}
	fabric->targets = grow_array(fabric->targets, fabric->target_count, sizeof(target));
	fabric->targets[fabric->target_count++] = target;
}

static void read_targets(struct fabric *fabric, const char *path)
{
	struct input_file file = input_read(path);
	struct source source = { fabric, file.name };
	struct input_error mistake;

	if (!parse_targets(file.text, add_target, &source, &mistake))
		input_reject(&file, &mistake);
	input_close(&file);
}

static void take_argument(struct argp_state *state, const char *arg)
{
	struct source source = { .fabric = state->input };
	struct span text = { arg, strlen(arg) };
	struct input_error mistake;

	/* The shell has taken the quotes off a name such as "node7 HCA-1" or "MF0;leaf1:U1". */
	if (isalpha((unsigned char)*arg) && strpbrk(arg, " ;#") && !strchr(arg, '\n'))
		add_target(&(struct target) { .port = EVERY_LINKED_PORT }, text, 0, &source);
	else if (!parse_targets(text, add_target, &source, &mistake))
		argp_error(state, "%s", input_describe(&mistake));
}

static enum discovery parse_discovery(struct argp_state *state, const char *word)
{
	static const char *const names[] = {
		[DISCOVER_AUTO] = "auto", [DISCOVER_SA] = "sa", [DISCOVER_DIRECT] = "direct",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(word, names[i]))
			return i;
	argp_error(state, "--discover takes sa, direct or auto, not '%s'", text_for_terminal(word));
	return DISCOVER_AUTO;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct fabric *fabric = state->input;
	struct ibmf_pm_ioc_bind *bind = &fabric->bind;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &fabric->local;
		state->child_inputs[1] = &fabric->json;
		bind->timeout_ms = DEFAULT_TIMEOUT_MS;
		bind->tries = DEFAULT_TRIES;
		bind->window = DEFAULT_WINDOW;
		break;
	case OPTION_DISCOVER:
		fabric->discovery = parse_discovery(state, arg);
		break;
	case OPTION_KEYS:
		keys_read(&fabric->keys, arg);
		break;
	case 'f':
		fabric->has_targets = true;
		read_targets(fabric, arg);
		break;
	case OPTION_NAME_MAP:
		name_map_read(&fabric->names, arg);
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
		take_argument(state, arg);
		break;
	case ARGP_KEY_END:
		/* In stat a second one adds to the first. Here it would be silently ignored. */
		if (fabric->local.port_options > 1)
			argp_error(state, "give --port once: a run goes through one port");
		/* An empty file must not come to mean the whole fabric. */
		if (fabric->has_targets && !fabric->target_count)
			argp_error(state, "the list of targets is empty");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_child children[] = { { .argp = &port_argp }, { .argp = &json_argp }, {} };

const struct argp fabric_argp = {
	.options = options,
	.parser = parse_option,
	.children = children,
};
