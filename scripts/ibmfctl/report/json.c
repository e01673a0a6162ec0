// SPDX-License-Identifier: GPL-2.0-only
/* A line of JSON for each port. Later sweeps read these, so keys may be added but never changed. */
#include "output/output.h"
#include "report/report.h"

static void print_guid(const char *key, uint64_t guid)
{
	if (guid)
		json_hex(key, 16, guid);
	else
		json_null(key);
}

static void print_if_known(const char *key, bool is_known, uint64_t value)
{
	if (is_known)
		json_u64(key, value);
	else
		json_null(key);
}

static void print_counter_names(const char *key, uint64_t mask)
{
	json_begin_array(key);
	for (int i = 0; i < PM_COUNTERS; i++)
		if (mask & IBMF_PM_BIT(i))
			json_text(NULL, pm_counters[i].name);
	json_end_array();
}

static void print_counters(const char *key, const struct ibmf_pm_counters *counters)
{
	json_begin_object(key);
	for (int i = 0; i < PM_COUNTERS; i++)
		if (counters->present & IBMF_PM_BIT(i))
			json_u64(pm_counters[i].name, counters->value[i]);
	json_end_object();
}

/* Starts a line with which port it is, and how its visit went. */
static void begin_port(const struct fabric_port *port)
{
	const char *status = fabric_status(port);

	json_begin_object(NULL);
	json_text("node", port->name);
	print_guid("guid", port->address.guid);
	print_guid("port_guid", fabric_port_guid(port));
	print_if_known("lid", port->address.lid, port->address.lid);
	print_if_known("port", port->address.port != EVERY_LINKED_PORT, port->address.port);
	json_text("status", status);
	if (port->result && port->result->mad_status)
		json_u64("mad_status", port->result->mad_status);
	if (status == fabric_local_error)
		json_text("error", strerror(-port->result->status));
}

static void print_link(const struct topo_port *port)
{
	const struct topo_port *peer = port->peer;

	json_text("state", link_states[port->link.state]);
	json_text("width", link_widths[port->link.width]);
	json_text("speed", link_speeds[port->link.speed]);
	if (!peer) {
		json_null("peer");
		return;
	}
	json_begin_object("peer");
	json_text("node", peer->node->name);
	print_guid("guid", peer->node->guid);
	print_if_known("lid", peer->lid, peer->lid);
	json_u64("port", peer->number);
	json_end_object();
}

static void print_swept_port(const struct fabric_port *port)
{
	static const struct ibmf_pm_counters none;
	static const struct topo_port unknown;
	const struct ibmf_pm_counters *counters = port->result ? &port->result->counters : &none;
	struct ibmf_pm_counters rise;

	begin_port(port);
	print_counters("counters", counters);
	for (int i = 0; i < PM_COUNTERS; i++)
		if (pm_counters[i].in_bytes && counters->present & IBMF_PM_BIT(i))
			json_u64(pm_counters[i].in_bytes, pm_bytes(counters->value[i]));
	print_counter_names("saturated", counters->saturated);
	print_link(port->phys ?: &unknown);
	if (sweep_rise(port, &rise))
		print_counters("rise", &rise);
	else
		json_null("rise");
	json_begin_array("findings");
	for (int i = 0; i < FINDINGS; i++)
		if (port->findings & 1U << i)
			json_text(NULL, finding_names[i]);
	json_end_array();
	json_end_object();
}

void sweep_print_json(const struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->fabric.count; i++)
		print_swept_port(&sweep->fabric.ports[i]);
}

void clear_print_json(const struct fabric *fabric)
{
	for (size_t i = 0; i < fabric->count; i++) {
		const struct fabric_port *port = &fabric->ports[i];

		begin_port(port);
		print_counter_names("cleared", port->result ? port->result->counters.present : 0);
		json_end_object();
	}
}
