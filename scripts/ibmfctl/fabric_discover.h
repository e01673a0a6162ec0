/* SPDX-License-Identifier: GPL-2.0-only */
/* The two ways to learn a fabric. Each fills in an empty topology, and returns 0 or an errno. */
#ifndef FABRIC_DISCOVER_H
#define FABRIC_DISCOVER_H

#include "fabric_keys.h"
#include "fabric_topology.h"

/* @fd is /dev/ibmf_pm, bound. After a failure, the topology holds what the SA had told by then. */
int discover_by_sa(int fd, struct topology *topology);
/* By directed routes, from the port that @bind names and with its timeout, tries and window. */
int discover_by_walk(const struct ibmf_pm_ioc_bind *bind, const struct keys *keys,
		     struct topology *topology);

#endif
