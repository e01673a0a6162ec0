// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sysfs.h>

static ssize_t probe(const struct bin_attribute *attr)
{
	return attr->read(NULL, NULL, attr, NULL, 0, 0);
}
