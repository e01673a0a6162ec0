// SPDX-License-Identifier: GPL-2.0-only
/*
 * ibmfctl export: Prometheus metrics. It never enters clients/ or up_channels/, so neither its
 * cost nor the number of series depends on how many clients there are. It leaves out totals/,
 * which is the sum over owners.
 */
#include <stdlib.h>

#include "catalog.h"
#include "export_records.h"
#include "histogram.h"
#include "report.h"

#define FILE_NAME	"ibmf.prom"
#define RTT		"ibmf_owner_rtt_seconds"
#define WATCHED		"ibmf_port_watched"
#define SATURATED	"ibmf_hw_saturated_fields"

/* A port or an owner. */
struct subject {
	const struct node *dir;
	char *labels;
};

struct subjects {
	struct subject *items;
	size_t count;
};

static char *path;
static bool json;

static const struct argp_option options[] = {
	{ .name = "output", .key = 'o', .arg = "PATH",
	  .doc = "Replace this file, or " FILE_NAME " in this directory, atomically" },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	if (key == ARGP_KEY_END && json && path)
		argp_error(state, "--json does not go with --output");
	if (key != 'o')
		return ARGP_ERR_UNKNOWN;
	if (!*arg)
		argp_error(state, "--output needs a file or a directory");
	*(char **)state->input = arg;
	return 0;
}

static void add_subject(struct subjects *subjects, const struct node *dir, char *labels)
{
	subjects->items = must(reallocarray(subjects->items, subjects->count + 1,
					    sizeof(*subjects->items)));
	subjects->items[subjects->count++] = (struct subject) { .dir = dir, .labels = labels };
}

static void clear_subjects(struct subjects *subjects)
{
	for (size_t i = 0; i < subjects->count; i++)
		free(subjects->items[i].labels);
	free(subjects->items);
}

static const struct node *find_counter(const struct metric_set *set, const struct node *dir,
				       const char *file)
{
	if (set == &owner_metrics)
		return node_find_number(node_find(dir, "counters"), file) ?:
		       node_find_number(node_find(dir, "traffic"), file);
	return node_find_number(set->dir ? node_find(dir, set->dir) : dir, file);
}

static void write_set(FILE *out, const struct metric_set *set, const struct subjects *subjects)
{
	for (const struct metric *metric = set->metrics; metric->file; metric++) {
		const char *type = metric->is_total ? "counter" : "gauge";
		char *name = format("%s%s%s", set->prefix, metric->name,
				    metric->is_total ? "_total" : "");
		size_t written = 0;

		for (size_t i = 0; i < subjects->count; i++) {
			const struct subject *subject = &subjects->items[i];
			const struct node *file = find_counter(set, subject->dir, metric->file);

			if (!file)
				continue;
			if (!written++)
				metric_header(out, name, type, metric->help);
			if (metric->scale == SCALE_MICRO)
				metric_real(out, name, subject->labels, file->value / USEC_PER_SEC);
			else
				metric_u64(out, name, subject->labels, file->value * metric->scale);
		}
		free(name);
	}
}

static void write_bucket(FILE *out, char *labels, uint64_t value)
{
	metric_u64(out, RTT "_bucket", labels, value);
	free(labels);
}

static void write_histograms(FILE *out, const struct subjects *owners)
{
	size_t written = 0;

	for (size_t i = 0; i < owners->count; i++) {
		const struct node *traffic = node_find(owners->items[i].dir, "traffic");
		const struct node *count = node_find_number(traffic, HISTOGRAM_COUNT);
		const struct node *sum = node_find_number(traffic, HISTOGRAM_SUM);
		const char *labels = owners->items[i].labels;

		if (!count || !sum)
			continue;
		if (!written++)
			metric_header(out, RTT, "histogram", "Time from a request to its reply.");
		for (const struct node *file = node_first(traffic); file; file = file->next) {
			double bound = histogram_bound(file) / USEC_PER_SEC;

			if (bound)
				write_bucket(out, format("%s,le=\"%.15g\"", labels, bound),
					     file->value);
		}
		write_bucket(out, format("%s,le=\"+Inf\"", labels), count->value);
		metric_real(out, RTT "_sum", labels, sum->value / USEC_PER_SEC);
		metric_u64(out, RTT "_count", labels, count->value);
	}
}

