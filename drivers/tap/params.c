// SPDX-License-Identifier: GPL-2.0-only
/* The tap's limits. */
#include <linux/module.h>

#include "tap.h"

unsigned int tap_max_agents = 8192;
module_param_named(max_agents, tap_max_agents, uint, 0444);
MODULE_PARM_DESC(max_agents, "Agents that are followed on a port (default 8192)");

unsigned int tap_max_pending = 131072;
module_param_named(max_pending, tap_max_pending, uint, 0444);
MODULE_PARM_DESC(max_pending,
		 "Send buffers that are followed on a port, and received messages on the host (default 131072)");

unsigned int tap_max_idle_s = 3600;
module_param_named(max_idle_s, tap_max_idle_s, uint, 0444);
MODULE_PARM_DESC(max_idle_s,
		 "Seconds after which a buffer that nothing happens to counts as lost (default 3600)");
