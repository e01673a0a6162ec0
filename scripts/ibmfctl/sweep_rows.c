// SPDX-License-Identifier: GPL-2.0-only
/*
 * From findings about ports to one row for each fault.
 *
 * The two ends of a link share a row. Ports that gave no counters form outages: those of one
 * station that failed alike, joined with their neighbours' if both are silent or both are missing.
 * A silent spine may be on the route to any node, so all that are silent join its outage. An outage
 * is named after its head: such a spine, or the station with most links to the rest of the fabric.
 * The ports that used to lead to a missing outage are its border, and get no rows of their own,
 * unless there is only one, which is then the cable to look at.
 */
#include <errno.h>

#include "sweep.h"

#define LINK_FINDINGS (~(FOUND(MISSING) | FOUND(UNREACHABLE)))

/* In choosing a head, each outweighs any number of the one before. */
enum { PORT_SCORE = 1, OUTER_LINK_SCORE = 1 << 8, SPINE_SCORE = 1 << 16 };

/* There is one for each port, and the first port of an outage has that of the whole. */
struct outage {
	size_t parent;
	/* The first port of the outage's next station, or 0. */
	size_t next;
	size_t last;
	size_t head;
	size_t head_score;
	size_t ports;
	size_t stations;
	size_t border;
	bool border_is_up;
};

struct report {
	const struct sweep *sweep;
	const struct fabric_port *ports;
	size_t count;
	struct outage *outages;
	struct sweep_row *rows;
	size_t row_count;
};

static bool is_lost(const struct fabric_port *port)
{
	return port->findings && !fabric_ok(port);
}

static bool spreads(const struct fabric_port *port)
{
	return is_lost(port) && (port->missing || port->result->status == -ETIMEDOUT);
}

static bool is_silent(const struct fabric_port *port)
{
	return spreads(port) && !port->missing;
}

/* A spine is a switch that is linked to other switches alone. */
static bool is_silent_spine(const struct fabric_port *port)
{
	if (!is_silent(port) || !port->station || !port->station->node->is_switch)
		return false;
	for (struct topo_port *end = port_first(port->station->node); end; end = port_next(end))
		if (end->peer && (!end->peer->node->is_switch || end->peer->node == end->node))
			return false;
	return true;
}

/* The far end now, or else in the earlier sweep. */
static const struct topo_port *far_end(const struct fabric_port *port)
{
	if (port->end && port->end->peer)
		return port->end->peer;
	return port->before ? port->before->peer : NULL;
}

/* The far end's line, unless that has been linked to something else. */
static const struct fabric_port *far_line(const struct fabric_port *port)
{
	const struct topo_port *end = far_end(port);
	const struct fabric_port *far = end ? end->line : NULL;

	return far && far != port && far_end(far) && far_end(far)->line == port ? far : NULL;
}

static struct outage *outage_of(const struct report *report, const struct fabric_port *port)
{
	struct outage *outages = report->outages;
	size_t i = port - report->ports;

	while (outages[i].parent != i) {
		outages[i].parent = outages[outages[i].parent].parent;
		i = outages[i].parent;
	}
	return &outages[i];
}

static void join(struct report *report, const struct fabric_port *a, const struct fabric_port *b)
{
	struct outage *first = outage_of(report, a), *second = outage_of(report, b);

	if (first < second)
		second->parent = first->parent;
	else
		first->parent = second->parent;
}

static void join_outages(struct report *report)
{
	const struct fabric_port *previous = NULL, *unplaced = NULL, *spine = NULL;

	for (size_t i = 0; i < report->count; i++) {
		report->outages[i].parent = i;
		if (!spine && is_silent_spine(&report->ports[i]))
			spine = &report->ports[i];
	}
	for (size_t i = 0; i < report->count; i++) {
		const struct fabric_port *port = &report->ports[i], *far = far_line(port);

		if (!is_lost(port))
			continue;
		if (previous && fabric_same_station(previous, port) &&
		    fabric_status(previous) == fabric_status(port))
			join(report, previous, port);
		if (far && spreads(port) && spreads(far) && port->missing == far->missing)
			join(report, port, far);
		if (spine && is_silent(port))
			join(report, spine, port);
		/* An earlier sweep that has no links cannot tell what went with what. */
		if (port->missing && port->before && !port->before->link.width) {
			unplaced = unplaced ?: port;
			join(report, unplaced, port);
		}
		previous = port;
	}
}

