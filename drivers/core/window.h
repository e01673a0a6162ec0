/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_WINDOW_H
#define IBMF_WINDOW_H

#include "message.h"

int ibmf_window_enter(struct ibmf_msg *msg);
void ibmf_window_leave(struct ibmf_msg *msg);
struct ibmf_msg *ibmf_window_admit(struct ibmf_client *client);

#endif
