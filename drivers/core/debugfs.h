/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_DEBUGFS_H
#define IBMF_DEBUGFS_H

#include "core.h"

void ibmf_debugfs_init(void);
void ibmf_debugfs_exit(void);
void ibmf_debugfs_add_port(struct ibmf_port *port);
void ibmf_debugfs_rename_port(struct ibmf_port *port);
void ibmf_debugfs_remove_port(struct ibmf_port *port);

#endif
