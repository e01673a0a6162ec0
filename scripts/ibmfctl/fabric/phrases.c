// SPDX-License-Identifier: GPL-2.0-only
/* The findings about a link, in words. */
#include "fabric/sweep.h"

static void begin_clause(struct strbuf *out)
{
	if (out->len)
		strbuf_add(out, "; ");
}

static void describe_state(struct strbuf *out, const struct fabric_port *port)
{
	const struct link *was = port->before ? &port->before->link : NULL;

	strbuf_add(out, "%s", link_states[port->phys->link.state]);
	if (!fabric_is_down(port))
		strbuf_add(out, ", not active");
	else if (was && was->width && was->speed)
		strbuf_add(out, ", was %s %s", link_widths[was->width], link_speeds[was->speed]);
	else if (was && link_is_up(was))
		strbuf_add(out, ", was up");
}

static void describe_rate(struct strbuf *out, const struct sweep *sweep,
			  const struct fabric_port *port)
{
	const struct link *link = &port->phys->link, expected = sweep_expected(sweep, port);

	if (port->findings & FOUND(WIDTH)) {
		begin_clause(out);
		strbuf_add(out, "%s, expected %s", link_widths[link->width],
			   link_widths[expected.width]);
	}
	if (port->findings & FOUND(SPEED)) {
		begin_clause(out);
		strbuf_add(out, "%s, expected %s", link_speeds[link->speed],
			   link_speeds[expected.speed]);
	}
}

static void describe_move(struct strbuf *out, const struct fabric_port *port)
{
	begin_clause(out);
	strbuf_add(out, "moved, was %s <-> %s", fabric_port_label(port),
		   topology_port_label(port->before->peer));
}

static void describe_counters(struct strbuf *out, const struct fabric_port *port, uint64_t mask)
{
	const struct ibmf_pm_counters *totals = &port->result->counters;
	struct ibmf_pm_counters rise;
	bool has_rise = sweep_rise(port, &rise);
	const char *comma = "";

	for (int i = 0; i < PM_COUNTERS; i++) {
		if (!(mask & IBMF_PM_BIT(i)))
			continue;
		strbuf_add(out, "%s%s", comma, pm_counters[i].name);
		comma = ", ";
		if (totals->saturated & IBMF_PM_BIT(i))
			strbuf_add(out, "=%llu(saturated)", totals->value[i]);
		else if (has_rise)
			strbuf_add(out, " +%llu", rise.value[i]);
		else
			strbuf_add(out, "=%llu", totals->value[i]);
	}
}

static void describe_excess(struct strbuf *out, const struct fabric_port *port, bool is_far)
{
	if (!port->excessive)
		return;
	begin_clause(out);
	if (is_far)
		strbuf_add(out, "at %s: ", fabric_port_label(port));
	describe_counters(out, port, port->excessive & IBMF_PM_ERRORS);
	if (port->findings & FOUND(CONGESTED)) {
		strbuf_add(out, "%scongested: ", port->findings & FOUND(ERRORS) ? ", " : "");
		describe_counters(out, port, IBMF_PM_BIT(IBMF_PM_XMIT_WAIT_TICKS));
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

const char *sweep_link_phrase(const struct sweep *sweep, const struct fabric_port *near,
			      const struct fabric_port *far)
{
	const struct fabric_port *down = with(FOUND(DOWN), near, far);
	const struct fabric_port *slow = with(FOUND(WIDTH) | FOUND(SPEED), near, far);
	struct strbuf text = {};

	if (down)
		describe_state(&text, down);
	if (slow)
		describe_rate(&text, sweep, slow);
	if (near->findings & FOUND(MOVED))
		describe_move(&text, near);
	if (far && far->findings & FOUND(MOVED))
		describe_move(&text, far);
	describe_excess(&text, near, false);
	if (far)
		describe_excess(&text, far, true);
	return strbuf_finish(&text);
}
