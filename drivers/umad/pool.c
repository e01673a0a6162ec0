// SPDX-License-Identifier: GPL-2.0-only
/* The limits on what processes can make us hold, and /sys/kernel/ibmf_umad, which shows them. */
#include <linux/mm.h>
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
};

module_param_named(upchan_max, pools[UMAD_FILES].max, uint, 0644);
MODULE_PARM_DESC(upchan_max, "Open umad files (default 1024)");
module_param_named(filt_max, pools[UMAD_AGENTS].max, uint, 0644);
MODULE_PARM_DESC(filt_max, "Agents over all files (default 4096)");
module_param_named(data_max, pools[UMAD_QUEUED].max, uint, 0644);
MODULE_PARM_DESC(data_max, "Unread 256-byte buffers over all files (default up to 1048576, by RAM)");
module_param_named(max_queue, pools[UMAD_QUEUED].file_max, uint, 0644);
MODULE_PARM_DESC(max_queue, "Unread 256-byte buffers of one file (default up to 327680, by RAM)");
module_param_named(send_max, pools[UMAD_SENDING].max, uint, 0644);
MODULE_PARM_DESC(send_max, "256-byte buffers for all pending sends (default up to 2097152, by RAM)");
module_param_named(max_pending, pools[UMAD_SENDING].file_max, uint, 0644);
MODULE_PARM_DESC(max_pending, "The same as send_max, for one file (default up to 524288, by RAM)");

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

/*
 * Peers and processes can fill a pool, so it has to suit the machine, and a queued MAD takes about
 * 3.5 times its buffer. One file cannot exhaust the pool alone, and from 1 GiB of memory up it
 * can hold the longest message.
 */
static void __init set_defaults(struct pool *pool, unsigned int mib, unsigned int file_mib)
{
	u64 most = (u64)totalram_pages() * PAGE_SIZE / 8 / IB_MGMT_MAD_SIZE;

	pool->max = pool->max ?: min_t(u64, mib * MIB_IN_BUFFERS, most);
	pool->file_max = pool->file_max ?: min_t(u64, file_mib * MIB_IN_BUFFERS, most * 3 / 4);
}

int __init umad_pools_init(void)
{
	set_defaults(&pools[UMAD_QUEUED], 256, 80);
	set_defaults(&pools[UMAD_SENDING], 512, 128);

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
