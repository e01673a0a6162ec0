/* SPDX-License-Identifier: GPL-2.0-only */
/* Whatever changes in these is under lab_lock. Rings are a power of two long; indices run free. */
#ifndef LABHCA_QUEUES_H
#define LABHCA_QUEUES_H

#include <linux/irq_work.h>

#include "labhca.h"

struct lab_ah {
	struct ib_ah ibah;
	struct rdma_ah_attr attr;
	struct ib_grh grh;
};

/* Less than half of an ib_wc, so that many ports take little memory. */
struct lab_cqe {
	u64 wr_id;
	struct lab_qp *qp;
	u32 retires;		/* send queue slots that polling this frees; 0 for a receive */
	u32 src_qp;
	u16 byte_len, slid;
	u8 status, pkey_index, path_bits;
	u8 sl:5, grh:1;
};

struct lab_cq {
	struct ib_cq ibcq;
	struct irq_work interrupt;
	struct lab_cqe *ring;
	u32 head, tail, mask, vector;
	bool armed;
};

struct lab_buffer {
	u64 wr_id;
	void *addr;
	u32 len;
};

struct lab_qp {
	struct ib_qp ibqp;
	struct lab_qp **slot;
	struct lab_port *port;	/* a UD QP has none until it leaves RESET */
	struct ib_qp_cap cap;
	enum ib_qp_state state;
	bool was_reset;
	struct lab_buffer *ring;
	u32 head, tail, mask;
	struct lab_cqe *held;	/* send completions that are being kept back */
	u32 nr_held;
	u32 sends, unsignaled, qkey;
	u16 pkey_index;
	bool signal_all;
};

#define to_ah(p) container_of(p, struct lab_ah, ibah)
#define to_cq(p) container_of(p, struct lab_cq, ibcq)
#define to_qp(p) container_of(p, struct lab_qp, ibqp)

void lab_cq_push(struct ib_cq *ibcq, const struct lab_cqe *cqe);
void lab_flush_receives(struct lab_qp *qp);
void lab_break_qp(struct lab_qp *qp);

#endif