/* A saturated counter stands still, which would otherwise pass for good health. */
static void write_saturation(FILE *out, const struct subjects *ports)
{
	size_t written = 0;

	for (size_t i = 0; i < ports->count; i++) {
		const struct node *file = node_find(ports->items[i].dir, "hw_saturated");
		uint64_t names = 0;

		if (!file || !file->text)
			continue;
		for (const char *c = file->text; *c; c++)
			names += *c != ' ' && (!c[1] || c[1] == ' ');
		if (!written++)
			metric_header(out, SATURATED, "gauge",
				      "Hardware counters that are stuck at their maximum.");
		metric_u64(out, SATURATED, ports->items[i].labels, names);
	}
}

static void write_watched(FILE *out, const struct subjects *ports)
{
	if (ports->count)
		metric_header(out, WATCHED, "gauge",
			      "Whether ibmf_tap sees all of the port's MADs.");
	for (size_t i = 0; i < ports->count; i++)
		metric_u64(out, WATCHED, ports->items[i].labels,
			   !!node_find(ports->items[i].dir, "tap"));
}

static void write_gauge(FILE *out, const char *name, const char *help, double value)
{
	metric_header(out, name, "gauge", help);
	metric_real(out, name, NULL, value);
}

static void write_metrics(FILE *out, const struct snapshot *snapshot)
{
	struct subjects ports = {}, owners = {}, umad = {};

	for (const struct port *port = snapshot->ports; port; port = port->next) {
		const char *device = node_text(&port->dir, "ibdev");
		const char *number = node_text(&port->dir, "port");
		const struct node *list = node_find(&port->dir, "owners");

		add_subject(&ports, &port->dir,
			    metric_labels("device", device, "port", number, NULL));
		for (const struct node *owner = node_first(list); owner; owner = owner->next)
			add_subject(&owners, owner, metric_labels("device", device, "port", number,
								  "owner", owner->name, NULL));
	}
	add_subject(&umad, &snapshot->umad, NULL);

	write_gauge(out, "ibmf_module_loaded", "Whether ibmf is loaded.", snapshot->loaded);
	write_gauge(out, "ibmf_ports", "Ports that ibmf serves.", snapshot->present);
	write_gauge(out, "ibmf_export_timestamp_seconds", "When these metrics were read.",
		    epoch_seconds());
	for (const struct metric_set *set = port_metrics; set->metrics; set++)
		write_set(out, set, &ports);
	write_saturation(out, &ports);
	write_watched(out, &ports);
	write_set(out, &owner_metrics, &owners);
	write_histograms(out, &owners);
	write_set(out, &umad_metrics, &umad);
	export_records(out, snapshot);

	clear_subjects(&ports);
	clear_subjects(&owners);
	clear_subjects(&umad);
}

static int run(void)
{
	static const struct selection everything;
	struct snapshot *snapshot;
	enum status status;
	FILE *out;

	out = output_open(path, FILE_NAME);
	snapshot = snapshot_take(&everything, PART_OWNERS | PART_SETS);
	/* Even without the module, or node_exporter would go on serving the last figures. */
	if (json)
		report_json(snapshot, NULL);
	else
		write_metrics(out, snapshot);
	output_commit(out);
	status = snapshot_complain(snapshot);
	snapshot_free(snapshot);
	return status;
}

const struct command export_command = {
	.name = "export",
	.summary = "Write the counters as Prometheus metrics",
	.details = "They go to standard output unless --output names a place, such as "
		   "node_exporter's textfile directory.",
	.groups = { { OPTIONS(options, parse_option), &path }, { &json_argp, &json } },
	.run = run,
};
