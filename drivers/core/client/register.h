/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_REGISTER_H
#define IBMF_REGISTER_H

#include "callback.h"

/* A whole client: the part that all layers share, and each layer's own. They are freed as one. */
struct ibmf_registration {
	struct ibmf_client client;
	struct list_head node;		/* in port->clients, under port->lock */
	bool detached;			/* client.teardown_lock */
	struct ibmf_callbacks callbacks;
	struct ibmf_requests requests;
	struct ibmf_transfers transfers;
	struct ibmf_wire wire;
};

int ibmf_client_cache_init(void);
void ibmf_client_cache_exit(void);
void ibmf_clients_notify(struct ibmf_port *port, enum ibmf_event event);
void ibmf_clients_revoke(struct ibmf_port *port);

#endif
