// SPDX-License-Identifier: GPL-2.0-only
/* Prometheus's text format. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "ibmfctl.h"

void metric_header(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void print_label(FILE *out, const char *name, const char *raw)
{
	char *text = text_as_utf8(raw, "\n");

	fprintf(out, "%s=\"", name);
	for (const char *c = text; *c; c++) {
		if (*c == '\\' || *c == '"' || *c == '\n')
			fputc('\\', out);
		fputc(*c == '\n' ? 'n' : *c, out);
	}
	fputc('"', out);
	free(text);
}

char *metric_labels(const char *name, ...)
{
	char *labels;
	size_t size;
	FILE *out = must(open_memstream(&labels, &size));
	va_list args;

	va_start(args, name);
	while (name) {
		print_label(out, name, va_arg(args, const char *));
		name = va_arg(args, const char *);
		if (name)
			fputc(',', out);
	}
	va_end(args);
	return must(fclose(out) ? NULL : labels);
}

static void print_series(FILE *out, const char *name, const char *labels)
{
	fputs(name, out);
	if (labels && *labels)
		fprintf(out, "{%s}", labels);
}

void metric_u64(FILE *out, const char *name, const char *labels, uint64_t value)
{
	print_series(out, name, labels);
	fprintf(out, " %" PRIu64 "\n", value);
}

void metric_real(FILE *out, const char *name, const char *labels, double value)
{
	print_series(out, name, labels);
	fprintf(out, " %.15g\n", value);
}
