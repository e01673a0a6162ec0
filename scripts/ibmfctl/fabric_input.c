// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <string.h>

#include <rdma/ibmf_user_pm.h>

#include "fabric_input.h"

#define MAX_UNICAST_LID	0xbfff

static bool is_spreadsheet_error(struct span comment)
{
	static const char *const errors[] = { "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!" };

	for (size_t i = 0; i < sizeof(errors) / sizeof(*errors); i++)
		if (span_prefix(&comment, errors[i]))
			return true;
	return false;
}

bool parse_port(struct span word, int *port)
{
	uint64_t value = IBMF_PM_ALL_PORTS;
	bool is_guid;

	if (!span_prefix(&word, "all") && !span_number(&word, &value, &is_guid))
		return false;
	*port = value;
	return !word.len && value <= IBMF_PM_ALL_PORTS;
}

/* A name starts with a letter, or is in double quotes and has one: "1,500" is a mistake. */
static bool take_name(struct span *word, struct span *name)
{
	struct span rest = *word;
	bool has_letter = false;

	if (!span_prefix(&rest, "\"")) {
		*name = span_take(word, word->len);
		return isalpha((unsigned char)*name->start) || (unsigned char)*name->start > 0x7f;
	}
	*name = span_until(&rest, "\"");
	for (size_t i = 0; i < name->len; i++)
		has_letter |= isalpha((unsigned char)name->start[i]) || name->start[i] & 0x80;
	if (!span_prefix(&rest, "\""))
		return false;
	*word = rest;
	return has_letter && (!rest.len || *rest.start == ':');
}

static bool parse_target(struct span word, struct target *target, struct span *name,
			 struct input_error *error)
{
	struct span rest = span_unquote(word);
	uint64_t value;
	bool is_guid;

	*target = (struct target) { .port = EVERY_LINKED_PORT };
	*name = (struct span) {};
	if (!span_number(&rest, &value, &is_guid)) {
		rest = word;
		if (!take_name(&rest, name))
			return span_reject(error, word,
					   "is not a target: write a LID, a GUID or a node's name");
	} else if (!value || (!is_guid && value > MAX_UNICAST_LID)) {
		return span_reject(error, word, "is neither a LID (1 to 49151) nor a GUID (0x...)");
	} else if (is_guid) {
		target->guid = value;
	} else {
		target->lid = value;
	}
	if (span_prefix(&rest, ":") && !parse_port(rest, &target->port))
		return span_reject(error, word,
				   "needs a port from 0 to 255, or 'all', after the colon");
	return true;
}

/* Of a line from ibswitches, ibhosts, ibrouters or ibnodes, keeps only the GUID. */
static struct span without_listing(struct span line)
{
	struct span rest = line, type = span_word(&rest);

	if ((span_is(type, "Switch") || span_is(type, "Ca") || span_is(type, "Rt")) &&
	    span_is(span_word(&rest), ":"))
		return span_word(&rest);
	return line;
}

/*
 * A table of nodes and ports would read as twice as many nodes, and the wrong ones be cleared.
 * It gives itself away: every line is a pair, and a column repeats, as no list of nodes would.
 * Names count as all alike, since no list of nodes would pair each name with a low LID.
 */
struct pairs {
	struct target last[2];
	struct input_error repeat;
	bool seen;
	bool ruled_out;
};

static bool same_node(const struct target *a, const struct target *b)
{
	return a->guid == b->guid && a->lid == b->lid;
}

static void note_line(struct pairs *pairs, const struct target *first, size_t count,
		      struct span line, size_t number)
{
	if (count != 2 || first[0].port != EVERY_LINKED_PORT ||
	    first[1].port != EVERY_LINKED_PORT || !first[1].lid ||
	    first[1].lid > IBMF_PM_ALL_PORTS) {
		pairs->ruled_out = true;
		return;
	}
	if (pairs->seen && !pairs->repeat.line &&
	    (same_node(&first[0], &pairs->last[0]) || same_node(&first[1], &pairs->last[1])))
		pairs->repeat = (struct input_error) {
			.line = number,
			.text = line,
			.problem = "looks like a node and its port: join them with a colon",
		};
	memcpy(pairs->last, first, sizeof(pairs->last));
	pairs->seen = true;
}

bool parse_targets(struct span input, target_fn *add, void *context, struct input_error *error)
{
	struct pairs pairs = {};

	if (!span_begin(input, error))
		return false;
	while (input.len) {
		struct span line = span_line(&input, error), rest = without_listing(line), name;
		struct target target, first[2];
		size_t count = 0;

		for (struct span word = span_word(&rest); word.len; word = span_word(&rest)) {
			if (!parse_target(word, &target, &name, error))
				return false;
			add(&target, name, error->line, context);
			if (count < 2)
				first[count] = target;
			count++;
		}
		if (is_spreadsheet_error(rest))
			return span_reject(error, rest, "is a spreadsheet's error, not a target");
		if (count)
			note_line(&pairs, first, count, line, error->line);
	}
	if (pairs.ruled_out || !pairs.repeat.line)
		return true;
	*error = pairs.repeat;
	return false;
}

/* As in infiniband-diags, a closing quote is optional, and what follows it is ignored. */
static struct span parse_name(struct span rest)
{
	rest = span_trim(rest, SEPARATORS);
	if (span_prefix(&rest, "\""))
		return span_until(&rest, "\"");
	return span_trim(span_until(&rest, "#"), SEPARATORS);
}

bool parse_node_names(struct span input, node_name_fn *add, void *context,
		      struct input_error *error)
{
	if (!span_begin(input, error))
		return false;
	while (input.len) {
		struct span rest = span_line(&input, error);
		struct span word = span_word(&rest), number = span_unquote(word), name;
		uint64_t guid;
		bool is_guid;

		if (!word.len)
			continue;
		if (!span_number(&number, &guid, &is_guid) || number.len)
			return span_reject(error, word,
					   "is not a GUID, such as 0x0002c90300000001");
		name = parse_name(rest);
		if (name.len)
			add(guid, name, context);
	}
	return true;
}
