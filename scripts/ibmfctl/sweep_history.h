/* SPDX-License-Identifier: GPL-2.0-only */
/* An earlier sweep, from the output of "ibmfctl sweep --json" of any release. */
#ifndef SWEEP_HISTORY_H
#define SWEEP_HISTORY_H

#include <stdio.h>

#include "fabric_span.h"
#include "fabric_topology.h"

/* Adds the file's ports to @topology. It stops at the first mistake, and returns false. */
bool parse_history(FILE *in, struct topology *topology, struct input_error *error);

#endif
