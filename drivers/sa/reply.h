/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_SA_REPLY_H
#define IBMF_SA_REPLY_H

#include <rdma/ibmf_sa.h>

#include "wire.h"

/* Takes @msg over, whatever the outcome. */
struct ibmf_sa_reply *ibmf_sa_reply_make(struct ibmf_msg *msg, const struct sa_expected *expected);

#endif
