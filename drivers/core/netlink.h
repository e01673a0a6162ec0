/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_NETLINK_H
#define IBMF_NETLINK_H

int ibmf_netlink_init(void);
void ibmf_netlink_exit(void);

#endif
