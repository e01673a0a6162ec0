/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The port to which one of ib_mad's QPs belongs. Linux 5.10 leaves ib_qp.port at 0 for QP0 and QP1.
 * No probe can see that, but every ib_core that allocates its QPs itself also sets the port.
 */
#ifndef IBMF_MAD_PORT_H
#define IBMF_MAD_PORT_H

#include <rdma/ib_verbs.h>

#include "ibmf_probes.h"

struct ib_mad_qp_info;

static inline u32 ibmf_mad_qp_port(const struct ib_mad_qp_info *info, const struct ib_qp *qp)
{
#ifndef IBMF_HAVE_CORE_ALLOCATES_QP
	/* In the older ones, @info starts with a pointer to a private struct that starts so. */
	const struct {
		struct list_head node;
		struct ib_device *device;
		int num;
	} *port = *(void *const *)info;

	if (port->device == qp->device)
		return port->num;
#endif
	return qp->port;
}

#endif
