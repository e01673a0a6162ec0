/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_DEVICE_H
#define IBMF_DEVICE_H

#include "port.h"

/* device.c */
int ibmf_devices_init(void);
void ibmf_devices_exit(void);

/* watcher.c */
void ibmf_watchers_add_port(struct ibmf_port *port);
void ibmf_watchers_remove_port(struct ibmf_port *port);

#endif
