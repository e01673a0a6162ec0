// SPDX-License-Identifier: GPL-2.0-only
#include "client.h"

#define CREATE_TRACE_POINTS
#include <trace/events/ibmf.h>
