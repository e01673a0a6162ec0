/* SPDX-License-Identifier: GPL-2.0-only */
/* A fabric's ports as sweep and clear report them: for people, as JSON and as metrics. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "fabric/sweep.h"

/* With @verbose, every port and its counters come before the faults. */
void sweep_print_text(const struct sweep *sweep, bool verbose);
void sweep_print_json(const struct sweep *sweep);
/* Call it between metrics_open() and metrics_commit(). */
void sweep_write_metrics(const struct sweep *sweep);

void clear_print_json(const struct fabric *fabric);

#endif