/* The outage that @port is a border of, or NULL. */
static struct outage *bordered(const struct report *report, const struct fabric_port *port)
{
	const struct fabric_port *far = port->missing ? NULL : far_line(port);

	return far && far->missing ? outage_of(report, far) : NULL;
}

static void measure_outages(struct report *report)
{
	size_t score = 0;

	for (size_t i = 0; i < report->count; i++) {
		const struct fabric_port *port = &report->ports[i], *far = far_line(port);
		struct outage *outage = bordered(report, port);

		if (outage) {
			outage->border++;
			outage->border_is_up |= !fabric_is_down(port);
		}
		if (!is_lost(port))
			continue;
		outage = outage_of(report, port);
		if (!outage->ports++ || !fabric_same_station(&report->ports[outage->last], port)) {
			if (outage->stations++)
				report->outages[outage->last].next = i;
			outage->last = i;
			score = is_silent_spine(port) ? SPINE_SCORE : 0;
		}
		score += far && !is_lost(far) ? OUTER_LINK_SCORE : PORT_SCORE;
		if (score > outage->head_score) {
			outage->head_score = score;
			outage->head = outage->last;
		}
	}
}

static void add_row(struct report *report, struct sweep_row row)
{
	row.order = report->row_count;
	report->rows = grow_array(report->rows, report->row_count, sizeof(row));
	report->rows[report->row_count++] = row;
}

/* Adds @label, the @index-th of @count, to a list in words, and frees it. */
static void print_item(FILE *out, char *label, size_t index, size_t count)
{
	fprintf(out, "%s%s", !index ? "" : index + 1 < count ? ", " : " and ", label);
	free(label);
}

static char *outage_phrase(const struct report *report, const struct outage *outage)
{
	const struct fabric_port *head = &report->ports[outage->head];
	size_t size, listed = 0, i = outage - report->outages;
	char *text, *failure = fabric_failure(head);
	FILE *out = must(open_memstream(&text, &size));

	if (!head->missing)
		fprintf(out, "unreachable (%s)", failure);
	else
		fputs(outage->border_is_up ? "unreachable (linked, but silent)" : "missing", out);
	if (outage->stations > 1)
		fputs(", and with it ", out);
	else if (outage->ports > 1 && !head->missing)
		fprintf(out, " on %zu ports", outage->ports);
	do {
		if (i != outage->head)
			print_item(out, fabric_label(&report->ports[i]), listed++,
				   outage->stations - 1);
		i = report->outages[i].next;
	} while (i);
	free(failure);
	return must(fclose(out) ? NULL : text);
}

static void add_outage(struct report *report, const struct outage *outage)
{
	const struct fabric_port *head = &report->ports[outage->head];
	bool one_port = outage->ports == 1 && !(head->missing && head->before);

	add_row(report, (struct sweep_row) {
		.worst = head->missing && !outage->border_is_up ? FINDING_MISSING :
								  FINDING_UNREACHABLE,
		.weight = outage->ports,
		.near = one_port ? sweep_port_label(head) : fabric_label(head),
		.text = outage_phrase(report, outage),
	});
}

static uint64_t weight_of(const struct fabric_port *port)
{
	struct ibmf_pm_counters judged;
	uint64_t weight = 0, mask;

	if (!port || !port->excessive)
		return 0;
	judged = port->result->counters;
	sweep_rise(port, &judged);
	mask = port->excessive & IBMF_PM_ERRORS ?: port->excessive;
	for (int i = 0; i < FABRIC_COUNTERS; i++)
		if (mask & IBMF_PM_BIT(i) && judged.value[i] > weight)
			weight = judged.value[i];
	return weight;
}

