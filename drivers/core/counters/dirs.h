/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_DIRS_H
#define IBMF_DIRS_H

#include "../core.h"

struct seq_file;

/* What the core's own directories need beyond the public attributes. */
struct ibmf_dir_attr {
	struct ibmf_counters_attr set;
	/* These make it a client's own directory, for kstat. The name must outlive it. */
	u64 client_id;
	const char *client_name;
};

struct ibmf_counters *ibmf_dir_add(struct ibmf_port *port, const struct ibmf_dir_attr *attr);
void ibmf_dirs_revoke(struct ibmf_port *port);
void ibmf_dirs_kstat(struct ibmf_port *port, struct seq_file *seq, const char *port_name);

#endif
