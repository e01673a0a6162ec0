/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef REPORT_H
#define REPORT_H

#include "snapshot.h"

/* Prints all that @now holds as a line of JSON, with rates if there is a @before. */
void report_json(const struct snapshot *now, const struct snapshot *before);

#endif
