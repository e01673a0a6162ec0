/* SPDX-License-Identifier: GPL-2.0-only */
/* A port's name, as in /sys/class/ibmf: its device's, a dash, and its number. */
#ifndef PORT_NAME_H
#define PORT_NAME_H

/* The kernel's IB_DEVICE_NAME_MAX. */
#define DEVICE_NAME_SIZE 64

/* Fills @device, and returns the digits of the port's number. They lie in @name, and may be "". */
const char *port_name_split(const char *name, char device[DEVICE_NAME_SIZE]);

#endif
