// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl check: what this host has, what it lacks, and how to mend that. */
#include "check.h"
#include "interval.h"

#define MAX_TIMEOUT_MS 600000

enum { OPTION_TRAFFIC = 0x100 };

static struct check {
	struct selection selection;
	bool json;
	bool traffic;
	int timeout_ms;
} check = { .timeout_ms = 1000 };

static const struct argp_option options[] = {
	{ .name = "traffic", .key = OPTION_TRAFFIC,
	  .doc = "Send a few queries to each port itself and to its SA, and check the counters" },
	{ .name = "timeout", .key = 't', .arg = "MS",
	  .doc = "How long each try of a query waits; 1000 by default" },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case OPTION_TRAFFIC:
		check.traffic = true;
		return 0;
	case 't':
		check.timeout_ms = arg_number(state, "--timeout", arg, 1, MAX_TIMEOUT_MS);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

/* Having no port at all is a finding, whatever was asked for. */
static size_t select_ports(struct checked_port **ports)
{
	struct local_port *all;
	size_t present = local_ports_list(&(struct selection) {}, &all), count = 0;

	*ports = must(calloc(present + 1, sizeof(**ports)));
	for (size_t i = 0; i < present; i++)
		if (selection_has_port(&check.selection, all[i].name))
			checked_port_init(&(*ports)[count++], &all[i]);
	local_ports_free(all, present);
	if (present && !count)
		error(STATUS_NO_MATCH, 0, "no port matches; 'ibmfctl check' lists them");
	return count;
}

static int run(void)
{
	struct checked_port *ports;
	size_t count = select_ports(&ports);
	double began = monotonic_seconds();
	bool allowed = true;

	findings_begin(check.json);
	check_system();
	check_modules(check.traffic);
	check_ports(ports, count);
	for (size_t i = 0; check.traffic && i < count; i++)
		allowed &= check_traffic(&ports[i], check.timeout_ms);
	check_losses(ports, count, began);
	free(ports);
	if (findings_end())
		return STATUS_FINDINGS;
	if (!allowed)
		error(0, 0, "the counters were not checked on every port");
	return allowed ? STATUS_OK : STATUS_FAILED;
}

const struct command check_command = {
	.name = "check",
	.summary = "Say what this host has and lacks, and how to mend it",
	.details = "It changes nothing, and needs none of ibmf's modules. The output holds no "
		   "keys, and suits a bug report. The exit status is 7 if there is a fault.",
	.groups = {
		{ OPTIONS(options, parse_option) }, { &port_argp, &check.selection },
		{ &json_argp, &check.json },
	},
	.run = run,
};
