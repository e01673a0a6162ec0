/* SPDX-License-Identifier: GPL-2.0-only */
/* How a class tags its devices by network namespace, and how debugfs renames. */
#ifndef IBMF_NAMING_H
#define IBMF_NAMING_H

#include <linux/debugfs.h>

#include "ibmf_probes.h"

#ifdef IBMF_HAVE_NAMESPACE_NS_COMMON
#define ibmf_namespace struct ns_common
#define ibmf_namespace_of(net) (&(net)->ns)
#else
#define ibmf_namespace void
#define ibmf_namespace_of(net) (net)
#endif

#if defined(IBMF_HAVE_NAMESPACE_NS_COMMON) || defined(IBMF_HAVE_NAMESPACE_CONST_DEVICE)
#define IBMF_NAMESPACE_CONST const
#else
#define IBMF_NAMESPACE_CONST
#endif

static inline void ibmf_debugfs_change_name(struct dentry *parent, struct dentry *dentry,
					    const char *name)
{
#ifdef IBMF_HAVE_DEBUGFS_CHANGE_NAME
	debugfs_change_name(dentry, "%s", name);
#else
	debugfs_rename(parent, dentry, parent, name);
#endif
}

#endif
