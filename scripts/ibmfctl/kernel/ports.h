/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The host's ports, and which of them the user has asked about. A port is named as in
 * /sys/class/ibmf: by its device's name, a dash, and its number.
 */
#ifndef KERNEL_PORTS_H
#define KERNEL_PORTS_H

#include "util/util.h"

/* The kernel's IB_DEVICE_NAME_MAX. */
#define DEVICE_NAME_SIZE 64

/* Fills @device, and returns the digits of the port's number. They lie in @name, and may be "". */
const char *port_name_split(const char *name, char device[DEVICE_NAME_SIZE]);

/* While it is all zeroes, everything is selected. */
struct selection {
	struct patterns ports;
	unsigned int port_options;	/* how often --port was given */
	const char *device;		/* -C */
	const char *number;		/* -P, in decimal */
	struct patterns names;		/* of owners and clients */
};

bool selection_has_port(const struct selection *selection, const char *port);

struct local_port {
	const char *name;	/* interned */
	int state;		/* enum link_state */
};

/*
 * Lists the selected ports by name, as ib_core has them, whether or not ibmf is loaded. Returns how
 * many there are, and sets @ports to an array to free().
 */
size_t local_ports_list(const struct selection *selection, struct local_port **ports);

#endif
