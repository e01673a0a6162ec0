// SPDX-License-Identifier: GPL-2.0-only
/*
 * Peers choose what is in the kernel's tables, so the number of series is bounded here. A class or
 * an attribute without a name adds into "other", and a port has series only for its leading peers.
 */
#include <errno.h>

#include "ib/names.h"
#include "kernel/connections.h"
#include "kernel/flows.h"
#include "view/view.h"

/* For each of: asking us the most, being asked the most, and leaving the most unanswered. */
#define TOP_PEERS 10

struct series {
	const char *name;
	size_t offset;		/* of a uint64_t in the row */
	const char *help;
	bool in_microseconds;
};

static const struct series attribute_series[] = {
	{ "ibmf_attribute_requests_total", IN_FLOW(requests), "Requests." },
	{ "ibmf_attribute_retries_total", IN_FLOW(retries), "Requests that came or went again." },
	{ "ibmf_attribute_replies_total", IN_FLOW(replies), "Requests that were answered." },
	{ "ibmf_attribute_error_replies_total", IN_FLOW(error_replies), "Replies with an error." },
	{ "ibmf_attribute_unanswered_total", IN_FLOW(unanswered), "Requests that got no reply." },
	{ "ibmf_attribute_rtt_seconds_total", IN_FLOW(rtt_sum_us), "Time until those replies.",
	  true },
	{}
};

static const struct series connection_series[] = {
	{ "ibmf_cm_attempts_total", IN_CONNECTION(attempts), "Attempts to connect." },
	{ "ibmf_cm_established_total", IN_CONNECTION(established), "Attempts that succeeded." },
	{ "ibmf_cm_unanswered_total", IN_CONNECTION(unanswered),
	  "Attempts that ended in silence." },
	{ "ibmf_cm_retries_total", IN_CONNECTION(retries),
	  "Messages of an attempt that were repeated." },
	{ "ibmf_cm_disconnects_total", IN_CONNECTION(disconnects), "Connections that were ended." },
	{ "ibmf_cm_setup_seconds_total", IN_CONNECTION(setup_sum_us), "Time that successes took.",
	  true },
	{}
};

static const struct series rejection_series[] = {
	{ "ibmf_cm_rejected_total", IN_REJECTION(count),
	  "Attempts to connect that were rejected." },
	{}
};

static const struct series peer_series[] = {
	{ "ibmf_peer_requests_total", IN_FLOW(requests), "Requests from or to a leading peer." },
	{ "ibmf_peer_replies_total", IN_FLOW(replies), "Those that were answered." },
	{ "ibmf_peer_unanswered_total", IN_FLOW(unanswered), "Those that got no reply." },
	{}
};

/* The labels of the keys that a row has. */
static const char *key_labels(const void *row)
{
	const struct row_key *key = row;
	char device[DEVICE_NAME_SIZE];
	const char *number = port_name_split(key->port, device);
	const char *labels = metric_labels("", "device", device, "port", number,
					   "direction", key->inbound ? "in" : "out", NULL);

	if (key->peer)
		return metric_labels(labels, "peer", key->peer, NULL);
	if (key->mgmt_class != ABSENT)
		return metric_labels(labels, "class", class_name(key->mgmt_class) ?: "other",
				     "attr",
				     attr_name(key->mgmt_class, key->attr) ?: "other", NULL);
	return labels;
}

static const char *rejection_labels(const void *row)
{
	const struct rejection *rejection = row;

	if (rejection->reason == ABSENT)
		return key_labels(row);
	return metric_labels(key_labels(row), "code", phrase("%d", (int)rejection->reason),
			     "reason", reject_text(rejection->reason), NULL);
}

/* Frees @rows. */
static void write_series(const struct series *series, struct rows *rows,
			 const char *(*labels_of)(const void *row))
{
	for (; series->name; series++) {
		struct metric_family family = { series->name, "counter", series->help };

		for (size_t i = 0; i < rows->count; i++) {
			const void *row = rows_at(rows, i);
			uint64_t value = row_number(row, series->offset);

			if (series->in_microseconds)
				metric_real(&family, labels_of(row), value / USEC_PER_SEC);
			else
				metric_u64(&family, labels_of(row), value);
		}
	}
	rows_free(rows);
}

static void merge_unnamed(struct rows *sums)
{
	for (size_t i = 0; i < sums->count; i++) {
		struct row_key *key = rows_at(sums, i);

		if (!class_name(key->mgmt_class))
			key->mgmt_class = 0;
		if (!attr_name(key->mgmt_class, key->attr))
			key->attr = 0;
	}
	rows_sum(sums, KEY_PORT | KEY_DIRECTION | KEY_CLASS | KEY_ATTR);
}

/* A chosen peer loses its address in @peers, so that it is not chosen twice. */
static void choose_leaders(struct rows *leaders, struct rows *peers, size_t offset, bool inbound)
{
	size_t chosen = 0;

	rows_rank(peers, offset);
	for (size_t i = 0; i < peers->count && chosen < TOP_PEERS; i++) {
		struct flow *flow = rows_at(peers, i);

		if (!flow->key.peer || flow->key.inbound != inbound || !row_number(flow, offset))
			continue;
		rows_add(leaders, flow);
		flow->key.peer = NULL;
		chosen++;
	}
}

static int add_leaders(struct rows *leaders, const char *port)
{
	struct rows peers = { &flow_table };
	int cause = rows_dump(&peers, port, (struct dump_options) {});

	rows_sum(&peers, KEY_PORT | KEY_DIRECTION | KEY_PEER);
	choose_leaders(leaders, &peers, IN_FLOW(recent_unanswered), false);
	choose_leaders(leaders, &peers, IN_FLOW(recent_requests), false);
	choose_leaders(leaders, &peers, IN_FLOW(recent_requests), true);
	rows_free(&peers);
	return cause;
}

void traffic_write_metrics(const struct snapshot *snapshot)
{
	struct rows attributes = { &flow_table }, leaders = { &flow_table };
	struct rows connections = { &connection_table }, rejections = { &rejection_table };
	const struct dump_options sums = { .summary = true };
	int cause = 0;

	for (const struct snapshot_port *port = snapshot->ports; port && !cause; port = port->next)
		cause = rows_dump(&attributes, port->dir.name, sums) ?:
			rows_dump(&connections, port->dir.name, sums) ?:
			rows_dump(&rejections, port->dir.name, sums) ?:
			add_leaders(&leaders, port->dir.name);
	if (cause && cause != EPERM)
		error(0, cause, "cannot read the kernel's flows");
	merge_unnamed(&attributes);
	write_series(attribute_series, &attributes, key_labels);
	write_series(connection_series, &connections, key_labels);
	write_series(rejection_series, &rejections, rejection_labels);
	write_series(peer_series, &leaders, key_labels);
}
