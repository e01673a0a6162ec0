// SPDX-License-Identifier: GPL-2.0-only
/*
 * Bugs on demand, to prove that the rig notices each kind: see tests/host/rig.sh.
 */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/stop_machine.h>

static char *bug = "";
module_param(bug, charp, 0444);
MODULE_PARM_DESC(bug, "the bug to commit while loading");

static void *object;

static void plant_warning(void)
{
	WARN(1, "planted\n");
}

static void plant_use_after_free(void)
{
	WRITE_ONCE(object, kzalloc(64, GFP_KERNEL));
	kfree(object);
	pr_info("planted: read %d\n", *(char *)READ_ONCE(object));
}

static void plant_lock_inversion(void)
{
	static DEFINE_MUTEX(first);
	static DEFINE_MUTEX(second);

	mutex_lock(&first);
	mutex_lock(&second);
	mutex_unlock(&first);
	mutex_lock(&first);
	mutex_unlock(&first);
	mutex_unlock(&second);
}

/* Several, since a stale copy of a pointer can hide any one of them. */
static void plant_leak(void)
{
	int i;

	for (i = 0; i < 16; i++)
		WRITE_ONCE(object, kmalloc(100, GFP_KERNEL));
}

static void plant_stuck_module(void)
{
	__module_get(THIS_MODULE);
}

static int spin(void *unused)
{
	while (!READ_ONCE(object))
		cpu_relax();
	return 0;
}

static void plant_hang(void)
{
	stop_machine(spin, NULL, NULL);
}

static const struct {
	const char *name;
	void (*plant)(void);
} bugs[] = {
	{ "warning", plant_warning },
	{ "use_after_free", plant_use_after_free },
	{ "lock_inversion", plant_lock_inversion },
	{ "leak", plant_leak },
	{ "stuck_module", plant_stuck_module },
	{ "hang", plant_hang },
};

static int __init planted_init(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(bugs); i++) {
		if (!strcmp(bug, bugs[i].name)) {
			bugs[i].plant();
			return 0;
		}
	}
	return -EINVAL;
}
module_init(planted_init);

static void __exit planted_exit(void)
{
}
module_exit(planted_exit);

MODULE_DESCRIPTION("Deliberate bugs that test the ibmf test rig");
MODULE_LICENSE("GPL");
