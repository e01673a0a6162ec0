// SPDX-License-Identifier: GPL-2.0-only
#include "fabric_settings.h"

/* Takes NAME from "NAME VALUE" or "NAME=VALUE". */
static struct span take_setting(struct span *line)
{
	struct span name;

	*line = span_trim(*line, SEPARATORS);
	name = span_until(line, SEPARATORS "=#");
	*line = span_trim(*line, SEPARATORS);
	span_prefix(line, "=");
	return span_unquote(name);
}

static bool parse_number(struct span word, uint64_t *value)
{
	bool is_guid;

	word = span_unquote(word);
	return span_number(&word, value, &is_guid) && !word.len;
}

/* GUID:PORT */
static bool parse_end(struct span word, uint64_t *guid, uint8_t *port)
{
	uint64_t number;
	bool is_guid;

	if (!span_number(&word, guid, &is_guid) || !span_prefix(&word, ":") ||
	    !parse_number(word, &number))
		return false;
	*port = number;
	return *guid && number <= UINT8_MAX;
}

static bool parse_key(struct span name, struct span rest, struct key_entry *entry)
{
	struct span first = span_word(&rest), second = span_word(&rest);
	uint8_t far_port;

	*entry = (struct key_entry) { .kind = KEY_M };
	if (span_word(&rest).len)
		return false;
	if (span_is(name, "sa_key")) {
		entry->kind = KEY_SA;
		return !second.len && parse_number(first, &entry->value);
	}
	if (span_is(name, "pm_key")) {
		entry->kind = KEY_PM;
	} else if (!span_is(name, "m_key")) {
		/* A line of OpenSM's guid2mkey, or of its neighbors. */
		if (second.len || !first.len)
			return false;
		second = first;
		first = name;
		if (parse_end(first, &entry->guid, &entry->port)) {
			entry->kind = KEY_NEIGHBOR;
			return parse_end(second, &entry->value, &far_port);
		}
	}
	if (!second.len)
		return parse_number(first, &entry->value);
	return parse_number(first, &entry->guid) && entry->guid &&
	       parse_number(second, &entry->value);
}

bool parse_keys(struct span input, key_fn *add, void *context, struct input_error *error)
{
	if (!span_begin(input, error))
		return false;
	while (input.len) {
		struct span rest = span_line(&input, error), name = take_setting(&rest);
		struct key_entry entry;

		if (!name.len && !span_word(&(struct span) { rest.start, rest.len }).len)
			continue;
		if (!parse_key(name, rest, &entry))
			return span_reject(error, span_take(&rest, 0),
					   "write sa_key KEY, m_key [GUID] KEY or pm_key [GUID] KEY");
		add(&entry, context);
	}
	return true;
}

bool parse_thresholds(struct span input, threshold_fn *add, void *context,
		      struct input_error *error)
{
	if (!span_begin(input, error))
		return false;
	while (input.len) {
		struct span line = span_line(&input, error), rest = line;
		struct span name = take_setting(&rest), number = span_word(&rest);
		uint64_t value;

		if (!name.len && !number.len)
			continue;
		if (!name.len || !parse_number(number, &value) || span_word(&rest).len)
			return span_reject(error, line,
					   "needs a counter and a whole number: PortRcvErrors=10");
		add(name, value, error->line, context);
	}
	return true;
}
