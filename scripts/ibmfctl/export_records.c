// SPDX-License-Identifier: GPL-2.0-only
/*
 * Metrics from the kernel's tables. Peers choose what is in those, so the number of series is
 * bounded here: a class or an attribute without a name adds into "other", and a port has series
 * only for its leading peers.
 */
#include <errno.h>
#include <stdlib.h>

#include "export_records.h"
#include "histogram.h"
#include "mad_names.h"
#include "netlink.h"
#include "port_name.h"

/* For each of: asking us the most, being asked the most, and leaving the most unanswered. */
#define TOP_PEERS 10

struct family {
	const char *name;
	enum figure figure;
	const char *help;
};

static const struct family attribute_families[] = {
	{ "ibmf_attribute_requests_total", FIGURE_COUNT, "Requests." },
	{ "ibmf_attribute_retries_total", FIGURE_RETRIES, "Requests that came or went again." },
	{ "ibmf_attribute_replies_total", FIGURE_REPLIES, "Requests that were answered." },
	{ "ibmf_attribute_error_replies_total", FIGURE_ERROR_REPLIES, "Replies with an error." },
	{ "ibmf_attribute_unanswered_total", FIGURE_UNANSWERED, "Requests that got no reply." },
	{ "ibmf_attribute_rtt_seconds_total", FIGURE_TIME_SUM_US, "Time until those replies." },
	{}
};

static const struct family cm_families[] = {
	{ "ibmf_cm_attempts_total", FIGURE_COUNT, "Attempts to connect." },
	{ "ibmf_cm_established_total", FIGURE_ESTABLISHED, "Attempts that succeeded." },
	{ "ibmf_cm_unanswered_total", FIGURE_UNANSWERED, "Attempts that ended in silence." },
	{ "ibmf_cm_retries_total", FIGURE_RETRIES, "Messages of an attempt that were repeated." },
	{ "ibmf_cm_disconnects_total", FIGURE_DISCONNECTS, "Connections that were ended." },
	{ "ibmf_cm_setup_seconds_total", FIGURE_TIME_SUM_US, "Time that successes took." },
	{}
};

static const struct family reject_families[] = {
	{ "ibmf_cm_rejected_total", FIGURE_COUNT, "Attempts to connect that were rejected." },
	{}
};

static const struct family peer_families[] = {
	{ "ibmf_peer_requests_total", FIGURE_COUNT, "Requests from or to a leading peer." },
	{ "ibmf_peer_replies_total", FIGURE_REPLIES, "Those that were answered." },
	{ "ibmf_peer_unanswered_total", FIGURE_UNANSWERED, "Those that got no reply." },
	{}
};

static char *own_labels(const struct record *record)
{
	char buffer[NAME_SIZE];
	char code[16];

	if (record->peer)
		return metric_labels("peer", record->peer, NULL);
	if (record->mgmt_class != ABSENT)
		return metric_labels("class", class_name(record->mgmt_class) ?: "other", "attr",
				     attr_name(record->mgmt_class, record->attr) ?: "other", NULL);
	if (record->detail == ABSENT)
		return NULL;
	snprintf(code, sizeof(code), "%d", record->detail);
	return metric_labels("code", code, "reason", reject_text(buffer, record->detail), NULL);
}

static char *labels_of(const struct record *record)
{
	char device[DEVICE_NAME_SIZE];
	const char *number = port_name_split(record->port, device);
	char *common = metric_labels("device", device, "port", number, "direction",
				     record->inbound ? "in" : "out", NULL);
	char *own = own_labels(record), *all = format("%s%s%s", common, own ? "," : "", own ?: "");

	free(common);
	free(own);
	return all;
}

/* Frees @records. */
static void write_families(FILE *out, const struct family *family, struct records *records)
{
	for (; family->name && records->count; family++) {
		metric_header(out, family->name, "counter", family->help);
		for (size_t i = 0; i < records->count; i++) {
			uint64_t value = records->items[i].figure[family->figure];
			char *labels = labels_of(&records->items[i]);

			if (family->figure == FIGURE_TIME_SUM_US)
				metric_real(out, family->name, labels, value / USEC_PER_SEC);
			else
				metric_u64(out, family->name, labels, value);
			free(labels);
		}
	}
	records_free(records);
}

static void fold_unnamed(struct records *sums)
{
	for (size_t i = 0; i < sums->count; i++) {
		struct record *sum = &sums->items[i];

		if (!class_name(sum->mgmt_class))
			sum->mgmt_class = 0;
		if (!attr_name(sum->mgmt_class, sum->attr))
			sum->attr = 0;
	}
	records_sum(sums, KEY_PORT | KEY_DIRECTION | KEY_CLASS | KEY_ATTR);
}

/* A chosen peer loses its name in @peers, so that it is not chosen twice. */
static void choose_leaders(struct records *leaders, struct records *peers, enum figure figure,
			   bool inbound)
{
	size_t chosen = 0;

	records_rank(peers, figure);
	for (size_t i = 0; i < peers->count && chosen < TOP_PEERS; i++) {
		struct record *peer = &peers->items[i];

		if (!peer->peer || peer->inbound != inbound || !peer->figure[figure])
			continue;
		records_add(leaders, peer);
		peer->peer = NULL;
		chosen++;
	}
}

static int add_leaders(struct netlink *netlink, const char *port, struct records *leaders)
{
	struct records peers = {};
	int cause = netlink_dump(netlink, port, IBMF_CMD_GET_FLOWS, false, 0, &peers);

	records_sum(&peers, KEY_PORT | KEY_DIRECTION | KEY_PEER);
	choose_leaders(leaders, &peers, FIGURE_RECENT_UNANSWERED, false);
	choose_leaders(leaders, &peers, FIGURE_RECENT_COUNT, false);
	choose_leaders(leaders, &peers, FIGURE_RECENT_COUNT, true);
	records_free(&peers);
	return cause;
}

void export_records(FILE *out, const struct snapshot *snapshot)
{
	struct records attributes = {}, attempts = {}, rejections = {}, leaders = {};
	struct netlink *netlink = snapshot->ports ? netlink_open() : NULL;
	int cause = netlink || !snapshot->ports ? 0 : errno;

	for (const struct port *port = snapshot->ports; port && !cause; port = port->next) {
		const char *name = port->dir.name;

		cause = netlink_dump(netlink, name, IBMF_CMD_GET_FLOWS, true, 0, &attributes) ?:
			netlink_dump(netlink, name, IBMF_CMD_GET_CONNECTIONS, true, 0, &attempts) ?:
			netlink_dump(netlink, name, IBMF_CMD_GET_REJECTIONS, true, 0,
				     &rejections) ?:
			add_leaders(netlink, name, &leaders);
	}
	netlink_close(netlink);
	if (cause && cause != EPERM)
		error(0, cause, "cannot read the kernel's flows");
	fold_unnamed(&attributes);
	write_families(out, attribute_families, &attributes);
	write_families(out, cm_families, &attempts);
	write_families(out, reject_families, &rejections);
	write_families(out, peer_families, &leaders);
}
