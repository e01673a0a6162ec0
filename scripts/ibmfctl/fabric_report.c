// SPDX-License-Identifier: GPL-2.0-only
/* Which port it is and how it fared, in words. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fabric.h"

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

const char *const fabric_local_error = "local_error";

bool fabric_ok(const struct fabric_port *port)
{
	return port->result && !port->result->status;
}

const char *fabric_status(const struct fabric_port *port)
{
	if (!port->result)
		return port->missing ? "not_found" : "not_tried";
	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
		if (statuses[i].cause == -port->result->status)
			return statuses[i].word;
	return fabric_local_error;
}

const char *fabric_plural(size_t count)
{
	return count == 1 ? "" : "s";
}

uint64_t fabric_port_guid(const struct fabric_port *port)
{
	return port->station ? port->station->guid : 0;
}

char *fabric_failure(const struct fabric_port *port)
{
	const char *status = fabric_status(port);

	if (status == fabric_local_error)
		return format("%s: %s", status, strerror(-port->result->status));
	if (port->result && port->result->status == -EREMOTEIO)
		return format("%s with MAD status 0x%04x", status, port->result->mad_status);
	return format("%s", status);
}

char *fabric_node_label(const struct topo_node *node, const char *name, uint64_t guid, uint16_t lid)
{
	char *address = lid ? format("LID %u", lid) : format("0x%016" PRIx64, guid);
	char *text, *label;

	if (!name || !*name)
		return address;
	text = text_for_terminal(name);
	label = format(node && node->name_is_shared ? "%s (%s)" : "%s", text, address);
	free(text);
	free(address);
	return label;
}

char *fabric_label(const struct fabric_port *port)
{
	return fabric_node_label(port->station ? port->station->node : NULL, port->name,
				 port->address.guid, port->address.lid);
}

bool fabric_same_station(const struct fabric_port *a, const struct fabric_port *b)
{
	return a->address.lid == b->address.lid && a->address.guid == b->address.guid &&
	       fabric_port_guid(a) == fabric_port_guid(b);
}
