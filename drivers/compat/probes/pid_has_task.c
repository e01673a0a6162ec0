// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pid.h>

static bool probe(struct pid *pid)
{
	return pid_has_task(pid, PIDTYPE_PID);
}
