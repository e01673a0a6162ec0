// SPDX-License-Identifier: GPL-2.0-only
/* The options, arguments and files of sweep and clear. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fabric.h"

#define MAX_FILE_MIB	32
#define MAX_QUOTED	80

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

void *fabric_grow(void *array, size_t count, size_t size)
{
	/* It is full at each power of two. */
	return count & (count - 1) ? array : must(reallocarray(array, count * 2 ?: 1, size));
}

static void add_target(const struct target *target, void *context)
{
	struct fabric *fabric = context;

	if (fabric->target_count == IBMF_PM_MAX_TARGETS)
		error(STATUS_USAGE, 0, "there are more than %d targets", IBMF_PM_MAX_TARGETS);
	fabric->targets = fabric_grow(fabric->targets, fabric->target_count, sizeof(*target));
	fabric->targets[fabric->target_count++] = *target;
}

static void add_name(uint64_t guid, struct span name, void *context)
{
	struct fabric *fabric = context;
	struct node_name *entry;

	fabric->names = fabric_grow(fabric->names, fabric->name_count, sizeof(*entry));
	entry = &fabric->names[fabric->name_count++];
	entry->guid = guid;
	entry->order = fabric->name_count;
	entry->name = must(strndup(name.start, name.len));
}

static int by_guid(const void *left, const void *right)
{
	const struct node_name *a = left, *b = right;

	return (a->guid > b->guid) - (a->guid < b->guid);
}

static int by_guid_and_order(const void *left, const void *right)
{
	const struct node_name *a = left, *b = right;

	return by_guid(a, b) ?: (a->order > b->order) - (a->order < b->order);
}

const char *fabric_mapped_name(const struct fabric *fabric, uint64_t guid)
{
	const struct node_name key = { .guid = guid }, *entry;

	if (!fabric->name_count)
		return NULL;
	entry = bsearch(&key, fabric->names, fabric->name_count, sizeof(key), by_guid);
	/* The first line for a GUID counts, as in infiniband-diags. */
	while (entry && entry > fabric->names && entry[-1].guid == guid)
		entry--;
	return entry ? entry->name : NULL;
}

static char *describe(const struct input_error *mistake)
{
	size_t len = mistake->text.len < MAX_QUOTED ? mistake->text.len : MAX_QUOTED;
	char *text = must(strndup(mistake->text.start, len));

	if (!len)
		return format("%s", mistake->problem);
	return format("'%s%s' %s", text_for_terminal(text), len < mistake->text.len ? "..." : "",
		      mistake->problem);
}

static void read_file(struct fabric *fabric, const char *path, bool is_map)
{
	const size_t limit = MAX_FILE_MIB << 20;
	bool is_stdin = !strcmp(path, "-");
	char *name = text_for_terminal(is_stdin ? "standard input" : path);
	FILE *file = is_stdin ? stdin : fopen(path, "r");
	char *text = must(malloc(limit + 1));
	struct input_error mistake;
	struct span input = { text, file ? fread(text, 1, limit + 1, file) : 0 };

	if (!file || ferror(file))
		error(STATUS_FAILED, errno, "cannot read %s", name);
	if (input.len > limit)
		error(STATUS_USAGE, 0, "%s is larger than %d MiB", name, MAX_FILE_MIB);
	if (is_map ? !parse_node_names(input, add_name, fabric, &mistake) :
		     !parse_targets(input, add_target, fabric, &mistake))
		error(STATUS_USAGE, 0, "%s: line %zu: %s", name, mistake.line, describe(&mistake));
	if (!is_stdin)
		fclose(file);
	free(text);
	free(name);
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
		read_file(fabric, arg, false);
		break;
	case OPTION_NAME_MAP:
		read_file(fabric, arg, true);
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
			argp_error(state, "%s", describe(&mistake));
		break;
	case ARGP_KEY_END:
		/* An empty file must not come to mean the whole fabric. */
		if (fabric->has_targets && !fabric->target_count)
			argp_error(state, "the list of targets is empty");
		if (fabric->name_count)
			qsort(fabric->names, fabric->name_count, sizeof(*fabric->names),
			      by_guid_and_order);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

const struct argp fabric_argp = { .options = options, .parser = parse_option };
