/* SPDX-License-Identifier: GPL-2.0-only */
/* The files that options name. Failures are fatal. */
#ifndef FABRIC_FILE_H
#define FABRIC_FILE_H

#include <stdio.h>

#include "fabric_span.h"

struct input_file {
	/* For messages. */
	char *name;
	FILE *stream;
	/* Set by input_read(). */
	struct span text;
};

/* A @path of "-" is standard input. */
struct input_file input_open(const char *path);
/* Opens the file and reads all of it. */
struct input_file input_read(const char *path);
void input_close(struct input_file *file);

/* The mistake as a sentence without its line, to free(). */
char *input_describe(const struct input_error *mistake);
/* Exits with STATUS_USAGE. */
void input_reject(const struct input_file *file, const struct input_error *mistake);

#endif
