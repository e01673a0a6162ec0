// SPDX-License-Identifier: GPL-2.0-only
#include <linux/device.h>
#include <linux/ns_common.h>

static const struct ns_common *tag(const struct device *dev)
{
	return NULL;
}

static const struct class probe = { .namespace = tag };
