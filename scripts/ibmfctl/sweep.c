// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl sweep: find what is wrong with a fabric's links. */
#include <fcntl.h>
#include <string.h>

#include "fabric_file.h"
#include "snapshot.h"
#include "sweep.h"
#include "sweep_history.h"

/* Every busy port waits a little, so unlike an error, a wait is no finding by itself. */
#define CONGESTED_TICKS 1000000000

enum {
	OPTION_PROMETHEUS = 0x200,
	OPTION_SINCE,
	OPTION_THRESHOLDS,
	OPTION_WIDTH,
	OPTION_SPEED,
	OPTION_CHECK,
};

static struct sweep sweep = { .thresholds[IBMF_PM_XMIT_WAIT_TICKS] = CONGESTED_TICKS };

static const struct argp_option options[] = {
	{ .name = "since", .key = OPTION_SINCE, .arg = "FILE",
	  .doc = "Compare with the --json output of an earlier sweep, and judge the rise" },
	{ .name = "threshold-file", .key = OPTION_THRESHOLDS, .arg = "FILE",
	  .doc = "Tolerate counters up to the values in this file: SymbolErrorCounter=10" },
	{ .name = "expect-width", .key = OPTION_WIDTH, .arg = "WIDTH",
	  .doc = "Report links narrower than this (4X), not than the best that both ends enable" },
	{ .name = "expect-speed", .key = OPTION_SPEED, .arg = "SPEED",
	  .doc = "Likewise, links slower than this (SDR to XDR)" },
	{ .name = "check", .key = OPTION_CHECK, .doc = "Exit with status 7 if there is a finding" },
	{ .name = "verbose", .key = 'v', .doc = "Show every port, with all of its counters" },
	{ .name = "prometheus", .key = OPTION_PROMETHEUS, .doc = "Print Prometheus metrics" },
	{ .name = "output", .key = 'o', .arg = "PATH",
	  .doc = "Write the metrics atomically to this file, or into this directory" },
	{}
};

static void read_history(struct topology *earlier, const char *path)
{
	struct input_file file = input_open(path);
	struct input_error mistake;

	if (!parse_history(file.stream, earlier, &mistake) || ferror(file.stream))
		input_reject(&file, &mistake);
	input_close(&file);
}

/* ibqueryerrors passes over a name that it does not know, so that is only worth a warning. */
static void set_threshold(struct span name, uint64_t value, size_t line, void *context)
{
	const struct input_file *file = context;
	char *warning;

	for (int i = 0; i < FABRIC_COUNTERS; i++) {
		const char *field = fabric_field_names[i];

		if (field && (span_is(name, field) || span_is(name, fabric_counters[i].name))) {
			sweep.thresholds[i] = value;
			return;
		}
	}
	warning = input_describe(&(struct input_error) {
		.text = name,
		.problem = "is no counter that a sweep judges, and is ignored",
	});
	error(0, 0, "%s: line %zu: %s", file->name, line, warning);
	free(warning);
}

static void read_thresholds(const char *path)
{
	struct input_file file = input_read(path);
	struct input_error mistake;

	if (!parse_thresholds(file.text, set_threshold, &file, &mistake))
		input_reject(&file, &mistake);
	input_close(&file);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct sweep *sweep = state->input;

	switch (key) {
	case OPTION_SINCE:
		read_history(&sweep->fabric.earlier, arg);
		break;
	case OPTION_THRESHOLDS:
		read_thresholds(arg);
		break;
	case OPTION_WIDTH:
		sweep->width = link_lookup(link_widths, LINK_WIDTHS, arg);
		if (!sweep->width)
			argp_error(state, "--expect-width takes 1X, 2X, 4X, 8X or 12X");
		break;
	case OPTION_SPEED:
		sweep->speed = link_lookup(link_speeds, LINK_SPEEDS, arg);
		if (!sweep->speed)
			argp_error(state, "--expect-speed takes %s",
				   "SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR or XDR");
		break;
	case OPTION_CHECK:
		sweep->check = true;
		break;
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

/* Only after the sweep: output_open() catches SIGINT, which then could not end the wait. */
static void write_metrics(const struct sweep *sweep)
{
	char *name = format("ibmf_sweep_%s.prom", sweep->fabric.via);
	FILE *out = output_open(sweep->output, name);

	sweep_metrics(out, sweep);
	output_commit(out);
	free(name);
}

static int run(void)
{
	struct fabric *fabric = &sweep.fabric;
	double start = monotonic_seconds();
	enum status status;

	fabric_find(fabric, O_RDONLY);
	if (!fabric->undiscovered) {
		fabric_visit(fabric, IBMF_PM_IOC_GET, IBMF_PM_SET_BASIC | IBMF_PM_SET_EXTENDED,
			     NULL);
		sweep_judge(&sweep);
	}
	sweep.seconds = monotonic_seconds() - start;

	/* Even with no ports, or node_exporter would go on serving the last sweep's. */
	if (sweep.prometheus)
		write_metrics(&sweep);
	else if (fabric->json)
		sweep_json(&sweep);
	else if (!fabric->undiscovered)
		sweep_table(&sweep);
	if (sweep.failed && (sweep.prometheus || fabric->json))
		error(0, 0, "%zu of %zu port%s failed", sweep.failed, sweep.ports,
		      fabric_plural(sweep.ports));
	status = fabric_finish(fabric, sweep.failed);
	return sweep.check && sweep.failed + sweep.faulty ? STATUS_FINDINGS : status;
}

const struct command sweep_command = {
	.name = "sweep",
	.arguments = "[TARGET...]",
	.summary = "Find the fabric's bad links and missing nodes",
	.details = "A TARGET is a LID, a GUID or a node's name, for all of its ports, or any of "
		   "them with :PORT. Port 'all' sums a node's ports. With no target, the whole "
		   "fabric is read.",
	.groups = { { OPTIONS(options, parse_option), &sweep }, { &fabric_argp, &sweep.fabric } },
	.run = run,
};
