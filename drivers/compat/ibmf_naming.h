/* SPDX-License-Identifier: GPL-2.0-only */
/* How a class tags its devices by network namespace, and how debugfs renames. */
#ifndef IBMF_NAMING_H
#define IBMF_NAMING_H

#include <linux/debugfs.h>

#include "ibmf_probes.h"

#if defined(IBMF_HAVE_NAMESPACE_NS_COMMON)
#define IBMF_NAMESPACE_FN(name, dev) const struct ns_common *name(const struct device *dev)
#define ibmf_namespace_tag(net) (&(net)->ns)
#elif defined(IBMF_HAVE_NAMESPACE_CONST_DEVICE)
#define IBMF_NAMESPACE_FN(name, dev) const void *name(const struct device *dev)
#define ibmf_namespace_tag(net) (net)
#else
#define IBMF_NAMESPACE_FN(name, dev) const void *name(struct device *dev)
#define ibmf_namespace_tag(net) (net)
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
