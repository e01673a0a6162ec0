// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "fabric_json.h"

/* Whether the next member is the first of its object or array. */
static bool is_first = true;

static void put(const char *text)
{
	fputs_unlocked(text, stdout);
}

static void put_quoted(const char *plain)
{
	putchar_unlocked('"');
	put(plain);
	putchar_unlocked('"');
}

static void begin_member(const char *key)
{
	if (!is_first)
		putchar_unlocked(',');
	is_first = false;
	if (key) {
		put_quoted(key);
		putchar_unlocked(':');
	}
}

void line_open(const char *key, char bracket)
{
	begin_member(key);
	putchar_unlocked(bracket);
	is_first = true;
}

void line_close(char bracket)
{
	putchar_unlocked(bracket);
	is_first = false;
}

void line_number(const char *key, uint64_t value)
{
	begin_member(key);
	/* Most counters are 0, and printf() is dear. */
	if (value)
		printf("%" PRIu64, value);
	else
		putchar_unlocked('0');
}

static bool is_plain(const char *text)
{
	while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
		text++;
	return !*text;
}

void line_text(const char *key, const char *raw)
{
	struct json_object *holder;

	begin_member(key);
	if (!raw) {
		put("null");
	} else if (is_plain(raw)) {
		put_quoted(raw);
	} else {
		holder = json_new();
		put(must((char *)json_object_to_json_string_ext(json_add_text(holder, "", raw),
								JSON_C_TO_STRING_NOSLASHESCAPE)));
		json_object_put(holder);
	}
}

/* As text, since many readers of JSON keep only 53 bits of a number. */
void line_guid(const char *key, uint64_t guid)
{
	begin_member(key);
	if (guid)
		printf("\"0x%016" PRIx64 "\"", guid);
	else
		put("null");
}

void line_lid(uint16_t lid)
{
	if (lid)
		line_number("lid", lid);
	else
		line_text("lid", NULL);
}

void line_counter_names(const char *key, uint64_t mask)
{
	line_open(key, '[');
	for (int i = 0; i < FABRIC_COUNTERS; i++)
		if (mask & IBMF_PM_BIT(i))
			line_text(NULL, fabric_counters[i].name);
	line_close(']');
}

void line_begin(const struct fabric_port *port)
{
	const char *status = fabric_status(port);

	line_open(NULL, '{');
	line_text("node", port->name);
	line_guid("guid", port->address.guid);
	line_guid("port_guid", fabric_port_guid(port));
	line_lid(port->address.lid);
	if (port->address.port != EVERY_LINKED_PORT)
		line_number("port", port->address.port);
	else
		line_text("port", NULL);
	line_text("status", status);
	if (port->result && port->result->mad_status)
		line_number("mad_status", port->result->mad_status);
	if (status == fabric_local_error)
		line_text("error", strerror(-port->result->status));
}

void line_end(void)
{
	put("}\n");
	is_first = true;
}
