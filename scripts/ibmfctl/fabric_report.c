// SPDX-License-Identifier: GPL-2.0-only
/* Ports and their counters, as a table and as JSON. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fabric.h"

const struct fabric_counter fabric_counters[FABRIC_COUNTERS] = {
	[IBMF_PM_SYMBOL_ERRORS] = {
		"symbol_error", "symbol_errors", "Minor errors on the link's lanes." },
	[IBMF_PM_LINK_ERROR_RECOVERIES] = {
		"link_error_recovery", "link_error_recoveries", "Times the link was retrained." },
	[IBMF_PM_LINK_DOWNS] = {
		"link_downed", "link_downed", "Times the link failed to recover and went down." },
	[IBMF_PM_RCV_ERRORS] = {
		"port_rcv_errors", "rcv_errors", "Packets received with an error." },
	[IBMF_PM_RCV_REMOTE_PHYSICAL_ERRORS] = {
		"port_rcv_remote_physical_errors", "rcv_remote_physical_errors",
		"Packets received already marked as bad." },
	[IBMF_PM_RCV_SWITCH_RELAY_ERRORS] = {
		"port_rcv_switch_relay_errors", "rcv_switch_relay_errors",
		"Packets that the switch could not forward." },
	[IBMF_PM_XMIT_DISCARDS] = {
		"port_xmit_discards", "xmit_discards",
		"Packets not sent because the port was down or congested." },
	[IBMF_PM_XMIT_CONSTRAINT_ERRORS] = {
		"port_xmit_constraint_errors", "xmit_constraint_errors",
		"Packets not sent because of a partition or raw packet check." },
	[IBMF_PM_RCV_CONSTRAINT_ERRORS] = {
		"port_rcv_constraint_errors", "rcv_constraint_errors",
		"Packets refused because of a partition or raw packet check." },
	[IBMF_PM_LOCAL_LINK_INTEGRITY_ERRORS] = {
		"local_link_integrity_errors", "local_link_integrity_errors",
		"Times physical errors passed their threshold." },
	[IBMF_PM_BUFFER_OVERRUN_ERRORS] = {
		"excessive_buffer_overrun_errors", "buffer_overrun_errors",
		"Times buffer overruns passed their threshold." },
	[IBMF_PM_VL15_DROPS] = {
		"VL15_dropped", "vl15_drops", "Subnet management packets dropped." },
	[IBMF_PM_XMIT_DWORDS] = {
		"port_xmit_data", "xmit_bytes", "Bytes sent.", "xmit_bytes" },
	[IBMF_PM_RCV_DWORDS] = {
		"port_rcv_data", "rcv_bytes", "Bytes received.", "rcv_bytes" },
	[IBMF_PM_XMIT_PACKETS] = {
		"port_xmit_packets", "xmit_packets", "Packets sent." },
	[IBMF_PM_RCV_PACKETS] = {
		"port_rcv_packets", "rcv_packets", "Packets received." },
	[IBMF_PM_XMIT_WAIT_TICKS] = {
		"port_xmit_wait", "xmit_wait_ticks",
		"Ticks of the port's clock in which it had data and could not send it." },
	[IBMF_PM_QP1_DROPS] = {
		"qp1_dropped", "qp1_drops", "General management packets dropped." },
	[IBMF_PM_UNICAST_XMIT_PACKETS] = {
		"unicast_xmit_packets", "unicast_xmit_packets", "Unicast packets sent." },
	[IBMF_PM_UNICAST_RCV_PACKETS] = {
		"unicast_rcv_packets", "unicast_rcv_packets", "Unicast packets received." },
	[IBMF_PM_MULTICAST_XMIT_PACKETS] = {
		"multicast_xmit_packets", "multicast_xmit_packets", "Multicast packets sent." },
	[IBMF_PM_MULTICAST_RCV_PACKETS] = {
		"multicast_rcv_packets", "multicast_rcv_packets", "Multicast packets received." },
};

static const struct {
	int cause;
	const char *word;
} statuses[] = {
	{ 0, "ok" },
	{ ETIMEDOUT, "timeout" },
	{ EBUSY, "busy" },
	{ EOPNOTSUPP, "unsupported" },
	{ ENXIO, "no_such_port" },
	{ ELOOP, "redirect_loop" },
	{ EDESTADDRREQ, "bad_redirect" },
	{ ENODATA, "ports_unknown" },
	{ EREMOTEIO, "refused" },
	{ EBADMSG, "bad_reply" },
	{ EINVAL, "no_lid" },
};

static const char local_error[] = "local_error";

bool fabric_ok(const struct fabric_port *port)
{
	return port->result && !port->result->status;
}

const char *fabric_status(const struct fabric_port *port)
{
	if (!port->result)
		return "not_found";
	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
		if (statuses[i].cause == -port->result->status)
			return statuses[i].word;
	return local_error;
}

uint64_t fabric_bytes(uint64_t dwords)
{
	uint64_t bytes;

	return __builtin_mul_overflow(dwords, IBMF_PM_DWORD_BYTES, &bytes) ? UINT64_MAX : bytes;
}

const char *fabric_plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static void add_null(struct json_object *object, const char *key)
{
	must(json_object_object_add(object, key, NULL) ? NULL : object);
}

/* As text, since many readers of JSON keep only 53 bits of a number. */
static void add_guid(struct json_object *object, const char *key, uint64_t guid)
{
	char text[sizeof("0x0123456789abcdef")];

	snprintf(text, sizeof(text), "0x%016" PRIx64, guid);
	if (guid)
		json_add_text(object, key, text);
	else
		add_null(object, key);
}

