// SPDX-License-Identifier: GPL-2.0-only
#include <linux/fs.h>

static int probe(struct inode *inode, struct file *file)
{
	return stream_open(inode, file);
}
