/* SPDX-License-Identifier: GPL-2.0-only */
/* What the read callback of a binary sysfs file is given, which has become const. */
#ifndef IBMF_BIN_ATTRIBUTE_H
#define IBMF_BIN_ATTRIBUTE_H

#include "ibmf_probes.h"

#ifdef IBMF_HAVE_CONST_BIN_ATTRIBUTE
#define IBMF_BIN_ATTRIBUTE const struct bin_attribute
#else
#define IBMF_BIN_ATTRIBUTE struct bin_attribute
#endif

#endif
