/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A chip's table gives each field a source. A backend reads all the sources of its kind (registers,
 * the PMA, or the driver's statistics) into a sample, and the rise since the sample before is added
 * to the port's record. Readers see only the record.
 *
 * A hw_port keeps one table and one set of fields for life. To change the table, main.c replaces
 * the hw_port.
 *
 * Lock order: devices_lock in main.c, ports_lock in port.c, hw_port.lock. No reader takes the
 * first, and only the first is ever held across a call into a driver.
 */
#ifndef IBMF_HW_PRIVATE_H
#define IBMF_HW_PRIVATE_H

#include <linux/device.h>
#include <linux/workqueue.h>
#include <rdma/ibmf_hw.h>

struct pci_dev;

#define HW_CHIP(chip_name, table) .name = (chip_name), .sources = (table), .count = IBMF_HW_FIELDS

/* A table, and the registers that go with it: a driver's mapping, or else BAR0 of @pci. */
struct hw_choice {
	struct ibmf_hw_attr attr;
	struct pci_dev *pci;
};

/* A counter as its source holds it. @bits is 0 if it could not be read. */
struct hw_reading {
	u64 raw;
	u8 bits;
};

static inline struct hw_reading hw_reading_of(u64 raw, u8 bits)
{
	return (struct hw_reading){ .raw = raw & GENMASK_ULL(bits - 1, 0), .bits = bits };
}

static inline bool hw_all_ones(struct hw_reading reading)
{
	return reading.raw == GENMASK_ULL(reading.bits - 1, 0);
}

/* Backends have a device's and a port's instance of some things. */
enum hw_scope { HW_DEVICE, HW_PORT, HW_SCOPES };

enum { HW_REGISTERS, HW_PMA, HW_STATS, HW_BACKENDS };

struct hw_backend_state {
	void *data;			/* NULL if no field needs the backend */
	unsigned int failures;		/* in a row */
	ktime_t retry_at;
};

struct hw_port {
	struct list_head node;		/* under ports_lock */
	struct ibmf_port *port;
	struct ib_device *device;
	u32 num;
	struct ibmf_hw_source sources[IBMF_HW_FIELDS];
	bool ignore_falls;

	struct ibmf_counters *counters;
	const char *names[IBMF_HW_FIELDS];
	struct device_attribute chip_file, saturated_file;
	struct bin_attribute record_file;

	struct delayed_work poll_work;
	struct work_struct sample_work;	/* owns this group */
	struct hw_backend_state backends[HW_BACKENDS];
	struct hw_reading readings[IBMF_HW_FIELDS];
	u64 last[IBMF_HW_FIELDS];	/* the latest good raw values */

	wait_queue_head_t sampled;
	spinlock_t lock;		/* this group; the record's chip and present never change */
	struct ibmf_hw_record record;
	bool sampling;			/* also read unlocked */
	ktime_t sampling_since;
};

/**
 * struct hw_backend - one way of reading counters
 * @kinds: BIT() of each &enum ibmf_hw_kind that it reads.
 * @open: Returns the data for the other two, or an error pointer.
 * @read: Fills in the port's readings for the fields that it can. Returns false
 *	if the driver failed, and so should be left alone for a while.
 * @close: Frees the data.
 */
struct hw_backend {
	unsigned int kinds;
	void *(*open)(const struct hw_port *port, const struct hw_choice *choice);
	bool (*read)(struct hw_port *port, void *data);
	void (*close)(void *data);
};

/* chips.c */
bool hw_chip_valid(const struct ibmf_hw_chip *chip);
bool hw_chip_falls_without_clears(const struct ibmf_hw_chip *chip);
const struct ibmf_hw_chip *hw_chip_for_bar(struct ib_device *device);
const struct ibmf_hw_chip *hw_chip_for_port(struct ib_device *device, u32 num);

/* qlogic.c */
extern const struct ibmf_hw_chip hw_iba6110, hw_iba6120, hw_iba7220, hw_iba7322;

/* registers.c */
extern const struct hw_backend hw_registers;
int hw_registers_check(struct ib_device *device, const struct hw_choice *choice);

/* pma.c */
extern const struct hw_backend hw_pma;
bool hw_pma_counter_exists(unsigned int counter);

/* stats.c */
extern const struct hw_backend hw_stats;

/* sample.c */
int hw_sampling_init(void);
void hw_sampling_exit(void);
int hw_sampling_start(struct hw_port *port, const struct hw_choice *choice);
void hw_sampling_stop(struct hw_port *port);
void hw_read_record(struct hw_port *port, struct ibmf_hw_record *record);
u64 hw_read_field(struct hw_port *port, enum ibmf_hw_field field);

/* sysfs.c */
int hw_sysfs_add(struct hw_port *port);
void hw_sysfs_remove(struct hw_port *port);

/* port.c */
int hw_port_add(struct ibmf_port *ibmf_port, const struct hw_choice *choice);
void hw_ports_remove(struct ib_device *device);

#endif
