// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include <rdma/ibmf_user_pm.h>

#include "fabric_input.h"

#define MAX_UNICAST_LID	0xbfff
#define GUID_DIGITS	16
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
#define SEPARATORS	" \t,;"

static bool is_in(char c, const char *set)
{
	return c && strchr(set, c);
}

/* Cuts @len bytes off the front, and returns them. */
static struct span take(struct span *span, size_t len)
{
	struct span front = { span->start, len };

	span->start += len;
	span->len -= len;
	return front;
}

static struct span take_until(struct span *span, const char *set)
{
	size_t len = 0;

	while (len < span->len && !is_in(span->start[len], set))
		len++;
	return take(span, len);
}

static bool take_prefix(struct span *span, const char *prefix)
{
	size_t len = strlen(prefix);

	if (span->len < len || strncasecmp(span->start, prefix, len))
		return false;
	take(span, len);
	return true;
}

static struct span trim(struct span text, const char *set)
{
	while (text.len && is_in(*text.start, set))
		take(&text, 1);
	while (text.len && is_in(text.start[text.len - 1], set))
		text.len--;
	return text;
}

/* Only a pair of quotes goes, so that "1,500" is a mistake and not two LIDs. */
static struct span unquote(struct span word)
{
	if (word.len > 2 && is_in(*word.start, "\"'") && word.start[word.len - 1] == *word.start)
		return (struct span) { word.start + 1, word.len - 2 };
	return word;
}

static bool is_spreadsheet_error(struct span comment)
{
	static const char *const errors[] = { "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!" };

	for (size_t i = 0; i < sizeof(errors) / sizeof(*errors); i++)
		if (take_prefix(&comment, errors[i]))
			return true;
	return false;
}

static struct span take_word(struct span *line)
{
	while (line->len && is_in(*line->start, SEPARATORS))
		take(line, 1);
	return take_until(line, SEPARATORS "#");
}

static struct span take_line(struct span *input, struct input_error *error)
{
	struct span line = take_until(input, "\r\n");

	take_prefix(input, "\r");
	take_prefix(input, "\n");
	/* On any line, since files get joined. */
	take_prefix(&line, BYTE_ORDER_MARK);
	error->line++;
	return line;
}

static bool reject(struct input_error *error, struct span text, const char *problem)
{
	error->text = text;
	error->problem = problem;
	return false;
}

static bool begin(struct span input, struct input_error *error)
{
	*error = (struct input_error) {};
	if (!memchr(input.start, 0, input.len))
		return true;
	error->line = 1;
	return reject(error, take(&input, 0),
		      "the file is not plain text; if it is UTF-16, save it as UTF-8");
}

/* Appends @digits to @value. */
static bool add_digits(struct span digits, unsigned int base, uint64_t *value)
{
	for (size_t i = 0; i < digits.len; i++) {
		int c = tolower((unsigned char)digits.start[i]);
		unsigned int digit = isdigit(c) ? c - '0' : c - 'a' + 10;

		if (!isxdigit(c) || digit >= base || __builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit, value))
			return false;
	}
	return digits.len;
}

/* As in sysfs: 0002:c903:0000:0001. */
static bool take_grouped_guid(struct span *word, uint64_t *value)
{
	struct span rest = *word;

	*value = 0;
	for (int i = 0; i < GUID_DIGITS / 4; i++) {
		struct span group;

		if (i && !take_prefix(&rest, ":"))
			return false;
		group = take_until(&rest, ":");
		if (group.len != 4 || !add_digits(group, 16, value))
			return false;
	}
	*word = rest;
	return true;
}

/*
 * Takes a number up to a colon. Sixteen digits are a GUID, in hex even without 0x, and so is any
 * hex number too big for a LID. A leading zero never means octal.
 */
static bool take_number(struct span *word, uint64_t *value, bool *is_guid)
{
	struct span digits;
	bool hex;

	*is_guid = take_grouped_guid(word, value);
	if (*is_guid)
		return true;
	hex = take_prefix(word, "0x");
	digits = take_until(word, ":");
	*value = 0;
	if (!add_digits(digits, hex || digits.len == GUID_DIGITS ? 16 : 10, value))
		return false;
	*is_guid = digits.len == GUID_DIGITS || (hex && *value > UINT16_MAX);
	return true;
}

static bool parse_port(struct span word, int *port)
{
	uint64_t value = IBMF_PM_ALL_PORTS;
	bool is_guid;

	if (!take_prefix(&word, "all") && !take_number(&word, &value, &is_guid))
		return false;
	*port = value;
	return !word.len && value <= IBMF_PM_ALL_PORTS;
}

static bool parse_target(struct span word, struct target *target, struct input_error *error)
{
	struct span rest = unquote(word);
	uint64_t value;
	bool is_guid;

	*target = (struct target) { .port = EVERY_LINKED_PORT };
	if (!take_number(&rest, &value, &is_guid))
		return reject(error, word,
			      "is not a target: write LID, GUID, LID:PORT or GUID:PORT");
	if (!value || (!is_guid && value > MAX_UNICAST_LID))
		return reject(error, word, "is neither a LID (1 to 49151) nor a GUID (0x...)");
	if (take_prefix(&rest, ":") && !parse_port(rest, &target->port))
		return reject(error, word, "needs a port from 0 to 255, or 'all', after the colon");
	if (is_guid)
		target->guid = value;
	else
		target->lid = value;
	return true;
}

/*
 * A table of nodes and ports would read as twice as many nodes, and the wrong ones be cleared.
 * It gives itself away: every line is a pair, and a column repeats, as no list of nodes would.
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
	    first[1].port != EVERY_LINKED_PORT || first[1].guid ||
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

	if (!begin(input, error))
		return false;
	while (input.len) {
		struct span line = take_line(&input, error), rest = line;
		struct target target, first[2];
		size_t count = 0;

		for (struct span word = take_word(&rest); word.len; word = take_word(&rest)) {
			if (!parse_target(word, &target, error))
				return false;
			add(&target, context);
			if (count < 2)
				first[count] = target;
			count++;
		}
		if (is_spreadsheet_error(rest))
			return reject(error, rest, "is a spreadsheet's error, not a target");
		if (count)
			note_line(&pairs, first, count, line, error->line);
	}
	if (pairs.ruled_out || !pairs.repeat.line)
		return true;
	*error = pairs.repeat;
	return false;
}

static bool parse_name(struct span rest, struct span *name)
{
	rest = trim(rest, SEPARATORS);
	if (!take_prefix(&rest, "\"")) {
		*name = trim(take_until(&rest, "#"), SEPARATORS);
		return name->len;
	}
	*name = take_until(&rest, "\"");
	return name->len && take_prefix(&rest, "\"") && !take_word(&rest).len;
}

bool parse_node_names(struct span input, node_name_fn *add, void *context,
		      struct input_error *error)
{
	if (!begin(input, error))
		return false;
	while (input.len) {
		struct span line = take_line(&input, error), rest = line;
		struct span word = take_word(&rest), number = unquote(word), name;
		uint64_t guid;
		bool is_guid;

		if (!word.len)
			continue;
		if (!take_number(&number, &guid, &is_guid) || number.len)
			return reject(error, word, "is not a GUID, such as 0x0002c90300000001");
		if (!parse_name(rest, &name))
			return reject(error, line,
				      "needs one name, in double quotes, after the GUID");
		add(guid, name, context);
	}
	return true;
}
