// SPDX-License-Identifier: GPL-2.0-only
/* The limits on what processes can make us hold, and /sys/kernel/ibmf_umad, which shows them. */
#include <linux/module.h>

#include "umad.h"

#define MIB_IN_BUFFERS	(SZ_1M / IB_MGMT_MAD_SIZE)

static struct pool {
	atomic_long_t inuse;
	unsigned int max;
	unsigned int file_max;
} pools[UMAD_POOLS] = {
	[UMAD_FILES] = { .max = 1024 },
	[UMAD_AGENTS] = { .max = 4096 },
	/* One file can hold the longest message, and cannot exhaust the pool alone. */
	[UMAD_QUEUED] = { .max = 256 * MIB_IN_BUFFERS, .file_max = 80 * MIB_IN_BUFFERS },
	[UMAD_SENDING] = { .max = 512 * MIB_IN_BUFFERS, .file_max = 128 * MIB_IN_BUFFERS },
};

module_param_named(upchan_max, pools[UMAD_FILES].max, uint, 0644);
MODULE_PARM_DESC(upchan_max, "Open umad files (default 1024)");
module_param_named(filt_max, pools[UMAD_AGENTS].max, uint, 0644);
MODULE_PARM_DESC(filt_max, "Agents over all files (default 4096)");
module_param_named(data_max, pools[UMAD_QUEUED].max, uint, 0644);
MODULE_PARM_DESC(data_max, "Unread 256-byte buffers over all files (default 1048576)");
module_param_named(max_queue, pools[UMAD_QUEUED].file_max, uint, 0644);
MODULE_PARM_DESC(max_queue, "Unread 256-byte buffers of one file (default 327680)");
module_param_named(send_max, pools[UMAD_SENDING].max, uint, 0644);
MODULE_PARM_DESC(send_max, "256-byte buffers for pending sends over all files (default 2097152)");
module_param_named(max_pending, pools[UMAD_SENDING].file_max, uint, 0644);
MODULE_PARM_DESC(max_pending, "256-byte buffers for one file's pending sends (default 524288)");

static atomic64_t refusals;
static struct kobject *directory;

void umad_count_refusal(void)
{
	atomic64_inc(&refusals);
}

/* Pays no heed to the limit. A negative amount gives back. */
void umad_pool_add(enum umad_pool pool, long amount)
{
	atomic_long_add(amount, &pools[pool].inuse);
}

bool umad_pool_take(enum umad_pool pool, unsigned long amount)
{
	long inuse = atomic_long_read(&pools[pool].inuse);

	do {
		if (inuse + amount > READ_ONCE(pools[pool].max)) {
			umad_count_refusal();
			return false;
		}
	} while (!atomic_long_try_cmpxchg(&pools[pool].inuse, &inuse, inuse + amount));
	return true;
}

/* The same two for a pool of which each file has a share, @held, under the file's lock. */
void umad_file_add(enum umad_pool pool, unsigned int *held, int amount)
{
	*held += amount;
	umad_pool_add(pool, amount);
}

bool umad_file_take(enum umad_pool pool, unsigned int *held, unsigned int amount)
{
	if ((u64)*held + amount > READ_ONCE(pools[pool].file_max)) {
		umad_count_refusal();
		return false;
	}
	if (!umad_pool_take(pool, amount))
		return false;
	*held += amount;
	return true;
}

static u64 read_inuse(enum umad_pool pool)
{
	return atomic_long_read(&pools[pool].inuse);
}

static u64 read_max(enum umad_pool pool)
{
	return pool == UMAD_OPEN_PORTS ? read_inuse(UMAD_PORTS) : READ_ONCE(pools[pool].max);
}

/* Use can pass the limit: if that was lowered, and through timeout notices. */
static u64 read_free(enum umad_pool pool)
{
	u64 limit = read_max(pool), inuse = read_inuse(pool);

	return limit - min(limit, inuse);
}

static u64 read_file_max(enum umad_pool pool)
{
	return READ_ONCE(pools[pool].file_max);
}

static u64 read_refusals(enum umad_pool unused)
{
	return atomic64_read(&refusals);
}

struct figure {
	struct kobj_attribute attr;
	u64 (*read)(enum umad_pool pool);
	enum umad_pool pool;
};

static ssize_t figure_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	const struct figure *figure = container_of(attr, struct figure, attr);

	return sysfs_emit(buf, "%llu\n", figure->read(figure->pool));
}

#define FIGURE(name, read, pool) { __ATTR(name, 0444, figure_show, NULL), read, pool }

static struct figure figures[] = {
	FIGURE(filt_max, read_max, UMAD_AGENTS),
	FIGURE(filt_inuse, read_inuse, UMAD_AGENTS),
	FIGURE(filt_free, read_free, UMAD_AGENTS),
	FIGURE(data_max, read_max, UMAD_QUEUED),
	FIGURE(data_inuse, read_inuse, UMAD_QUEUED),
	FIGURE(data_free, read_free, UMAD_QUEUED),
	FIGURE(dc_max, read_max, UMAD_OPEN_PORTS),
	FIGURE(dc_inuse, read_inuse, UMAD_OPEN_PORTS),
	FIGURE(dc_free, read_free, UMAD_OPEN_PORTS),
	FIGURE(max_queue, read_file_max, UMAD_QUEUED),
	FIGURE(upchan_max, read_max, UMAD_FILES),
	FIGURE(smi, read_inuse, UMAD_SMI_FILES),
	FIGURE(gsi, read_inuse, UMAD_GSI_FILES),
	FIGURE(no_resource, read_refusals, 0),
	FIGURE(send_max, read_max, UMAD_SENDING),
	FIGURE(send_inuse, read_inuse, UMAD_SENDING),
	FIGURE(max_pending, read_file_max, UMAD_SENDING),
};

int __init umad_pools_init(void)
{
	directory = kobject_create_and_add(KBUILD_MODNAME, kernel_kobj);
	if (!directory)
		return -ENOMEM;

	for (unsigned int i = 0; i < ARRAY_SIZE(figures); i++) {
		int ret = sysfs_create_file(directory, &figures[i].attr.attr);

		if (ret) {
			kobject_put(directory);
			return ret;
		}
	}
	return 0;
}

void umad_pools_exit(void)
{
	/* Removal waits for readers, which must not outlast this module's text. */
	kobject_del(directory);
	kobject_put(directory);
}
