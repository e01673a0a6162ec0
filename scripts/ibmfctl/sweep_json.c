// SPDX-License-Identifier: GPL-2.0-only
/* A sweep as lines of JSON. Later sweeps read them, so keys may be added but never changed. */
#include "fabric_json.h"
#include "sweep.h"

static void print_counters(const char *key, const struct ibmf_pm_counters *counters)
{
	line_open(key, '{');
	for (int i = 0; i < FABRIC_COUNTERS; i++)
		if (counters->present & IBMF_PM_BIT(i))
			line_number(fabric_counters[i].name, counters->value[i]);
	line_close('}');
}

static void print_link(const struct topo_port *end)
{
	line_text("state", link_states[end->link.state]);
	line_text("width", link_widths[end->link.width]);
	line_text("speed", link_speeds[end->link.speed]);
	if (!end->peer) {
		line_text("peer", NULL);
		return;
	}
	line_open("peer", '{');
	line_text("node", end->peer->node->name);
	line_guid("guid", end->peer->node->guid);
	line_lid(end->peer->lid);
	line_number("port", end->peer->number);
	line_close('}');
}

static void print_port(const struct fabric_port *port)
{
	static const struct ibmf_pm_counters none;
	static const struct topo_port unknown;
	const struct ibmf_pm_counters *counters = port->result ? &port->result->counters : &none;
	struct ibmf_pm_counters rise;

	line_begin(port);
	print_counters("counters", counters);
	for (int i = 0; i < FABRIC_COUNTERS; i++)
		if (fabric_counters[i].in_bytes && counters->present & IBMF_PM_BIT(i))
			line_number(fabric_counters[i].in_bytes, fabric_bytes(counters->value[i]));
	line_counter_names("saturated", counters->saturated);
	print_link(port->end ?: &unknown);
	if (sweep_rise(port, &rise))
		print_counters("rise", &rise);
	else
		line_text("rise", NULL);
	line_open("findings", '[');
	for (int i = 0; i < FINDINGS; i++)
		if (port->findings & 1U << i)
			line_text(NULL, finding_names[i]);
	line_close(']');
	line_end();
}

void sweep_json(const struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->fabric.count; i++)
		print_port(&sweep->fabric.ports[i]);
}
