/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Helpers that older kernels lack, under the names that newer ones give them. For such a kernel
 * Kbuild includes this ahead of every file, so the callers need not know.
 */
#if !defined(IBMF_BACKPORTS_H) && !defined(IBMF_PROBING)
#define IBMF_BACKPORTS_H

#include "ibmf_probes.h"

#include <linux/debugfs.h>

/*
 * Where these are two functions, the plain one quietly leaves a directory that is not empty, whose
 * files would then outlive their module.
 */
#ifndef debugfs_remove_recursive
#define debugfs_remove debugfs_remove_recursive
#endif

#ifndef IBMF_HAVE_STREAM_OPEN
#include <linux/fs.h>

/* Such a kernel locks the position of regular files only, and a reader must not block a writer. */
static inline int stream_open(struct inode *inode, struct file *file)
{
	file->f_mode &= ~FMODE_ATOMIC_POS;
	return nonseekable_open(inode, file);
}
#endif

#ifndef IBMF_HAVE_PID_HAS_TASK
#include <linux/sched.h>

static inline bool pid_has_task(struct pid *pid, enum pid_type type)
{
	bool found;

	rcu_read_lock();
	found = pid_task(pid, type);
	rcu_read_unlock();
	return found;
}
#endif

#ifndef IBMF_HAVE_RB_FIND
#include <linux/rbtree.h>

static inline struct rb_node *rb_find(const void *key, const struct rb_root *root,
				      int (*compare)(const void *key, const struct rb_node *node))
{
	struct rb_node *at = root->rb_node;
	int order;

	while (at && (order = compare(key, at)))
		at = order < 0 ? at->rb_left : at->rb_right;
	return at;
}

static inline void rb_add(struct rb_node *node, struct rb_root *root,
			  bool (*is_less)(struct rb_node *node, const struct rb_node *other))
{
	struct rb_node **slot = &root->rb_node, *above = NULL;

	for (; *slot; slot = is_less(node, above) ? &above->rb_left : &above->rb_right)
		above = *slot;
	rb_link_node(node, above, slot);
	rb_insert_color(node, root);
}
#endif

#ifndef IBMF_HAVE_CONST_KOBJ_TYPE
#include <linux/kobject.h>

/* The kernel never wrote to the type, even before it promised not to. */
#define kobject_init(kobj, type) kobject_init(kobj, (void *)(type))
#endif

#ifndef IBMF_HAVE_TRACEPOINT_PTR
#include <linux/tracepoint.h>

#define tracepoint_ptr_t struct tracepoint *const

static inline struct tracepoint *tracepoint_ptr_deref(struct tracepoint *const *pointer)
{
	return *pointer;
}
#endif

#ifndef IBMF_HAVE_PORT_IMMUTABLE_READ
#include <rdma/ib_verbs.h>

static inline const struct ib_port_immutable *ib_port_immutable_read(struct ib_device *device,
								     unsigned int num)
{
	return &device->port_data[num].immutable;
}
#endif

#ifndef IBMF_HAVE_MODIFY_MAD_BY_BUF
#include <rdma/ib_mad.h>

static inline int ibmf_modify_mad(struct ib_mad_send_buf *buf, u32 timeout_ms)
{
	return ib_modify_mad(buf->mad_agent, buf, timeout_ms);
}

#define ib_modify_mad ibmf_modify_mad
#define ib_cancel_mad(buf) ((void)ibmf_modify_mad(buf, 0))
#endif

#ifndef IBMF_HAVE_DRIVER_IRDMA
/* irdma took over the number of the driver that it replaced. */
#define RDMA_DRIVER_IRDMA RDMA_DRIVER_I40IW
#endif

#endif
