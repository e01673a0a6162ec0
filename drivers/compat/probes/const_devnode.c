// SPDX-License-Identifier: GPL-2.0-only
#include <linux/device.h>

static char *probe(const struct class *class, const struct device *dev)
{
	return class->devnode(dev, NULL);
}
