/* SPDX-License-Identifier: GPL-2.0-only */
/* A line of progress on standard error, if that is a terminal. */
#ifndef FABRIC_PROGRESS_H
#define FABRIC_PROGRESS_H

#include <stdbool.h>

bool progress_is_shown(void);
void progress_show(const char *template, ...) __attribute__((format(printf, 1, 2)));
/* Comes before any other output. */
void progress_clear(void);

#endif
