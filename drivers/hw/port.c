// SPDX-License-Identifier: GPL-2.0-only
/* The ports that have a record, and kernel clients' way to them. */
#include "hw.h"

static DECLARE_RWSEM(ports_lock);	/* held for reading, it keeps every listed port alive */
static LIST_HEAD(ports);

int ibmf_hw_read(struct ibmf_port *ibmf_port, struct ibmf_hw_record *record)
{
	struct hw_port *port;
	int err = -ENODEV;

	down_read(&ports_lock);
	list_for_each_entry(port, &ports, node) {
		if (port->port == ibmf_port) {
			hw_read_record(port, record);
			err = 0;
			break;
		}
	}
	up_read(&ports_lock);
	return err;
}
EXPORT_SYMBOL_GPL(ibmf_hw_read);

/* Takes over the reference to @ibmf_port if it succeeds. */
int hw_port_add(struct ibmf_port *ibmf_port, const struct hw_choice *choice)
{
	struct hw_port *port = kzalloc(sizeof(*port), GFP_KERNEL);
	int err;

	if (!port)
		return -ENOMEM;
	port->port = ibmf_port;
	port->device = ibmf_port_device(ibmf_port);
	port->num = ibmf_port_num(ibmf_port);
	err = hw_sampling_start(port, choice);
	if (err)
		goto free_port;
	err = hw_sysfs_add(port);
	if (err)
		goto stop_sampling;

	down_write(&ports_lock);
	list_add_tail(&port->node, &ports);
	up_write(&ports_lock);
	return 0;

stop_sampling:
	hw_sampling_stop(port);
free_port:
	kfree(port);
	return err;
}

void hw_ports_remove(struct ib_device *device)
{
	struct hw_port *port, *next;
	LIST_HEAD(leaving);

	down_write(&ports_lock);
	list_for_each_entry_safe(port, next, &ports, node)
		if (port->device == device)
			list_move_tail(&port->node, &leaving);
	up_write(&ports_lock);

	list_for_each_entry_safe(port, next, &leaving, node) {
		/* Readers start samples, so they go first. */
		hw_sysfs_remove(port);
		hw_sampling_stop(port);
		ibmf_port_put(port->port);
		kfree(port);
	}
}
