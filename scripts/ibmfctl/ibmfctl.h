/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands of ibmfctl share. */
#ifndef IBMFCTL_H
#define IBMFCTL_H

#include <argp.h>
#include <error.h>
#include <json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CLASS_DIR "/sys/class/ibmf"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

static inline int compare_signed(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static inline int compare_unsigned(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* Scripts rely on these numbers; the manual lists them. Fatal errors go through error(3). */
enum status {
	STATUS_OK		= 0,
	STATUS_FAILED		= 1,
	STATUS_USAGE		= 2,
	STATUS_UNAVAILABLE	= 3,	/* a module is not loaded, or it has no ports */
	STATUS_NO_MATCH		= 4,	/* no such port or name */
	STATUS_INCOMPLETE	= 5,	/* some of the fabric's ports failed */
	STATUS_NO_SA		= 6,	/* the ports could not be found, so none was tried */
	STATUS_FINDINGS		= 7,	/* check or sweep --check has found something */
};

/* Some options, and the struct that their parser finds in state->input. */
struct option_group {
	const struct argp *argp;
	void *input;
};

#define OPTIONS(list, function) (&(const struct argp) { .options = list, .parser = function })
#define MAX_OPTION_GROUPS 8

/* A row of the table in main.c, which parses the command line and then calls @run. */
struct command {
	const char *name;
	const char *arguments;
	const char *summary;
	const char *details;	/* what --help says after the options */
	/* At ARGP_KEY_END the last group goes first, so the command's own can check the rest. */
	struct option_group groups[MAX_OPTION_GROUPS];
	int (*run)(void);
};

extern const struct command stat_command, top_command, export_command;
extern const struct command flows_command, cm_command, log_command, capture_command;
extern const struct command events_command, sweep_command, clear_command, check_command;

/* memory.c */

/* Returns @pointer, or exits if the allocation that it came from failed. */
void *must(void *pointer);
/* Returns @array, which has @count elements, with room for one more. */
void *grow_array(void *array, size_t count, size_t size);
/* sprintf() into a string to free(). */
char *format(const char *template, ...) __attribute__((format(printf, 1, 2)));

/* args.c */

/* Parses --json. Its input is a bool. */
extern const struct argp json_argp;

/* These exit with STATUS_USAGE and a message that names @what. */
uint64_t arg_number(const struct argp_state *state, const char *what, const char *text,
		    uint64_t min, uint64_t max);
double arg_seconds(const struct argp_state *state, const char *what, const char *text);

/* text.c: for text from processes, files and the fabric, which may hold any byte. */

/* A copy to free(), in which whatever the user's locale cannot print reads as \xNN. */
char *text_for_terminal(const char *raw);
/* The same in UTF-8, whatever the locale. The caller will escape the characters in @keep. */
char *text_as_utf8(const char *raw, const char *keep);
/* Prints @template, whose one %s stands for @raw as the first of those gives it. */
void print_text(const char *template, const char *raw);
/* The columns that a result of text_for_terminal() takes up. */
int text_width(const char *text);

/* json.c */

struct json_object *json_new(void);
/* Each of these copies @key and returns what it added. */
struct json_object *json_add_object(struct json_object *parent, const char *key);
struct json_object *json_add_array(struct json_object *parent, const char *key);
struct json_object *json_add_text(struct json_object *parent, const char *key, const char *raw);
struct json_object *json_add_u64(struct json_object *parent, const char *key, uint64_t value);
struct json_object *json_add_real(struct json_object *parent, const char *key, double value);
void json_add_bool(struct json_object *parent, const char *key, bool value);
void json_add_null(struct json_object *parent, const char *key);
struct json_object *json_append_object(struct json_object *array);
struct json_object *json_append_text(struct json_object *array, const char *raw);
/* Prints @object on one line, and frees it. */
void json_print(FILE *out, struct json_object *object);

/* metrics.c: Prometheus's text format. A family's samples must follow its header together. */

/* @type is "counter", "gauge" or "histogram". */
void metric_header(FILE *out, const char *name, const char *type, const char *help);
/* Takes a name and a raw value for each label, then NULL. Returns a="x",b="y", to free(). */
char *metric_labels(const char *name, ...) __attribute__((sentinel));
void metric_u64(FILE *out, const char *name, const char *labels, uint64_t value);
void metric_real(FILE *out, const char *name, const char *labels, double value);

/* output.c: output that appears whole or not at all. One may be open at a time. */

/* Returns standard output for a NULL @path or "-". If @path is a directory, @name goes in it. */
FILE *output_open(const char *path, const char *name);
/* Puts the file in place. Without this call, exiting leaves the old one as it was. */
void output_commit(FILE *out);

#endif
