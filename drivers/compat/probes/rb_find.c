// SPDX-License-Identifier: GPL-2.0-only
#include <linux/rbtree.h>

static struct rb_node *probe(struct rb_root *root)
{
	return rb_find(NULL, root, NULL);
}
