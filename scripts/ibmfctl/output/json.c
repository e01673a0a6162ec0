// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "output/output.h"

/* JSON writes each character of the first string as a backslash and that of the second. */
static const char special[] = "\"\\\t\n\r", escaped[] = "\"\\tnr";

bool output_is_json;

static unsigned int depth;
static bool needs_comma;

static bool is_plain(const char *text)
{
	while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
		text++;
	return !*text;
}

static void put_escaped(const char *raw)
{
	char *text = text_as_utf8(raw, special);

	for (const char *c = text; *c; c++) {
		const char *found = strchr(special, *c);

		if (found)
			putchar_unlocked('\\');
		putchar_unlocked(found ? escaped[found - special] : *c);
	}
	free(text);
}

static void put_string(const char *raw)
{
	putchar_unlocked('"');
	if (is_plain(raw))
		fputs_unlocked(raw, stdout);
	else
		put_escaped(raw);
	putchar_unlocked('"');
}

static void begin_value(const char *key)
{
	if (needs_comma)
		putchar_unlocked(',');
	needs_comma = true;
	if (key) {
		put_string(key);
		putchar_unlocked(':');
	}
}

static void open_bracket(const char *key, char bracket)
{
	begin_value(key);
	putchar_unlocked(bracket);
	needs_comma = false;
	depth++;
}

static void close_bracket(char bracket)
{
	putchar_unlocked(bracket);
	needs_comma = --depth;
	if (!depth)
		putchar_unlocked('\n');
}

void json_begin_object(const char *key)
{
	open_bracket(key, '{');
}

void json_end_object(void)
{
	close_bracket('}');
}

void json_begin_array(const char *key)
{
	open_bracket(key, '[');
}

void json_end_array(void)
{
	close_bracket(']');
}

void json_null(const char *key)
{
	begin_value(key);
	fputs_unlocked("null", stdout);
}

void json_flag(const char *key, bool value)
{
	begin_value(key);
	fputs_unlocked(value ? "true" : "false", stdout);
}

void json_u64(const char *key, uint64_t value)
{
	begin_value(key);
	/* Most of a fabric's counters are 0, and printf() is slow. */
	if (value)
		printf("%" PRIu64, value);
	else
		putchar_unlocked('0');
}

void json_real(const char *key, double value)
{
	begin_value(key);
	printf("%.6f", value);
}

void json_text(const char *key, const char *raw)
{
	if (raw) {
		begin_value(key);
		put_string(raw);
	} else {
		json_null(key);
	}
}

void json_hex(const char *key, int digits, uint64_t value)
{
	begin_value(key);
	printf("\"0x%0*" PRIx64 "\"", digits, value);
}
