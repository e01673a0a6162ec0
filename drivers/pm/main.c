// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "pm.h"

static int __init ibmf_pm_init(void)
{
	int err = pm_stats_init();

	if (err)
		return err;
	err = pm_chardev_init();
	if (err)
		pm_stats_exit();
	return err;
}
module_init(ibmf_pm_init);

static void __exit ibmf_pm_exit(void)
{
	pm_chardev_exit();
	pm_stats_exit();
}
module_exit(ibmf_pm_exit);

MODULE_DESCRIPTION("Read and clear an InfiniBand fabric's port counters through ibmf");
MODULE_LICENSE("GPL");
