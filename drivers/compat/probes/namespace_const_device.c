// SPDX-License-Identifier: GPL-2.0-only
#include <linux/device.h>

static const void *tag(const struct device *dev)
{
	return NULL;
}

static const struct class probe = { .namespace = tag };
