/* SPDX-License-Identifier: GPL-2.0-only */
/* The last parameters of those ib_device_ops whose prototypes vary. Only tests provide a device. */
#ifndef IBMF_PROVIDER_H
#define IBMF_PROVIDER_H

#include "ibmf_probes.h"

#ifdef IBMF_HAVE_CREATE_CQ_ATTRS
#define IBMF_CREATE_CQ_TAIL struct uverbs_attr_bundle *attrs
#else
#define IBMF_CREATE_CQ_TAIL struct ib_udata *udata
#endif

#ifdef IBMF_HAVE_REG_USER_MR_DMAH
#define IBMF_REG_USER_MR_TAIL struct ib_dmah *dmah, struct ib_udata *udata
#else
#define IBMF_REG_USER_MR_TAIL struct ib_udata *udata
#endif

#endif
