// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counters read straight from a chip's registers.
 *
 * BAR0 belongs to the chip's own driver, which does not know of us. It maps part of the BAR as
 * write-combining, so only the pages that are read get mapped here. And it may reset the chip at
 * any time, so any read may come back as all ones.
 */
#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/pci.h>

#include "hw.h"

struct registers {
	struct hw_choice window;
	u64 __iomem *blocks[HW_SCOPES];		/* NULL if the table has no use for one */
};

static const u8 kind_of_scope[HW_SCOPES] = {
	[HW_DEVICE] = IBMF_HW_FROM_DEVICE_REG,
	[HW_PORT] = IBMF_HW_FROM_PORT_REG,
};

static void __iomem *map(const struct hw_choice *window, u64 offset, size_t len)
{
	u64 size = window->pci ? pci_resource_len(window->pci, 0) : window->attr.window_size;

	if (offset + len > size || !IS_ALIGNED(offset, min(len, sizeof(u64))))
		return IOMEM_ERR_PTR(-ERANGE);
	if (!window->pci)
		return window->attr.window + offset;
	return pci_iomap_range(window->pci, 0, offset, len) ?: IOMEM_ERR_PTR(-ENOMEM);
}

static void unmap(const struct hw_choice *window, void __iomem *mapping)
{
	if (window->pci && mapping)
		pci_iounmap(window->pci, mapping);
}

/* Returns the counter base that the register at @offset holds, or an error. */
static s64 read_base(const struct hw_choice *window, u64 offset)
{
	void __iomem *reg = map(window, offset, sizeof(u32));
	u32 base;

	if (IS_ERR(reg))
		return PTR_ERR(reg);
	base = readl(reg);
	unmap(window, reg);
	if (base == U32_MAX)
		return -EIO;
	/* Lower down are control registers, and 0 is what a chip that is not ready may give. */
	if (base <= offset)
		return -ERANGE;
	return base;
}

static size_t block_len(const struct ibmf_hw_chip *chip, enum hw_scope scope)
{
	size_t words = 0;

	for (unsigned int field = 0; field < chip->count; field++)
		if (chip->sources[field].kind == kind_of_scope[scope])
			words = max_t(size_t, words, chip->sources[field].index + 1);
	return words * sizeof(u64);
}

static void __iomem *map_block(const struct hw_choice *window, enum hw_scope scope, u32 port_index)
{
	const struct ibmf_hw_chip *chip = window->attr.chip;
	const struct ibmf_hw_block *block = &chip->device_block;
	size_t len = block_len(chip, scope);
	s64 offset = block->offset;

	if (!len)
		return NULL;
	if (!window->pci && !window->attr.window)
		return IOMEM_ERR_PTR(-EINVAL);
	if (scope == HW_PORT) {
		block = &chip->port_block;
		offset = block->offset + (u64)block->stride * port_index;
	}
	if (block->indirect)
		offset = read_base(window, offset);
	return offset < 0 ? IOMEM_ERR_PTR(offset) : map(window, offset, len);
}

static void registers_close(void *data)
{
	struct registers *registers = data;

	for (int scope = 0; scope < HW_SCOPES; scope++)
		unmap(&registers->window, registers->blocks[scope]);
	kfree(registers);
}

static struct registers *map_port(struct ib_device *device, u32 num, const struct hw_choice *window)
{
	struct registers *registers = kzalloc(sizeof(*registers), GFP_KERNEL);

	if (!registers)
		return ERR_PTR(-ENOMEM);
	registers->window = *window;
	for (int scope = 0; scope < HW_SCOPES; scope++) {
		void __iomem *block = map_block(window, scope, num - rdma_start_port(device));

		if (IS_ERR(block)) {
			registers_close(registers);
			return ERR_CAST(block);
		}
		registers->blocks[scope] = block;
	}
	return registers;
}

/* Whether every port's registers can be found. */
int hw_registers_check(struct ib_device *device, const struct hw_choice *choice)
{
	u32 num;

	if (!IS_ALIGNED((__force unsigned long)choice->attr.window, sizeof(u64)))
		return -EINVAL;
	rdma_for_each_port(device, num) {
		struct registers *registers = map_port(device, num, choice);

		if (IS_ERR(registers))
			return PTR_ERR(registers);
		registers_close(registers);
	}
	return 0;
}

static void *registers_open(const struct hw_port *port, const struct hw_choice *choice)
{
	return map_port(port->device, port->num, choice);
}

static struct hw_reading read_register(u64 __iomem *block, const struct ibmf_hw_source *source)
{
	u64 __iomem *reg = block + source->index;
	struct hw_reading reading;

	reading = hw_reading_of(source->bits == 64 ? readq(reg) : readl(reg), source->bits);
	/* If that is the counter's true value, the next sample makes up for leaving it out. */
	return hw_all_ones(reading) ? (struct hw_reading){} : reading;
}

static bool registers_read(struct hw_port *port, void *data)
{
	struct registers *registers = data;

	for (int scope = 0; scope < HW_SCOPES; scope++) {
		u64 __iomem *block = registers->blocks[scope];

		for (int field = 0; field < IBMF_HW_FIELDS; field++)
			if (port->sources[field].kind == kind_of_scope[scope])
				port->readings[field] = read_register(block, &port->sources[field]);
	}
	/* A failed read troubles no driver, and pausing would miss wraps. */
	return true;
}

const struct hw_backend hw_registers = {
	.kinds = BIT(IBMF_HW_FROM_DEVICE_REG) | BIT(IBMF_HW_FROM_PORT_REG),
	.open = registers_open,
	.read = registers_read,
	.close = registers_close,
};
