/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef EXPORT_RECORDS_H
#define EXPORT_RECORDS_H

#include "snapshot.h"

/* The series by attribute, connection and peer. A caller without the right to them gets none. */
void export_records(FILE *out, const struct snapshot *snapshot);

#endif