struct json_object *fabric_json(const struct fabric_port *port)
{
	struct json_object *object = json_new();

	if (port->name)
		json_add_text(object, "node", port->name);
	else
		add_null(object, "node");
	add_guid(object, "guid", port->address.guid);
	add_guid(object, "port_guid", port->node ? port->node->port_guid : 0);
	if (port->address.lid)
		json_add_u64(object, "lid", port->address.lid);
	else
		add_null(object, "lid");
	if (port->address.port != EVERY_LINKED_PORT)
		json_add_u64(object, "port", port->address.port);
	else
		add_null(object, "port");
	json_add_text(object, "status", fabric_status(port));
	if (port->result && port->result->mad_status)
		json_add_u64(object, "mad_status", port->result->mad_status);
	if (fabric_status(port) == local_error)
		json_add_text(object, "error", strerror(-port->result->status));
	return object;
}

void fabric_json_names(struct json_object *parent, const char *key, uint64_t mask)
{
	struct json_object *array = json_add_array(parent, key);

	for (int i = 0; i < FABRIC_COUNTERS; i++)
		if (mask & IBMF_PM_BIT(i))
			json_append_text(array, fabric_counters[i].name);
}

static void print_counters(FILE *out, const struct ibmf_pm_counters *counters, uint64_t mask)
{
	for (int i = 0; i < FABRIC_COUNTERS; i++) {
		const struct fabric_counter *counter = &fabric_counters[i];
		uint64_t value = counters->value[i];

		if (mask & IBMF_PM_BIT(i))
			fprintf(out, " %s=%" PRIu64 "%s", counter->in_bytes ?: counter->name,
				counter->in_bytes ? fabric_bytes(value) : value,
				counters->saturated & IBMF_PM_BIT(i) ? "(saturated)" : "");
	}
}

static void print_failure(FILE *out, const struct fabric_port *port)
{
	const char *status = fabric_status(port);

	fprintf(out, " %s", status);
	if (status == local_error)
		fprintf(out, " (%s)", strerror(-port->result->status));
	else if (port->result && port->result->status == -EREMOTEIO)
		fprintf(out, " (MAD status 0x%04x)", port->result->mad_status);
}

static void print_address(FILE *out, const struct target *address)
{
	if (address->guid)
		fprintf(out, "  0x%016" PRIx64, address->guid);
	else
		fprintf(out, "  %-18s", "-");
	if (address->lid)
		fprintf(out, "  %5u", address->lid);
	else
		fprintf(out, "  %5s", "-");
	if (address->port == EVERY_LINKED_PORT || address->port == IBMF_PM_ALL_PORTS)
		fprintf(out, "  %4s ", address->port == IBMF_PM_ALL_PORTS ? "all" : "-");
	else
		fprintf(out, "  %4d ", address->port);
}

void fabric_table(FILE *out, const struct fabric *fabric,
		  uint64_t (*shown)(const struct ibmf_pm_counters *counters))
{
	char **names = must(calloc(fabric->count, sizeof(*names)));
	int width = strlen("NODE");
	bool any = false;

	for (size_t i = 0; i < fabric->count; i++) {
		const struct fabric_port *port = &fabric->ports[i];

		if (fabric_ok(port) && !(shown && shown(&port->result->counters)))
			continue;
		names[i] = text_for_terminal(port->name && *port->name ? port->name : "-");
		if (text_width(names[i]) > width)
			width = text_width(names[i]);
		any = true;
	}
	if (any)
		fprintf(out, "%-*s  %-18s  %5s  %4s  %s\n", width, "NODE", "GUID", "LID", "PORT",
			"FINDING");
	for (size_t i = 0; i < fabric->count; free(names[i++])) {
		const struct fabric_port *port = &fabric->ports[i];

		if (!names[i])
			continue;
		fprintf(out, "%s%*s", names[i], width - text_width(names[i]), "");
		print_address(out, &port->address);
		if (fabric_ok(port))
			print_counters(out, &port->result->counters,
				       shown(&port->result->counters));
		else
			print_failure(out, port);
		fputc('\n', out);
	}
	free(names);
}
