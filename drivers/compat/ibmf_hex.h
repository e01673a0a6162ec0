/* SPDX-License-Identifier: GPL-2.0-only */
/* hex2bin() and its kin, which have moved out of kernel.h. */
#ifndef IBMF_HEX_H
#define IBMF_HEX_H

#include "ibmf_probes.h"

#ifdef IBMF_HAVE_HEX_HEADER
#include <linux/hex.h>
#else
#include <linux/kernel.h>
#endif

#endif
