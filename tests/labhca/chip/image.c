// SPDX-License-Identifier: GPL-2.0-only
/* The register image, and the tables with which it can be registered as a driver's window. */
#include <linux/io.h>
#include <linux/mm.h>

#include "labchip.h"

static __le64 *image;
static u64 image_address;
static struct ibmf_hw_provider *provider;

#define TABLE(table_name, ...) \
	.name = (table_name), .count = IBMF_HW_FIELDS, \
	.sources = (const struct ibmf_hw_source[IBMF_HW_FIELDS]) { __VA_ARGS__ }

/* One table with every kind of source, and then one for each way to get a table wrong. */
static const struct ibmf_hw_chip tables[] = {
	{ TABLE("own",
		[IBMF_HW_LB_INT] = IBMF_HW_DEVICE_REG(3, 32),
		[IBMF_HW_TX_DWORD] = IBMF_HW_PORT_REG(1, 64),
		[IBMF_HW_RX_EBP] = IBMF_HW_DEVICE_STAT("bad_ends", 32),
		[IBMF_HW_RX_DWORD] = IBMF_HW_PORT_STAT("words", 64),
		[IBMF_HW_RX_VL_ERR] = IBMF_HW_PORT_STAT("word", 64),
		[IBMF_HW_IB_SYMBOL_ERR] = IBMF_HW_PMA(IBMF_HW_PMA_SYMBOL_ERRORS)),
	  .device_block = { .offset = 0x100 },
	  .port_block = { .offset = 0x800, .stride = 0x80 } },
	{ TABLE("bad-width", IBMF_HW_DEVICE_REG(0, 16)) },
	{ TABLE("bad-kind", { .kind = 200 }) },
	{ TABLE("bad-pma", IBMF_HW_PMA(200)) },
	{ TABLE("bad-stat", IBMF_HW_PORT_STAT(NULL, 64)) },
	{ TABLE("bad/name", IBMF_HW_DEVICE_REG(0, 32)) },
	{ .name = "bad-count", .count = IBMF_HW_FIELDS + 1 },
	{ .name = "bad-sources", .count = 1 },
};

static const struct ibmf_hw_chip *find_table(const char *name)
{
	for (int i = 0; i < ARRAY_SIZE(tables); i++)
		if (!strcmp(tables[i].name, name))
			return &tables[i];
	return ibmf_hw_chip_find(name);
}

int chip_window(struct ib_device *device, const char *table, u64 size)
{
	const struct ibmf_hw_attr attr = {
		.chip = find_table(table),
		.window = size ? (__force void __iomem *)image : NULL,
		.window_size = size,
	};
	struct ibmf_hw_provider *made;

	if (size > CHIP_IMAGE_SIZE)
		return -E2BIG;
	made = ibmf_hw_register(device, &attr);
	if (!IS_ERR(made))
		provider = made;
	return PTR_ERR_OR_ZERO(made);
}

void chip_release(void)
{
	ibmf_hw_unregister(provider);
	provider = NULL;
}

int chip_poke(u64 offset, u64 value)
{
	if (offset >= CHIP_IMAGE_SIZE || !IS_ALIGNED(offset, sizeof(*image)))
		return -EINVAL;
	WRITE_ONCE(image[offset / sizeof(*image)], cpu_to_le64(value));
	return 0;
}

phys_addr_t chip_image_address(void)
{
	return image_address;
}

int chip_image_init(struct dentry *dir)
{
	image = alloc_pages_exact(CHIP_IMAGE_SIZE, GFP_KERNEL);
	if (!image)
		return -ENOMEM;
	/* No two 32-bit halves are equal. chip.sh has the same formula. */
	for (u64 offset = 0; offset < CHIP_IMAGE_SIZE; offset += sizeof(*image))
		chip_poke(offset, (0x1000000 + offset) << 32 | (0x20000000 + offset));
	/* x86 lets RAM be mapped like a BAR only if it is reserved. */
	for (size_t offset = 0; offset < CHIP_IMAGE_SIZE; offset += PAGE_SIZE)
		SetPageReserved(virt_to_page((void *)image + offset));
	image_address = virt_to_phys(image);
	debugfs_create_x64("address", 0444, dir, &image_address);
	return 0;
}

void chip_image_exit(void)
{
	chip_release();
	for (size_t offset = 0; offset < CHIP_IMAGE_SIZE; offset += PAGE_SIZE)
		ClearPageReserved(virt_to_page((void *)image + offset));
	free_pages_exact(image, CHIP_IMAGE_SIZE);
}
