/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gives one device of the software HCA the counters of real hardware, for ibmf_hw to read: an
 * image of a chip's registers, and a PMA and named statistics that a test fills in.
 * chip.sh lists the commands. They and the device's removal run under main.c's lock.
 */
#ifndef LABCHIP_H
#define LABCHIP_H

#include <linux/debugfs.h>
#include <rdma/ibmf_hw.h>

/* image.c */
int chip_image_init(struct dentry *dir);
void chip_image_exit(void);
phys_addr_t chip_image_address(void);
int chip_poke(u64 offset, u64 value);
int chip_window(struct ib_device *device, const char *table, u64 size);
void chip_release(void);

/* firmware.c */
extern const struct ib_device_ops chip_firmware_ops;
void chip_firmware_init(struct dentry *dir);
void chip_firmware_resume(void);
int chip_set_pma(u64 attribute, const char *hex);
int chip_set_stat(bool of_port, const char *name, u64 value);

/* disguise.c */
int chip_disguise_driver(struct ib_device *device, const char *driver);
int chip_disguise_pci(struct ib_device *device, u16 vendor, u16 id, u64 bar_size);
void chip_undisguise(struct ib_device *device);

#define CHIP_IMAGE_SIZE SZ_128K

#endif
