// SPDX-License-Identifier: GPL-2.0-only
/* A PMA and named statistics with the contents that a test gives them, and real drivers' habits. */
#include <linux/delay.h>
#include <rdma/ib_pma.h>

#include "ibmf_hex.h"
#include "ibmf_provider.h"
#include "labchip.h"

enum { MAX_STATS = 32 };

struct stat_set {
	IBMF_STAT_DESC descs[MAX_STATS];
	char names[MAX_STATS][32];
	u64 values[MAX_STATS];
	int count;
};

static DEFINE_MUTEX(lock);	/* the contents */
static struct stat_set device_stats, port_stats;
static u8 class_info[192], counters[192], extended[192];

static atomic_t calls, sets;
static bool failing, extended_failing, stalled;
static u16 pma_status;

/* Returns whether the command succeeds. */
static bool firmware_command(void)
{
	atomic_inc(&calls);
	while (READ_ONCE(stalled))
		msleep(20);
	return !READ_ONCE(failing);
}

/* Like mlx5, it takes any attribute that it does not know for PortCounters. */
static u8 *pma_attribute(__be16 id)
{
	if (id == IB_PMA_CLASS_PORT_INFO)
		return class_info;
	return id == IB_PMA_PORT_COUNTERS_EXT ? extended : counters;
}

/* Like mlx5, it leaves the reply's header unwritten; like qib, it checks PortSelect. */
static int process_mad(struct ib_device *device, int flags, IBMF_PORT_NUM num,
		       const struct ib_wc *wc, const struct ib_grh *grh, const struct ib_mad *in,
		       struct ib_mad *out, size_t *out_size, u16 *out_pkey_index)
{
	const struct ib_pma_mad *request = (const void *)in;
	const struct ib_pma_portcounters *query = (const void *)request->data;
	struct ib_pma_mad *reply = (void *)out;

	if (in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT)
		return IB_MAD_RESULT_SUCCESS;
	if (in->mad_hdr.method != IB_MGMT_METHOD_GET)
		atomic_inc(&sets);
	if (!firmware_command())
		return IB_MAD_RESULT_FAILURE;
	if (in->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS_EXT && READ_ONCE(extended_failing))
		return IB_MAD_RESULT_FAILURE;
	reply->mad_hdr.status = cpu_to_be16(READ_ONCE(pma_status));
	if (in->mad_hdr.attr_id != IB_PMA_CLASS_PORT_INFO && query->port_select != num)
		reply->mad_hdr.status = cpu_to_be16(IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE);
	mutex_lock(&lock);
	memcpy(reply->data, pma_attribute(in->mad_hdr.attr_id), sizeof(reply->data));
	mutex_unlock(&lock);
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

int chip_set_pma(u64 attribute, const char *hex)
{
	size_t len = strlen(hex) / 2;
	int err;

	if (len > sizeof(counters))
		return -E2BIG;
	mutex_lock(&lock);
	err = hex2bin(pma_attribute(cpu_to_be16(attribute)), hex, len);
	mutex_unlock(&lock);
	return err;
}

static struct rdma_hw_stats *alloc_port_stats(struct ib_device *device, IBMF_PORT_NUM num)
{
	struct stat_set *set = num ? &port_stats : &device_stats;

	return rdma_alloc_hw_stats_struct(set->descs, set->count, RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static __maybe_unused struct rdma_hw_stats *alloc_device_stats(struct ib_device *device)
{
	return alloc_port_stats(device, 0);
}

static int get_stats(struct ib_device *device, struct rdma_hw_stats *stats, IBMF_PORT_NUM num,
		     int index)
{
	struct stat_set *set = num ? &port_stats : &device_stats;

	if (!firmware_command())
		return -EIO;
	mutex_lock(&lock);
	memcpy(stats->value, set->values, stats->num_counters * sizeof(u64));
	mutex_unlock(&lock);
	return stats->num_counters;
}

int chip_set_stat(bool of_port, const char *name, u64 value)
{
	struct stat_set *set = of_port ? &port_stats : &device_stats;
	int i = 0;

	while (i < set->count && strcmp(set->names[i], name))
		i++;
	if (i == MAX_STATS)
		return -ENOSPC;
	mutex_lock(&lock);
	if (i == set->count) {
		strscpy(set->names[i], name, sizeof(set->names[i]));
		set->descs[i] = ibmf_stat_desc(set->names[i]);
		set->count++;
	}
	set->values[i] = value;
	mutex_unlock(&lock);
	return 0;
}

const struct ib_device_ops chip_firmware_ops = {
	.process_mad = process_mad,
	.IBMF_ALLOC_PORT_STATS = alloc_port_stats,
	.get_hw_stats = get_stats,
	IBMF_DEVICE_STATS_OP(alloc_device_stats)
};

void chip_firmware_resume(void)
{
	WRITE_ONCE(stalled, false);
}

void chip_firmware_init(struct dentry *dir)
{
	debugfs_create_atomic_t("calls", 0444, dir, &calls);
	debugfs_create_atomic_t("sets", 0444, dir, &sets);
	debugfs_create_bool("failing", 0644, dir, &failing);
	debugfs_create_bool("extended_failing", 0644, dir, &extended_failing);
	debugfs_create_bool("stalled", 0644, dir, &stalled);
	debugfs_create_u16("pma_status", 0644, dir, &pma_status);
}
