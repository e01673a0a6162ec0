/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_PING_H
#define IBMF_PING_H

#include <rdma/ibmf.h>

/* The protocol of infiniband-diags' ibping, with one more attribute. */
#define PING_CLASS	0x32
#define PING_VERSION	1
#define PING_OUI	IB_OPENIB_OUI
#define PING_ATTR_NAME	0x0000
#define PING_ATTR_ECHO	0x0010

void *ping_responder_add(struct ibmf_port *port, void *context);
void ping_responder_remove(struct ibmf_port *port, void *data);

int ping_send(const char *command);

#endif
