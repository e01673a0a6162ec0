/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_SUBNET_H
#define IBMF_SUBNET_H

#include "message.h"

void ibmf_subnet_began(const struct ibmf_msg *msg);
void ibmf_subnet_sent(const struct ibmf_msg *msg);
void ibmf_subnet_ended(const struct ibmf_msg *msg);
void ibmf_subnet_received(const struct ibmf_msg *msg);
void ibmf_subnet_dropped(struct ibmf_port *port, const struct ib_mad_hdr *hdr);

#endif
