// SPDX-License-Identifier: GPL-2.0-only
/* The tap's limits. */
#include <linux/module.h>

#include "tap.h"

unsigned int tap_max_agents = 8192;
module_param_named(max_agents, tap_max_agents, uint, 0444);
MODULE_PARM_DESC(max_agents, "Agents that are followed on a port (default 8192)");

unsigned int tap_max_pending = 131072;
module_param_named(max_pending, tap_max_pending, uint, 0444);
MODULE_PARM_DESC(max_pending, "Sends and transfers that are followed on a port (default 131072)");
