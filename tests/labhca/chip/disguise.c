// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes a registered device look like another driver's, or like a PCI card with the image in its
 * BAR0, by editing its struct ib_device. That is safe only on a device that carries no traffic.
 */
#include <linux/pci.h>

#include "ibmf_provider.h"
#include "labchip.h"

static const char *const driver_names[] = {
	[RDMA_DRIVER_UNKNOWN] = "unknown",
	[RDMA_DRIVER_MLX4] = "mlx4",
	[RDMA_DRIVER_MLX5] = "mlx5",
	[RDMA_DRIVER_HFI1] = "hfi1",
	[RDMA_DRIVER_QIB] = "qib",
};

static struct pci_dev card;
static typeof_member(struct ib_device, ops) true_ops;
static struct device *true_parent;
static bool disguised;

/* Keeps ibmf_hw off the device until the result is unregistered, when it chooses a table anew. */
static struct ibmf_hw_provider *begin_change(struct ib_device *device)
{
	static const struct ibmf_hw_chip empty = { .name = "empty" };
	const struct ibmf_hw_attr attr = { .chip = &empty };

	if (!disguised) {
		true_ops = device->ops;
		true_parent = device->dev.parent;
		disguised = true;
	}
	return ibmf_hw_register(device, &attr);
}

static void copy_ops(struct ib_device *device, const struct ib_device_ops *ops)
{
	device->ops.process_mad = ops->process_mad;
	/* ib_core already holds objects that were made for a device's own statistics. */
	if (!true_ops.get_hw_stats)
		ibmf_copy_stats_ops(&device->ops, ops);
}

int chip_disguise_driver(struct ib_device *device, const char *driver)
{
	struct ibmf_hw_provider *pause;
	int id = -1;

	for (int i = 0; i < ARRAY_SIZE(driver_names); i++)
		if (driver_names[i] && !strcmp(driver_names[i], driver))
			id = i;
	if (id < 0)
		return -EINVAL;
	pause = begin_change(device);
	if (IS_ERR(pause))
		return PTR_ERR(pause);
	device->ops.driver_id = id;
	copy_ops(device, &chip_firmware_ops);
	ibmf_hw_unregister(pause);
	return 0;
}

int chip_disguise_pci(struct ib_device *device, u16 vendor, u16 id, u64 bar_size)
{
	struct ibmf_hw_provider *pause;

	if (!bar_size || bar_size > CHIP_IMAGE_SIZE)
		return -EINVAL;
	pause = begin_change(device);
	if (IS_ERR(pause))
		return PTR_ERR(pause);
	card.dev.bus = &pci_bus_type;
	card.dev.init_name = "labchip";
	card.vendor = vendor;
	card.device = id;
	card.resource[0].start = chip_image_address();
	card.resource[0].end = chip_image_address() + bar_size - 1;
	card.resource[0].flags = IORESOURCE_MEM;
	device->dev.parent = &card.dev;
	ibmf_hw_unregister(pause);
	return 0;
}

/* A window stays registered, so release one whose table names the firmware's statistics first. */
void chip_undisguise(struct ib_device *device)
{
	struct ibmf_hw_provider *pause;

	if (!disguised)
		return;
	chip_firmware_resume();
	pause = begin_change(device);
	device->ops.driver_id = true_ops.driver_id;
	copy_ops(device, &true_ops);
	device->dev.parent = true_parent;
	disguised = false;
	ibmf_hw_unregister(pause);
}
