/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_USER_H
#define IBMF_USER_H

#include "../base/client.h"

/* port->route_lock guards it, except listeners. Its last client frees it. */
struct ibmf_user {
	struct list_head node;
	kuid_t uid;
	pid_t pid;			/* of a process that counts by itself, or 0 */
	unsigned int clients;
	atomic_t listeners[2];		/* its clients' listening WQEs, by QP number */
};

struct ibmf_user *ibmf_user_get(struct ibmf_client *client);
void ibmf_user_put(struct ibmf_port *port, struct ibmf_user *user);

#endif
