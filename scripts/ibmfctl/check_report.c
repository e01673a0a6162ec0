// SPDX-License-Identifier: GPL-2.0-only
/* Prints the findings of ibmfctl check as they come, since a query can take seconds. */
#include <stdarg.h>

#include "check.h"

#define LEVEL_WIDTH	6
#define SUBJECT_WIDTH	10

static const struct {
	const char *json;
	const char *shown;
} levels[LEVELS] = {
	[LEVEL_OK] = { "ok", "ok" },
	[LEVEL_NOTE] = { "note", "note" },
	[LEVEL_FAULT] = { "fault", "FAULT" },
};

static bool as_json;
static unsigned int counts[LEVELS];

void findings_begin(bool json)
{
	as_json = json;
}

static void print_json(enum level level, const char *subject, const char *code, const char *fix,
		       const char *text)
{
	struct json_object *object = json_new();

	json_add_text(object, "level", levels[level].json);
	json_add_text(object, "subject", subject);
	json_add_text(object, "code", code);
	json_add_text(object, "text", text);
	if (fix)
		json_add_text(object, "fix", fix);
	else
		json_add_null(object, "fix");
	json_print(stdout, object);
}

static void print_line(enum level level, const char *subject, const char *fix, const char *text)
{
	print_text("%s\n", phrase("%-*s%-*s %s", LEVEL_WIDTH, levels[level].shown, SUBJECT_WIDTH,
				  subject, text));
	if (fix)
		print_text("%s\n", phrase("%*s fix: %s", LEVEL_WIDTH + SUBJECT_WIDTH, "", fix));
}

void finding(enum level level, const char *subject, const char *code, const char *fix,
	     const char *template, ...)
{
	va_list args;
	char *text;

	va_start(args, template);
	must(vasprintf(&text, template, args) < 0 ? NULL : text);
	va_end(args);
	counts[level]++;
	if (as_json)
		print_json(level, subject, code, fix, text);
	else
		print_line(level, subject, fix, text);
	fflush(stdout);
	free(text);
}

unsigned int findings_end(void)
{
	unsigned int faults = counts[LEVEL_FAULT];

	if (!as_json && faults)
		printf("%u fault%s. Run the fixes as root, and then check again.\n", faults,
		       faults == 1 ? "" : "s");
	else if (!as_json)
		puts("No faults.");
	return faults;
}
