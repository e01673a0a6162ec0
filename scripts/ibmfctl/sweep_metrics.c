// SPDX-License-Identifier: GPL-2.0-only
/* A sweep as Prometheus metrics. */
#include <inttypes.h>
#include <stdlib.h>

#include "snapshot.h"
#include "sweep.h"

#define UP		"ibmf_fabric_port_up"
#define SATURATED	"ibmf_fabric_counter_saturated"
#define LINK_INFO	"ibmf_fabric_link_info"
#define FINDING		"ibmf_fabric_port_finding"
#define NODE_UP		"ibmf_fabric_node_up"
#define FINDING_COUNT	"ibmf_sweep_findings"

#define BYTES_PER_GIGABIT 125e6

static char *port_labels(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct target *address = &port->address;
	char guid[GUID_TEXT_SIZE] = "", lid[8] = "", number[12] = "";

	if (address->guid)
		snprintf(guid, sizeof(guid), "0x%016" PRIx64, address->guid);
	if (address->lid)
		snprintf(lid, sizeof(lid), "%u", address->lid);
	if (address->port != EVERY_LINKED_PORT)
		snprintf(number, sizeof(number), "%d", address->port);
	return metric_labels("via", fabric->via, "node", port->name ?: "", "guid", guid, "lid", lid,
			     "port", number, NULL);
}

static void write_counter(FILE *out, const struct fabric *fabric, char **labels, int index)
{
	const struct fabric_counter *counter = &fabric_counters[index];
	char *name = format("ibmf_fabric_%s_total", counter->metric);
	size_t written = 0;

	for (size_t i = 0; i < fabric->count; i++) {
		const struct ibmf_pm_target *result = fabric->ports[i].result;
		uint64_t value;

		if (!result || !(result->counters.present & IBMF_PM_BIT(index)))
			continue;
		if (!written++)
			metric_header(out, name, "counter", counter->help);
		value = result->counters.value[index];
		metric_u64(out, name, labels[i], counter->in_bytes ? fabric_bytes(value) : value);
	}
	free(name);
}

/* Writes a 1 with the port's labels and @more, which it frees. */
static void write_flag(FILE *out, const char *name, const char *labels, char *more)
{
	char *all = format("%s,%s", labels, more);

	metric_u64(out, name, all, 1);
	free(all);
	free(more);
}

static void write_saturated(FILE *out, const struct fabric *fabric, char **labels)
{
	size_t written = 0;

	for (size_t i = 0; i < fabric->count; i++) {
		const struct ibmf_pm_target *result = fabric->ports[i].result;

		for (int index = 0; result && index < FABRIC_COUNTERS; index++) {
			if (!(result->counters.saturated & IBMF_PM_BIT(index)))
				continue;
			if (!written++)
				metric_header(out, SATURATED, "gauge",
					      "A counter has stopped at its largest value.");
			write_flag(out, SATURATED, labels[i],
				   metric_labels("counter", fabric_counters[index].metric, NULL));
		}
	}
}

static double state_of(const struct link *link)
{
	return link->state;
}

static double lanes_of(const struct link *link)
{
	return link_lanes[link->width];
}

static double lane_rate_of(const struct link *link)
{
	return link_gigabits[link->speed] * BYTES_PER_GIGABIT;
}

/* What is not known is 0, and has no series. */
static const struct link_gauge {
	const char *name;
	const char *help;
	double (*value)(const struct link *link);
} link_gauges[] = {
	{ "ibmf_fabric_port_state", "The link's state: 1 down, 2 init, 3 armed, 4 active.",
	  state_of },
	{ "ibmf_fabric_link_lanes", "The link's width.", lanes_of },
	{ "ibmf_fabric_lane_speed_bytes_per_second", "The nominal rate of one of the link's lanes.",
	  lane_rate_of },
};

static void write_link_gauge(FILE *out, const struct fabric *fabric, char **labels,
			     const struct link_gauge *gauge)
{
	metric_header(out, gauge->name, "gauge", gauge->help);
	for (size_t i = 0; i < fabric->count; i++) {
		const struct topo_port *end = fabric->ports[i].end;

		if (end && gauge->value(&end->link))
			metric_real(out, gauge->name, labels[i], gauge->value(&end->link));
	}
}

static void write_link_info(FILE *out, const struct fabric *fabric, char **labels)
{
	metric_header(out, LINK_INFO, "gauge", "The far end, width and speed of the port's link.");
	for (size_t i = 0; i < fabric->count; i++) {
		const struct topo_port *end = fabric->ports[i].end;
		char guid[GUID_TEXT_SIZE], number[4];

		if (!end || !end->peer)
			continue;
		snprintf(guid, sizeof(guid), "0x%016" PRIx64, end->peer->node->guid);
		snprintf(number, sizeof(number), "%u", end->peer->number);
		write_flag(out, LINK_INFO, labels[i],
			   metric_labels("peer_node", end->peer->node->name ?: "",
					 "peer_guid", guid, "peer_port", number,
					 "width", link_widths[end->link.width] ?: "",
					 "speed", link_speeds[end->link.speed] ?: "", NULL));
	}
}

