/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The argument of an ib_client's get_nl_info callback. The callback is public, but kernels that
 * keep the struct in core_priv.h install no definition of it. No probe can check this layout:
 * the netlink section of the umad-abi scenario does.
 */
#ifndef IBMF_NL_INFO_H
#define IBMF_NL_INFO_H

#include <rdma/ib_verbs.h>

#include "ibmf_probes.h"

#ifndef IBMF_HAVE_CLIENT_NL_INFO
struct ib_client_nl_info {
	struct sk_buff *nl_msg;
	struct device *cdev;
	u32 port;
	u64 abi;
};
#endif

#endif
