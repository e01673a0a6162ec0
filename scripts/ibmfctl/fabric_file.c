// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fabric_file.h"
#include "ibmfctl.h"

#define MAX_FILE_MIB	32
#define MAX_QUOTED	80

struct input_file input_open(const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	struct input_file file = { .name = text_for_terminal(is_stdin ? "standard input" : path) };

	file.stream = is_stdin ? stdin : fopen(path, "r");
	if (!file.stream)
		error(STATUS_FAILED, errno, "cannot read %s", file.name);
	return file;
}

struct input_file input_read(const char *path)
{
	const size_t limit = MAX_FILE_MIB << 20;
	struct input_file file = input_open(path);
	char *text = must(malloc(limit + 1));

	file.text = (struct span) { text, fread(text, 1, limit + 1, file.stream) };
	if (ferror(file.stream))
		error(STATUS_FAILED, errno, "cannot read %s", file.name);
	if (file.text.len > limit)
		error(STATUS_USAGE, 0, "%s is larger than %d MiB", file.name, MAX_FILE_MIB);
	return file;
}

void input_close(struct input_file *file)
{
	if (file->stream != stdin)
		fclose(file->stream);
	free((char *)file->text.start);
	free(file->name);
}

char *input_describe(const struct input_error *mistake)
{
	size_t len = mistake->text.len < MAX_QUOTED ? mistake->text.len : MAX_QUOTED;
	char *text, *sentence;

	if (!len)
		return format("%s", mistake->problem);
	text = text_for_terminal(strndupa(mistake->text.start, len));
	sentence = format("'%s%s' %s", text, len < mistake->text.len ? "..." : "",
			  mistake->problem);
	free(text);
	return sentence;
}

void input_reject(const struct input_file *file, const struct input_error *mistake)
{
	if (ferror(file->stream))
		error(STATUS_FAILED, errno, "cannot read %s", file->name);
	error(STATUS_USAGE, 0, "%s: line %zu: %s", file->name, mistake->line,
	      input_describe(mistake));
}
