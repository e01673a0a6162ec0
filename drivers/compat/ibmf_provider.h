/* SPDX-License-Identifier: GPL-2.0-only */
/* Those ib_device_ops whose prototypes vary. Only tests provide a device. */
#ifndef IBMF_PROVIDER_H
#define IBMF_PROVIDER_H

#include <rdma/ib_verbs.h>

#include "ibmf_probes.h"

#ifdef IBMF_HAVE_U32_PORT_NUM
#define IBMF_PORT_NUM u32
#else
#define IBMF_PORT_NUM u8
#endif

#ifdef IBMF_HAVE_CREATE_CQ_ATTRS
#define IBMF_CREATE_CQ_TAIL struct uverbs_attr_bundle *attrs
#else
#define IBMF_CREATE_CQ_TAIL struct ib_udata *udata
#endif

#ifdef IBMF_HAVE_REG_USER_MR_DMAH
#define IBMF_REG_USER_MR_TAIL struct ib_dmah *dmah, struct ib_udata *udata
#else
#define IBMF_REG_USER_MR_TAIL struct ib_udata *udata
#endif

static inline void ibmf_offer_local_dma_lkey(struct ib_device_attr *attr)
{
#ifdef IBMF_HAVE_KERNEL_CAP_FLAGS
	attr->kernel_cap_flags |= IBK_LOCAL_DMA_LKEY;
#else
	attr->device_cap_flags |= IB_DEVICE_LOCAL_DMA_LKEY;
#endif
}

/*
 * Defines @ops, which make and destroy a QP. Before Linux 5.15 the driver had to allocate it.
 * struct @type begins with its ib_qp, which is called ibqp.
 */
#ifdef IBMF_HAVE_CORE_ALLOCATES_QP
#define IBMF_DEFINE_QP_OPS(ops, type, create, destroy)					\
	const struct ib_device_ops ops = {						\
		.create_qp = create,							\
		.destroy_qp = destroy,							\
		INIT_RDMA_OBJ_SIZE(ib_qp, type, ibqp),					\
	}
#else
static inline struct ib_qp *
ibmf_alloc_qp(size_t size, struct ib_pd *pd, struct ib_qp_init_attr *init, struct ib_udata *udata,
	      int (*create)(struct ib_qp *qp, struct ib_qp_init_attr *init, struct ib_udata *udata))
{
	struct ib_qp *qp = kzalloc(size, GFP_KERNEL);
	int err;

	if (!qp)
		return ERR_PTR(-ENOMEM);
	qp->device = pd->device;
	err = create(qp, init, udata);
	if (err)
		kfree(qp);
	return err ? ERR_PTR(err) : qp;
}

static inline int ibmf_free_qp(struct ib_qp *qp, struct ib_udata *udata,
			       int (*destroy)(struct ib_qp *qp, struct ib_udata *udata))
{
	int err = destroy(qp, udata);

	if (!err)
		kfree(qp);
	return err;
}

#define IBMF_DEFINE_QP_OPS(ops, type, create, destroy)					\
	static struct ib_qp *ops##_create(struct ib_pd *pd, struct ib_qp_init_attr *init, \
					  struct ib_udata *udata)			\
	{										\
		return ibmf_alloc_qp(sizeof(struct type), pd, init, udata, create);	\
	}										\
	static int ops##_destroy(struct ib_qp *qp, struct ib_udata *udata)		\
	{										\
		return ibmf_free_qp(qp, udata, destroy);				\
	}										\
	const struct ib_device_ops ops = {						\
		.create_qp = ops##_create,						\
		.destroy_qp = ops##_destroy,						\
	}
#endif

/* The operation that allocates a port's counters, and on old kernels the device's, as port 0. */
#ifdef IBMF_HAVE_PORT_STATS_OP
#define IBMF_ALLOC_PORT_STATS alloc_hw_port_stats
#define IBMF_DEVICE_STATS_OP(op) .alloc_hw_device_stats = (op),
#else
#define IBMF_ALLOC_PORT_STATS alloc_hw_stats
#define IBMF_DEVICE_STATS_OP(...)
#endif

static inline void ibmf_copy_stats_ops(struct ib_device_ops *to, const struct ib_device_ops *from)
{
#ifdef IBMF_HAVE_PORT_STATS_OP
	to->alloc_hw_device_stats = from->alloc_hw_device_stats;
#endif
	to->IBMF_ALLOC_PORT_STATS = from->IBMF_ALLOC_PORT_STATS;
	to->get_hw_stats = from->get_hw_stats;
}

/* An element of the array that names a driver's counters. */
#ifdef IBMF_HAVE_STAT_DESCS
#define IBMF_STAT_DESC struct rdma_stat_desc
#define ibmf_stat_desc(text) ((struct rdma_stat_desc){ .name = (text) })
#else
#define IBMF_STAT_DESC const char *
#define ibmf_stat_desc(text) (text)
#endif

#endif
