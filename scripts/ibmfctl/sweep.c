// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl sweep: read the counters of a fabric's ports. */
#include <stdlib.h>

#include "fabric.h"

enum { OPTION_PROMETHEUS = 0x200 };

struct sweep {
	struct fabric fabric;
	const char *output;
	bool prometheus;
	bool verbose;
};

static struct sweep sweep;

static const struct argp_option options[] = {
	{ .name = "verbose", .key = 'v', .doc = "Show every port, with all of its counters" },
	{ .name = "prometheus", .key = OPTION_PROMETHEUS, .doc = "Print Prometheus metrics" },
	{ .name = "output", .key = 'o', .arg = "PATH",
	  .doc = "Write the metrics atomically to this file, or into this directory" },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct sweep *sweep = state->input;

	switch (key) {
	case 'v':
		sweep->verbose = true;
		break;
	case 'o':
		if (!*arg)
			argp_error(state, "--output needs a file or a directory");
		sweep->output = arg;
		sweep->prometheus = true;
		break;
	case OPTION_PROMETHEUS:
		sweep->prometheus = true;
		break;
	case ARGP_KEY_END:
		if (sweep->prometheus && sweep->fabric.json)
			argp_error(state, "--json goes with neither --prometheus nor --output");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static uint64_t with_errors(const struct ibmf_pm_counters *counters)
{
	uint64_t mask = 0;

	for (int i = 0; i < FABRIC_COUNTERS; i++)
		if (counters->value[i])
			mask |= IBMF_PM_BIT(i);
	return mask & IBMF_PM_ERRORS;
}

static uint64_t all_present(const struct ibmf_pm_counters *counters)
{
	return counters->present;
}

static void print_table(const struct sweep *sweep)
{
	const struct fabric *fabric = &sweep->fabric;
	size_t erring = 0;

	for (size_t i = 0; i < fabric->count; i++)
		if (fabric_ok(&fabric->ports[i]))
			erring += !!with_errors(&fabric->ports[i].result->counters);
	fabric_table(stdout, fabric, sweep->verbose ? all_present : with_errors);
	printf("%zu port%s in %.2f s: %zu clean, %zu with errors, %zu failed\n",
	       fabric->count, fabric_plural(fabric->count), fabric->seconds,
	       fabric->count - erring - fabric->failed, erring, fabric->failed);
}

/* The "counters" of the last line. They are kept, since building them is dear. */
struct json_counters {
	struct json_object *object;
	struct json_object *values[FABRIC_COUNTERS];
	uint64_t present;
};

static void reshape(struct json_counters *kept, uint64_t present)
{
	if (kept->object && kept->present == present)
		return;
	json_object_put(kept->object);
	kept->object = json_new();
	kept->present = present;
	for (int i = 0; i < FABRIC_COUNTERS; i++)
		if (present & IBMF_PM_BIT(i))
			kept->values[i] = json_add_u64(kept->object, fabric_counters[i].name, 0);
}

static void print_port(const struct fabric_port *port, struct json_counters *kept)
{
	static const struct ibmf_pm_counters none;
	const struct ibmf_pm_counters *counters = port->result ? &port->result->counters : &none;
	struct json_object *object = fabric_json(port);

	reshape(kept, counters->present);
	if (json_object_object_add(object, "counters", json_object_get(kept->object)))
		must(NULL);
	for (int i = 0; i < FABRIC_COUNTERS; i++) {
		const char *in_bytes = fabric_counters[i].in_bytes;

		if (!(counters->present & IBMF_PM_BIT(i)))
			continue;
		json_object_set_uint64(kept->values[i], counters->value[i]);
		if (in_bytes)
			json_add_u64(object, in_bytes, fabric_bytes(counters->value[i]));
	}
	fabric_json_names(object, "saturated", counters->saturated);
	json_print(stdout, object);
}

static void print_json(const struct fabric *fabric)
{
	struct json_counters kept = {};

	for (size_t i = 0; i < fabric->count; i++)
		print_port(&fabric->ports[i], &kept);
	json_object_put(kept.object);
}

/* Only after the sweep: output_open() catches SIGINT, which then could not end the wait. */
static void write_metrics(const struct sweep *sweep)
{
	char *name = format("ibmf_sweep_%s.prom", sweep->fabric.via);
	FILE *out = output_open(sweep->output, name);

	sweep_metrics(out, &sweep->fabric);
	output_commit(out);
	free(name);
}

static int run(void)
{
	struct fabric *fabric = &sweep.fabric;

	fabric_run(fabric, IBMF_PM_IOC_GET, IBMF_PM_SET_BASIC | IBMF_PM_SET_EXTENDED);

	/* Even with no ports, or node_exporter would go on serving the last sweep's. */
	if (sweep.prometheus)
		write_metrics(&sweep);
	else if (fabric->json)
		print_json(fabric);
	else if (!fabric->undiscovered)
		print_table(&sweep);
	if (fabric->failed && (sweep.prometheus || fabric->json))
		error(0, 0, "%zu of %zu port%s failed", fabric->failed, fabric->count,
		      fabric_plural(fabric->count));
	return fabric_finish(fabric);
}

const struct command sweep_command = {
	.name = "sweep",
	.arguments = "[TARGET...]",
	.summary = "Read the counters of the fabric's ports",
	.details = "A TARGET is a LID or a GUID, for all of its linked ports, or LID:PORT or "
		   "GUID:PORT. Port 'all' sums a node's ports. With no target, every linked port "
		   "is read.",
	.groups = { { OPTIONS(options, parse_option), &sweep }, { &fabric_argp, &sweep.fabric } },
	.run = run,
};
