// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl clear: set counters of a fabric's ports to zero. */
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "fabric_json.h"

enum { OPTION_ALL = 0x200, OPTION_DRY_RUN };

struct clear {
	struct fabric fabric;
	uint64_t select;
	bool all;
	bool dry_run;
	bool yes;
};

static struct clear clear;

static const struct argp_option options[] = {
	{ .name = "all", .key = OPTION_ALL, .doc = "Every linked port of the fabric" },
	{ .name = "counters", .key = 'c', .arg = "LIST",
	  .doc = "What to clear: errors (the default), traffic, all, or names as in sweep --json" },
	{ .name = "dry-run", .key = OPTION_DRY_RUN, .doc = "List the ports, and clear nothing" },
	{ .name = "yes", .key = 'y',
	  .doc = "Do not ask at a terminal before clearing several nodes" },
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
	case OPTION_DRY_RUN:
		clear->dry_run = true;
		break;
	case 'y':
		clear->yes = true;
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

static const char *chosen_counters(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		if (groups[i].mask == clear.select)
			return groups[i].phrase;
	return "the chosen counters";
}

static bool has_failed(const struct fabric_port *port)
{
	return port->missing || (port->result && !fabric_ok(port));
}

/* As in "ports 1-18,20". */
static void print_numbers(FILE *out, const struct fabric_port *ports, size_t count)
{
	size_t last;

	fprintf(out, " port%s", fabric_plural(count));
	for (size_t i = 0; i < count; i = last + 1) {
		int number = ports[i].address.port;

		last = i;
		while (last + 1 < count &&
		       ports[last + 1].address.port == ports[last].address.port + 1)
			last++;
		fputc(i ? ',' : ' ', out);
		if (number == IBMF_PM_ALL_PORTS || number == EVERY_LINKED_PORT)
			fputs("all", out);
		else
			fprintf(out, "%d", number);
		if (last > i)
			fprintf(out, "-%d", ports[last].address.port);
	}
}

/* Prints a line for each node and status. */
static void print_nodes(FILE *out, const struct fabric *fabric)
{
	const struct fabric_port *end = fabric->ports + fabric->count, *next;

	for (const struct fabric_port *port = fabric->ports; port < end; port = next) {
		char *label = fabric_label(port), *failure = fabric_failure(port);

		next = port + 1;
		while (next < end && fabric_same_station(port, next) &&
		       fabric_status(port) == fabric_status(next))
			next++;
		fputs(label, out);
		print_numbers(out, port, next - port);
		if (has_failed(port))
			fprintf(out, ": %s", failure);
		fputc('\n', out);
		free(label);
		free(failure);
	}
}

static size_t count_nodes(const struct fabric *fabric)
{
	size_t nodes = 0;

	for (size_t i = 0; i < fabric->count; i++)
		nodes += !fabric->ports[i].missing &&
			 !(i && fabric_same_station(&fabric->ports[i - 1], &fabric->ports[i]));
	return nodes;
}

/* perfquery takes a LID and then a port, which here are two LIDs. */
static void hint_at_colon(const struct fabric *fabric)
{
	const struct fabric_target *targets = fabric->targets;

	if (fabric->target_count == 2 && targets[0].address.lid && targets[1].address.lid &&
	    targets[1].address.lid <= IBMF_PM_ALL_PORTS &&
	    targets[0].address.port == EVERY_LINKED_PORT &&
	    targets[1].address.port == EVERY_LINKED_PORT)
		fprintf(stderr, "These are two LIDs. For one port, write %u:%u.\n",
			targets[0].address.lid, targets[1].address.lid);
}

static void confirm(const struct fabric *fabric)
{
	size_t nodes = count_nodes(fabric);
	char answer[16];

	if (clear.yes || nodes < 2 || !isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
		return;
	print_nodes(stderr, fabric);
	hint_at_colon(fabric);
	fprintf(stderr, "Clear %s of these %zu nodes? [y/N] ", chosen_counters(), nodes);
	clearerr(stdin);
	if (!fgets(answer, sizeof(answer), stdin) || rpmatch(answer) != 1)
		error(STATUS_FAILED, 0, "nothing was cleared");
}

static bool is_unlinked(const struct fabric_port *port)
{
	return fabric_is_down(port) && !port->named;
}

static bool is_empty_socket(const struct fabric_port *port)
{
	return is_unlinked(port) &&
	       !(fabric_ok(port) && fabric_nonzero(&port->result->counters) & IBMF_PM_ERRORS);
}

/* A port whose link is down is cleared if a sweep would show it, or its errors would never go. */
static void leave_out_empty_sockets(struct fabric *fabric)
{
	fabric_visit(fabric, IBMF_PM_IOC_GET, IBMF_PM_SET_BASIC | IBMF_PM_SET_EXTENDED,
		     is_unlinked);
	fabric_drop_ports(fabric, is_empty_socket);
	for (size_t i = 0; i < fabric->count; i++)
		fabric->ports[i].result = NULL;
}

static void print_table(const struct fabric *fabric, size_t failed)
{
	size_t cleared = fabric->count - failed;

	print_nodes(stdout, fabric);
	printf("%s %s of %zu port%s; %zu %s\n", clear.dry_run ? "Would clear" : "Cleared",
	       chosen_counters(), cleared, fabric_plural(cleared), failed,
	       clear.dry_run ? "not found" : "failed");
}

static void print_json(const struct fabric_port *port)
{
	line_begin(port);
	line_counter_names("cleared", port->result ? port->result->counters.present : 0);
	line_end();
}

static int run(void)
{
	struct fabric *fabric = &clear.fabric;
	size_t failed = 0;

	clear.select = clear.select ?: IBMF_PM_ERRORS;
	fabric_find(fabric, clear.dry_run ? O_RDONLY : O_RDWR);
	if (fabric->undiscovered)
		return fabric_finish(fabric, 0);

	leave_out_empty_sockets(fabric);
	if (!clear.dry_run) {
		confirm(fabric);
		fabric_visit(fabric, IBMF_PM_IOC_CLEAR, clear.select, NULL);
	}
	for (size_t i = 0; i < fabric->count; i++) {
		failed += has_failed(&fabric->ports[i]);
		if (fabric->json)
			print_json(&fabric->ports[i]);
	}
	if (!fabric->json)
		print_table(fabric, failed);
	if (fabric->incomplete && fabric->walked)
		error(0, 0, "some nodes do not answer, and were left out");
	return fabric_finish(fabric, failed);
}

const struct command clear_command = {
	.name = "clear",
	.arguments = "TARGET...\n--all",
	.summary = "Clear the counters of the fabric's ports",
	.details = "A TARGET is a LID, a GUID or a node's name, for all of its linked ports, or "
		   "any of them with :PORT. Port 'all' includes those without a link. Other tools "
		   "read the same counters.",
	.groups = { { OPTIONS(options, parse_option), &clear }, { &fabric_argp, &clear.fabric } },
	.run = run,
};