/* The row of a link starts with the end that has more to tell, or else with a switch. */
static bool goes_first(const struct fabric_port *a, const struct fabric_port *b)
{
	if (!a->end || !b->end)
		return a->end;
	return (compare_unsigned(a->findings & FOUND(ERRORS), b->findings & FOUND(ERRORS)) ?:
		compare_unsigned(weight_of(a), weight_of(b)) ?:
		a->end->node->is_switch - b->end->node->is_switch ?: a < b ? 1 : -1) > 0;
}

static void add_link(struct report *report, const struct fabric_port *port)
{
	const struct fabric_port *far = far_line(port);
	const struct outage *beyond = bordered(report, port);
	const struct topo_port *end = far_end(port);
	uint32_t findings = (port->findings | (far ? far->findings : 0)) & LINK_FINDINGS;
	char *text;

	if ((far && !goes_first(port, far)) || (beyond ? beyond->border > 1 : !findings))
		return;
	text = sweep_link_phrase(report->sweep, port, far);
	if (beyond) {
		char *link = text, *node = fabric_label(&report->ports[beyond->head]);
		char *outage = outage_phrase(report, beyond);

		text = format("%s%s%s is %s", link, *link ? "; " : "", node, outage);
		findings |= beyond->border_is_up ? FOUND(UNREACHABLE) : FOUND(MISSING);
		free(link);
		free(node);
		free(outage);
	}
	add_row(report, (struct sweep_row) {
		.worst = __builtin_ctz(findings),
		.weight = weight_of(port),
		.near = sweep_port_label(port),
		.far = far ? sweep_port_label(far) : end ? sweep_end_label(end) : NULL,
		.text = text,
	});
}

static bool leads_nowhere(const struct report *report, const struct fabric_port *port)
{
	return sweep_is_dead_end(report->sweep, port) && !bordered(report, port);
}

static bool is_untold(const struct report *report, const struct fabric_port *port)
{
	return fabric_ok(port) && port->findings & FOUND(UNREACHABLE) && !port->end->link.state;
}

/* One row for all, since nothing tells whether it is one silent switch or many silent hosts. */
static void add_silence(struct report *report, const char *phrase,
			bool (*applies)(const struct report *, const struct fabric_port *))
{
	size_t count = 0, listed = 0, size;
	char *text;
	FILE *out;

	for (size_t i = 0; i < report->count; i++)
		count += applies(report, &report->ports[i]);
	if (!count)
		return;
	out = must(open_memstream(&text, &size));
	fputs(phrase, out);
	for (size_t i = 0; i < report->count; i++)
		if (applies(report, &report->ports[i]))
			print_item(out, sweep_port_label(&report->ports[i]), listed++, count);
	add_row(report, (struct sweep_row) {
		.worst = FINDING_UNREACHABLE,
		.weight = count,
		.near = format("%zu link%s", count, fabric_plural(count)),
		.text = must(fclose(out) ? NULL : text),
	});
}

static int worst_first(const void *left, const void *right)
{
	const struct sweep_row *a = left, *b = right;

	return compare_unsigned(a->worst, b->worst) ?: compare_unsigned(b->weight, a->weight) ?:
	       compare_unsigned(a->order, b->order);
}

size_t sweep_rows(const struct sweep *sweep, struct sweep_row **rows)
{
	struct report report = {
		.sweep = sweep,
		.ports = sweep->fabric.ports,
		.count = sweep->fabric.count,
		.outages = must(calloc(sweep->fabric.count + 1, sizeof(*report.outages))),
	};

	join_outages(&report);
	measure_outages(&report);
	for (size_t i = 0; i < report.count; i++) {
		if (report.outages[i].ports && report.outages[i].border != 1)
			add_outage(&report, &report.outages[i]);
		add_link(&report, &report.ports[i]);
	}
	add_silence(&report, "unreachable: nothing answers beyond ", leads_nowhere);
	add_silence(&report, "unreachable: no state was given for ", is_untold);
	free(report.outages);

	if (report.row_count)
		qsort(report.rows, report.row_count, sizeof(*report.rows), worst_first);
	*rows = report.rows;
	return report.row_count;
}
