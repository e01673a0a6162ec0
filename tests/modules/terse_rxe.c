// SPDX-License-Identifier: GPL-2.0-only
/* Makes soft-RoCE like bnxt_re, whose completions describe a packet's headers only on QP1. */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static unsigned int stripped;
module_param(stripped, uint, 0444);
MODULE_PARM_DESC(stripped, "Completions that have lost their flags");

static int note_array(struct kretprobe_instance *call, struct pt_regs *regs)
{
	*(unsigned long *)call->data = regs_get_kernel_argument(regs, 2);
	return 0;
}

static int strip_flags(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct ib_wc *wc = *(struct ib_wc **)call->data;

	for (int left = regs_return_value(regs); left > 0; left--, wc++) {
		if (wc->status || wc->opcode != IB_WC_RECV || wc->qp->qp_type != IB_QPT_UD)
			continue;
		wc->wc_flags = 0;
		stripped++;
	}
	return 0;
}

static struct kretprobe probe = {
	.kp.symbol_name = "rxe_poll_cq",
	.entry_handler = note_array,
	.handler = strip_flags,
	.data_size = sizeof(struct ib_wc *),
};

static int __init terse_rxe_init(void)
{
	return register_kretprobe(&probe);
}

static void __exit terse_rxe_exit(void)
{
	unregister_kretprobe(&probe);
}

module_init(terse_rxe_init);
module_exit(terse_rxe_exit);
MODULE_DESCRIPTION("Takes the flags off soft-RoCE's UD completions");
MODULE_LICENSE("GPL");
