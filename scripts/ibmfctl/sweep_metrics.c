// SPDX-License-Identifier: GPL-2.0-only
/* A sweep as Prometheus metrics. */
#include <inttypes.h>
#include <stdlib.h>

#include "fabric.h"
#include "snapshot.h"

#define UP		"ibmf_fabric_port_up"
#define SATURATED	"ibmf_fabric_counter_saturated"

static char *port_labels(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct target *address = &port->address;
	char guid[sizeof("0x0123456789abcdef")] = "", lid[8] = "", number[12] = "";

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

static void write_saturated(FILE *out, const struct fabric *fabric, char **labels)
{
	size_t written = 0;

	for (size_t i = 0; i < fabric->count; i++) {
		const struct ibmf_pm_target *result = fabric->ports[i].result;

		for (int index = 0; result && index < FABRIC_COUNTERS; index++) {
			char *all;

			if (!(result->counters.saturated & IBMF_PM_BIT(index)))
				continue;
			if (!written++)
				metric_header(out, SATURATED, "gauge",
					      "A counter has stopped at its largest value.");
			all = format("%s,counter=\"%s\"", labels[i], fabric_counters[index].metric);
			metric_u64(out, SATURATED, all, 1);
			free(all);
		}
	}
}

static void write_summary(FILE *out, const struct fabric *fabric)
{
	const struct {
		const char *name;
		const char *help;
		double value;
	} gauges[] = {
		{ "ibmf_sweep_duration_seconds", "How long the sweep took, discovery included.",
		  fabric->seconds },
		{ "ibmf_sweep_timestamp_seconds", "When the sweep ended.", epoch_seconds() },
		{ "ibmf_sweep_discovery_failed", "Whether the SA failed to name the ports.",
		  fabric->undiscovered },
		{ "ibmf_sweep_ports", "Ports in the sweep.", fabric->count },
		{ "ibmf_sweep_failed_ports", "Ports that gave no counters.", fabric->failed },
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

	for (size_t i = 0; i < fabric->count; i++)
		free(labels[i]);
	free(labels);
}

void sweep_metrics(FILE *out, const struct fabric *fabric)
{
	write_summary(out, fabric);
	if (fabric->count)
		write_ports(out, fabric);
}