static void write_findings(FILE *out, const struct fabric *fabric, char **labels)
{
	size_t counts[FINDINGS] = {};

	metric_header(out, FINDING, "gauge", "The port has this finding.");
	for (size_t i = 0; i < fabric->count; i++) {
		for (int kind = 0; kind < FINDINGS; kind++) {
			if (!(fabric->ports[i].findings & 1U << kind))
				continue;
			counts[kind]++;
			write_flag(out, FINDING, labels[i],
				   metric_labels("finding", finding_names[kind], NULL));
		}
	}
	metric_header(out, FINDING_COUNT, "gauge", "Ports that have this finding.");
	for (int kind = 0; kind < FINDINGS; kind++) {
		char *own = metric_labels("via", fabric->via, "finding", finding_names[kind], NULL);

		metric_u64(out, FINDING_COUNT, own, counts[kind]);
		free(own);
	}
}

static int by_guid(const void *left, const void *right)
{
	const struct fabric_port *const *a = left, *const *b = right;

	return compare_unsigned((*a)->address.guid, (*b)->address.guid) ?:
	       fabric_ok(*b) - fabric_ok(*a);
}

/* The ports of a host have different LIDs, and so are not together in the list. */
static void write_nodes(FILE *out, const struct fabric *fabric)
{
	const struct fabric_port **ports = must(calloc(fabric->count, sizeof(*ports)));
	uint64_t last = 0;

	for (size_t i = 0; i < fabric->count; i++)
		ports[i] = &fabric->ports[i];
	qsort(ports, fabric->count, sizeof(*ports), by_guid);
	metric_header(out, NODE_UP, "gauge", "Whether any port of the node gave its counters.");
	for (size_t i = 0; i < fabric->count; i++) {
		char guid[GUID_TEXT_SIZE], *labels;

		if (ports[i]->address.guid == last)
			continue;
		last = ports[i]->address.guid;
		snprintf(guid, sizeof(guid), "0x%016" PRIx64, last);
		labels = metric_labels("via", fabric->via, "node", ports[i]->name ?: "",
				       "guid", guid, NULL);
		metric_u64(out, NODE_UP, labels, fabric_ok(ports[i]));
		free(labels);
	}
	free(ports);
}

static void write_summary(FILE *out, const struct sweep *sweep)
{
	const struct fabric *fabric = &sweep->fabric;
	const struct {
		const char *name;
		const char *help;
		double value;
	} gauges[] = {
		{ "ibmf_sweep_duration_seconds", "How long the sweep took, discovery included.",
		  sweep->seconds },
		{ "ibmf_sweep_timestamp_seconds", "When the sweep ended.", epoch_seconds() },
		{ "ibmf_sweep_discovery_failed", "Whether the ports could not be found.",
		  fabric->undiscovered },
		{ "ibmf_sweep_ports", "Ports in the sweep.", sweep->ports },
		{ "ibmf_sweep_failed_ports", "Ports that gave no counters.", sweep->failed },
	};
	char *labels = metric_labels("via", fabric->via, NULL);

	for (size_t i = 0; i < ARRAY_SIZE(gauges); i++) {
		metric_header(out, gauges[i].name, "gauge", gauges[i].help);
		metric_real(out, gauges[i].name, labels, gauges[i].value);
	}
	free(labels);
}

static void write_ports(FILE *out, const struct fabric *fabric)
{
	char **labels = must(calloc(fabric->count, sizeof(*labels)));

	metric_header(out, UP, "gauge", "Whether the port gave its counters.");
	for (size_t i = 0; i < fabric->count; i++) {
		labels[i] = port_labels(fabric, &fabric->ports[i]);
		metric_u64(out, UP, labels[i], fabric_ok(&fabric->ports[i]));
	}
	for (int index = 0; index < FABRIC_COUNTERS; index++)
		write_counter(out, fabric, labels, index);
	write_saturated(out, fabric, labels);
	for (size_t i = 0; i < ARRAY_SIZE(link_gauges); i++)
		write_link_gauge(out, fabric, labels, &link_gauges[i]);
	write_link_info(out, fabric, labels);
	write_findings(out, fabric, labels);
	write_nodes(out, fabric);

	for (size_t i = 0; i < fabric->count; i++)
		free(labels[i]);
	free(labels);
}

void sweep_metrics(FILE *out, const struct sweep *sweep)
{
	write_summary(out, sweep);
	if (sweep->fabric.count)
		write_ports(out, &sweep->fabric);
}
