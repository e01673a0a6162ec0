/* SPDX-License-Identifier: GPL-2.0-only */
/* The device that a class's devnode callback is given, which has become const. */
#ifndef IBMF_DEVNODE_H
#define IBMF_DEVNODE_H

#include "ibmf_probes.h"

#ifdef IBMF_HAVE_CONST_DEVNODE
#define IBMF_DEVNODE_DEVICE const struct device
#else
#define IBMF_DEVNODE_DEVICE struct device
#endif

#endif
