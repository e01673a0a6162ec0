// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl clear: set counters of a fabric's ports to zero. */
#include <string.h>
#include <strings.h>

#include "fabric.h"

enum { OPTION_ALL = 0x200 };

struct clear {
	struct fabric fabric;
	uint64_t select;
	bool all;
};

static struct clear clear;

static const struct argp_option options[] = {
	{ .name = "all", .key = OPTION_ALL, .doc = "Every linked port of the fabric" },
	{ .name = "counters", .key = 'c', .arg = "LIST",
	  .doc = "What to clear: errors (the default), traffic, all, or names as in sweep --json" },
	{}
};

static const struct {
	const char *name;
	uint64_t mask;
	const char *phrase;
} groups[] = {
	{ "errors", IBMF_PM_ERRORS, "the error counters" },
	{ "traffic", IBMF_PM_TRAFFIC, "the traffic counters" },
	{ "all", IBMF_PM_ERRORS | IBMF_PM_TRAFFIC, "all counters" },
};

static uint64_t parse_counter(const struct argp_state *state, const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		if (!strcasecmp(word, groups[i].name))
			return groups[i].mask;
	for (int i = 0; i < FABRIC_COUNTERS; i++)
		if (!strcasecmp(word, fabric_counters[i].name) ||
		    !strcasecmp(word, fabric_counters[i].metric))
			return IBMF_PM_BIT(i);
	argp_error(state, "there is no counter '%s': give errors, traffic, all, or a name like %s",
		   text_for_terminal(word), fabric_counters[0].name);
	return 0;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct clear *clear = state->input;

	switch (key) {
	case OPTION_ALL:
		clear->all = true;
		break;
	case 'c':
		while (arg)
			clear->select |= parse_counter(state, strsep(&arg, ","));
		break;
	case ARGP_KEY_END:
		if (clear->all == clear->fabric.has_targets)
			argp_error(state, clear->all ? "give either targets or --all, not both" :
				   "name the ports to clear, or give --all for the whole fabric");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void print_table(const struct clear *clear)
{
	const struct fabric *fabric = &clear->fabric;
	size_t cleared = fabric->count - fabric->failed;
	const char *phrase = "the chosen counters";

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		if (groups[i].mask == clear->select)
			phrase = groups[i].phrase;
	fabric_table(stdout, fabric, NULL);
	printf("Cleared %s of %zu port%s; %zu failed\n", phrase, cleared,
	       fabric_plural(cleared), fabric->failed);
}

static void print_json(const struct fabric_port *port)
{
	struct json_object *object = fabric_json(port);

	fabric_json_names(object, "cleared", port->result ? port->result->counters.present : 0);
	json_print(stdout, object);
}

static int run(void)
{
	struct fabric *fabric = &clear.fabric;

	clear.select = clear.select ?: IBMF_PM_ERRORS;
	fabric_run(fabric, IBMF_PM_IOC_CLEAR, clear.select);

	if (!fabric->json && !fabric->undiscovered)
		print_table(&clear);
	for (size_t i = 0; fabric->json && i < fabric->count; i++)
		print_json(&fabric->ports[i]);
	return fabric_finish(fabric);
}

const struct command clear_command = {
	.name = "clear",
	.arguments = "TARGET...\n--all",
	.summary = "Clear the counters of the fabric's ports",
	.details = "A TARGET is a LID or a GUID, for all of its linked ports, or LID:PORT or "
		   "GUID:PORT. Port 'all' includes those without a link. Other tools read the same "
		   "counters.",
	.groups = { { OPTIONS(options, parse_option), &clear }, { &fabric_argp, &clear.fabric } },
	.run = run,
};
