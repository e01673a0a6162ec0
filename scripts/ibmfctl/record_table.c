// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>

#include "mad_names.h"
#include "record_table.h"

static const struct {
	enum key key;
	enum column column;
} key_places[] = {
	{ KEY_PORT, COLUMN_PORT }, { KEY_OWNER, COLUMN_NAME }, { KEY_UID, COLUMN_USER },
	{ KEY_CGROUP, COLUMN_CGROUP }, { KEY_DIRECTION, COLUMN_DIRECTION },
	{ KEY_PEER, COLUMN_PEER }, { KEY_CLASS, COLUMN_CLASS }, { KEY_METHOD, COLUMN_METHOD },
	{ KEY_ATTR, COLUMN_ATTR }, { KEY_SERVICE, COLUMN_SERVICE },
};

static const struct {
	enum figure figure;
	enum column column;
	const char *json;
} flow_figures[] = {
	{ FIGURE_COUNT, COLUMN_REQUESTS, "requests" },
	{ FIGURE_RETRIES, COLUMN_RETRIES, "retries" },
	{ FIGURE_REPLIES, COLUMN_REPLIES, "replies" },
	{ FIGURE_ERROR_REPLIES, COLUMN_ERRORS, "error_replies" },
	{ FIGURE_UNANSWERED, COLUMN_TIMEOUTS, "unanswered" },
};

uint64_t key_columns(unsigned int keys)
{
	uint64_t columns = 0;

	for (size_t i = 0; i < ARRAY_SIZE(key_places); i++)
		if (keys & key_places[i].key)
			columns |= COLUMN_BIT(key_places[i].column);
	return columns;
}

uint64_t flow_columns(unsigned int keys)
{
	uint64_t columns = key_columns(keys) | COLUMN_BIT(COLUMN_RTT);

	for (size_t i = 0; i < ARRAY_SIZE(flow_figures); i++)
		columns |= COLUMN_BIT(flow_figures[i].column);
	return columns;
}

/* NULL if the record lacks the key. */
static const char *key_text(char buffer[NAME_SIZE], const struct record *record, enum key key)
{
	switch (key) {
	case KEY_PORT:
		return record->port;
	case KEY_OWNER:
		return record->owner;
	case KEY_UID:
		return query_user(record);
	case KEY_CGROUP:
		return record->cgroup;
	case KEY_DIRECTION:
		return query_direction(record);
	case KEY_PEER:
		return record->peer;
	case KEY_CLASS:
		return record->other ? NULL : class_text(buffer, record->mgmt_class);
	case KEY_METHOD:
		return record->other ? NULL : method_text(buffer, record->method);
	case KEY_ATTR:
		return record->other ? NULL : attr_text(buffer, record->mgmt_class, record->attr);
	default:
		return record->has_service ? service_text(buffer, record->service) : NULL;
	}
}

void row_set_keys(struct row *row, struct query *query, const struct record *record,
		  unsigned int keys)
{
	const char *absent = record->other ? OTHERS : "-";
	char buffer[NAME_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(key_places); i++) {
		enum key key = key_places[i].key;
		const char *text, *node;
		char *both = NULL;

		if (!(keys & key))
			continue;
		text = key_text(buffer, record, key);
		node = key == KEY_PEER ? query_node(query, record) : NULL;
		if (node)
			both = format("%s (%s)", node, text);
		row->text[key_places[i].column] = text_for_terminal(both ?: text ?: absent);
		free(both);
		if (!text)
			absent = "-";
	}
	row->value[COLUMN_CLASS] = record->mgmt_class;
}

struct table *flow_table(struct query *query, const struct records *flows, size_t count,
			 unsigned int keys, double seconds)
{
	struct table *table = table_new(flow_columns(keys), seconds);

	for (size_t i = 0; i < flows->count && i < count; i++) {
		const struct record *flow = &flows->items[i];
		double replies = flow->figure[FIGURE_REPLIES];
		struct row row = {};

		row_set_keys(&row, query, flow, keys);
		for (size_t j = 0; j < ARRAY_SIZE(flow_figures); j++)
			row_set_rate(&row, flow_figures[j].column,
				     flow->figure[flow_figures[j].figure], seconds);
		if (flow->figure[FIGURE_UNDERCOUNT] && !seconds) {
			char *least = row.text[COLUMN_REQUESTS];

			row.text[COLUMN_REQUESTS] = format(">=%s", least);
			free(least);
		}
		row_set_time(&row, COLUMN_RTT, "",
			     replies ? flow->figure[FIGURE_TIME_SUM_US] / replies : NAN);
		table_add(table, &row);
	}
	return table;
}

void flows_print_json(struct query *query, const struct records *flows, size_t count,
		      unsigned int keys, double seconds)
{
	double now = epoch_seconds();

	for (size_t i = 0; i < flows->count && i < count; i++) {
		const struct record *flow = &flows->items[i];
		struct json_object *object = json_new();

		if (seconds) {
			json_add_real(object, "time", now);
			json_add_real(object, "interval", seconds);
		}
		query_json_keys(query, object, flow, keys);
		for (size_t j = 0; j < ARRAY_SIZE(flow_figures); j++)
			json_add_u64(object, flow_figures[j].json,
				     flow->figure[flow_figures[j].figure]);
		json_add_u64(object, "rtt_sum_us", flow->figure[FIGURE_TIME_SUM_US]);
		if (flow->figure[FIGURE_UNDERCOUNT])
			json_add_u64(object, "undercount", flow->figure[FIGURE_UNDERCOUNT]);
		json_print(stdout, object);
	}
}
