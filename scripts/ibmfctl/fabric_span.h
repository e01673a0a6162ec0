/* SPDX-License-Identifier: GPL-2.0-only */
/* Lines, words and numbers, as people type them. No I/O, and no allocation. */
#ifndef FABRIC_SPAN_H
#define FABRIC_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SEPARATORS	" \t,;"
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
#define NOT_PLAIN_TEXT	"the file is not plain text; if it is UTF-16, save it as UTF-8"

/* Part of the input, which need not end in a NUL. */
struct span {
	const char *start;
	size_t len;
};

/* It reads as: line @line: '@text' @problem. */
struct input_error {
	size_t line;
	struct span text;
	const char *problem;
};

/* Starts the count of lines. It fails for what is not text. */
bool span_begin(struct span input, struct input_error *error);
/* Fills in @error, and returns false. */
bool span_reject(struct input_error *error, struct span text, const char *problem);

/* These cut something off the front of a span. Case never matters. */
struct span span_take(struct span *span, size_t len);
struct span span_until(struct span *span, const char *set);
bool span_prefix(struct span *span, const char *prefix);
struct span span_line(struct span *input, struct input_error *error);
/* Empty at the end of the line, or at a comment. */
struct span span_word(struct span *line);
/*
 * Takes a number up to a colon. Sixteen digits are a GUID, in hex even without 0x, and so is any
 * hex number too big for a LID. A leading zero never means octal.
 */
bool span_number(struct span *word, uint64_t *value, bool *is_guid);

struct span span_trim(struct span text, const char *set);
struct span span_unquote(struct span word);
bool span_is(struct span word, const char *text);

#endif
