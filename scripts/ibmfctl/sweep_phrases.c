// SPDX-License-Identifier: GPL-2.0-only
/* Ports and the findings about a link, in words. */
#include "sweep.h"

static char *with_number(char *node, int number)
{
	char *label;

	if (number == EVERY_LINKED_PORT)
		return node;
	if (number == IBMF_PM_ALL_PORTS)
		label = format("%s/all", node);
	else
		label = format("%s/%d", node, number);
	free(node);
	return label;
}

char *sweep_port_label(const struct fabric_port *port)
{
	return with_number(fabric_label(port), port->address.port);
}

char *sweep_end_label(const struct topo_port *end)
{
	const struct topo_node *node = end->node;

	return with_number(fabric_node_label(node, node->name, node->guid, end->lid), end->number);
}

static void begin_clause(FILE *out)
{
	if (ftell(out))
		fputs("; ", out);
}

static void print_state(FILE *out, const struct fabric_port *port)
{
	const struct link *was = port->before ? &port->before->link : NULL;

	fputs(link_states[port->end->link.state], out);
	if (!fabric_is_down(port))
		fputs(", not active", out);
	else if (was && was->width && was->speed)
		fprintf(out, ", was %s %s", link_widths[was->width], link_speeds[was->speed]);
	else if (was && link_is_up(was))
		fputs(", was up", out);
}

static void print_rate(FILE *out, const struct sweep *sweep, const struct fabric_port *port)
{
	const struct link *link = &port->end->link, expected = sweep_expected(sweep, port);

	if (port->findings & FOUND(WIDTH)) {
		begin_clause(out);
		fprintf(out, "%s, expected %s", link_widths[link->width],
			link_widths[expected.width]);
	}
	if (port->findings & FOUND(SPEED)) {
		begin_clause(out);
		fprintf(out, "%s, expected %s", link_speeds[link->speed],
			link_speeds[expected.speed]);
	}
}

static void print_move(FILE *out, const struct fabric_port *port)
{
	char *near = sweep_port_label(port), *far = sweep_end_label(port->before->peer);

	begin_clause(out);
	fprintf(out, "moved, was %s <-> %s", near, far);
	free(near);
	free(far);
}

static void print_counters(FILE *out, const struct fabric_port *port, uint64_t mask)
{
	const struct ibmf_pm_counters *totals = &port->result->counters;
	struct ibmf_pm_counters rise;
	bool has_rise = sweep_rise(port, &rise);
	const char *comma = "";

	for (int i = 0; i < FABRIC_COUNTERS; i++) {
		if (!(mask & IBMF_PM_BIT(i)))
			continue;
		fprintf(out, "%s%s", comma, fabric_counters[i].name);
		comma = ", ";
		if (totals->saturated & IBMF_PM_BIT(i))
			fprintf(out, "=%llu(saturated)", totals->value[i]);
		else if (has_rise)
			fprintf(out, " +%llu", rise.value[i]);
		else
			fprintf(out, "=%llu", totals->value[i]);
	}
}

static void print_excess(FILE *out, const struct fabric_port *port, bool is_far)
{
	if (!port->excessive)
		return;
	begin_clause(out);
	if (is_far) {
		char *label = sweep_port_label(port);

		fprintf(out, "at %s: ", label);
		free(label);
	}
	print_counters(out, port, port->excessive & IBMF_PM_ERRORS);
	if (port->findings & FOUND(CONGESTED)) {
		fputs(port->findings & FOUND(ERRORS) ? ", congested: " : "congested: ", out);
		print_counters(out, port, IBMF_PM_BIT(IBMF_PM_XMIT_WAIT_TICKS));
	}
}

/* The end that has one of the findings in @mask, or NULL. What both ends report is said once. */
static const struct fabric_port *with(uint32_t mask, const struct fabric_port *near,
				      const struct fabric_port *far)
{
	if (near->findings & mask)
		return near;
	return far && far->findings & mask ? far : NULL;
}

char *sweep_link_phrase(const struct sweep *sweep, const struct fabric_port *near,
			const struct fabric_port *far)
{
	const struct fabric_port *down = with(FOUND(DOWN), near, far);
	const struct fabric_port *slow = with(FOUND(WIDTH) | FOUND(SPEED), near, far);
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	if (down)
		print_state(out, down);
	if (slow)
		print_rate(out, sweep, slow);
	if (near->findings & FOUND(MOVED))
		print_move(out, near);
	if (far && far->findings & FOUND(MOVED))
		print_move(out, far);
	print_excess(out, near, false);
	if (far)
		print_excess(out, far, true);
	return must(fclose(out) ? NULL : text);
}
