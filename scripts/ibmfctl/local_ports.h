/* SPDX-License-Identifier: GPL-2.0-only */
/* The host's ports as ib_core lists them, whether or not ibmf is loaded. */
#ifndef LOCAL_PORTS_H
#define LOCAL_PORTS_H

#include "selection.h"

/* Not /sys/class/ibmf, which a network namespace that only shares the device does not see. */
#define DEVICES_DIR "/sys/class/infiniband"

struct local_port {
	char *name;
	int state;
};

/* Sets @ports to those that are selected, by name, and returns how many there are. */
size_t local_ports_list(const struct selection *selection, struct local_port **ports);
void local_ports_free(struct local_port *ports, size_t count);

#endif
