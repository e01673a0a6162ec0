// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kobject.h>

static void probe(struct kobject *kobj, const struct kobj_type *type)
{
	kobject_init(kobj, type);
}
