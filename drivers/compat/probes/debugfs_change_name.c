// SPDX-License-Identifier: GPL-2.0-only
#include <linux/debugfs.h>

static int probe(struct dentry *dentry)
{
	return debugfs_change_name(dentry, "%s", "name");
}
