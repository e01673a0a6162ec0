// SPDX-License-Identifier: GPL-2.0-only
/* ibmf_tap.ko for a kernel that was built without ib_mad's tracepoints. */
#include <linux/module.h>

static int __init tap_init(void)
{
	pr_err("ibmf_tap: this kernel lacks ib_mad's tracepoints, so ibmf counts only its own clients\n");
	return -ENODEV;
}

module_init(tap_init);
MODULE_DESCRIPTION("Not available for this kernel, which lacks ib_mad's tracepoints");
MODULE_LICENSE("GPL");
