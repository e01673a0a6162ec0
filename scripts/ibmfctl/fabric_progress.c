// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "fabric_progress.h"

/* The columns that the line takes up now. */
static int width;

bool progress_is_shown(void)
{
	return isatty(STDERR_FILENO);
}

void progress_show(const char *template, ...)
{
	char line[80];
	va_list args;

	if (!progress_is_shown())
		return;
	va_start(args, template);
	vsnprintf(line, sizeof(line), template, args);
	va_end(args);
	width = fprintf(stderr, "\r%-*s", width, line) - 1;
}

void progress_clear(void)
{
	if (width > 0)
		fprintf(stderr, "\r%*s\r", width, "");
	width = 0;
}
