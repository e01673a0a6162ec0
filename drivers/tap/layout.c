// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tracepoints pass ib_mad's private structs for an agent and for a send.
 * Each embeds the public one, at an offset that differs between kernels and
 * OFEDs. Both offsets are learnt from an agent and a buffer of our own, which is
 * never sent.
 *
 * Registering an agent passes its private struct to a tracepoint, and returns
 * the public one. A send's private struct follows its packet, in one allocation.
 * Every later use checks that again, through the buffer's pointer to its packet.
 */
#include <linux/module.h>

#include "tap.h"

/* Both private structs are a few hundred bytes long. */
#define MAX_OFFSET 512

static int agent_offset = -1;
module_param(agent_offset, int, 0444);
MODULE_PARM_DESC(agent_offset, "For reading: where ib_mad_agent is in its private struct");

static int send_offset = -1;
module_param(send_offset, int, 0444);
MODULE_PARM_DESC(send_offset, "For reading: where ib_mad_send_buf is in its private struct");

static bool known;			/* it is set after the offsets */
static struct task_struct *learner;
static void *learners_agent;

/* Returns true for the agent that is being learnt from. */
bool tap_layout_note_agent(void *private)
{
	if (READ_ONCE(learner) != current)
		return false;
	learners_agent = private;
	return true;
}

static void never_called(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
}

static bool is_plausible(long offset)
{
	return offset >= 0 && offset <= MAX_OFFSET && IS_ALIGNED(offset, sizeof(long));
}

/* With headers alone, an RMPP buffer has a shorter packet. The struct must follow that too. */
static long learn_send_offset(struct ib_mad_agent *agent, bool rmpp)
{
	u32 size = rmpp ? IB_MGMT_SA_HDR : IB_MGMT_MAD_SIZE;
	struct ib_mad_send_buf *buf;
	long offset;

	buf = ib_create_send_mad(agent, 1, 0, rmpp, IB_MGMT_SA_HDR, IB_MGMT_SA_DATA, GFP_KERNEL,
				 IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		return PTR_ERR(buf);
	offset = (void *)buf - (buf->mad + size);
	if (!is_plausible(offset) || buf->mad_agent != agent)
		offset = -EPROTO;
	ib_free_send_mad(buf);
	return offset;
}

/* Returns -EPROTO if the layout is not one that the tap can read. */
int tap_layout_learn(struct ibmf_port *port)
{
	struct ib_device *device = ibmf_port_device(port);
	u32 num = ibmf_port_num(port);
	long in_agent, in_send, in_rmpp;
	struct ib_mad_agent *agent;

	learners_agent = NULL;
	WRITE_ONCE(learner, current);
	agent = ib_register_mad_agent(device, num,
				      rdma_cap_ib_cm(device, num) ? IB_QPT_GSI : IB_QPT_SMI, NULL,
				      IB_MGMT_RMPP_VERSION, never_called, NULL, NULL, 0);
	WRITE_ONCE(learner, NULL);
	if (IS_ERR(agent))
		return PTR_ERR(agent);
	in_agent = (void *)agent - learners_agent;
	in_send = learn_send_offset(agent, false);
	in_rmpp = learn_send_offset(agent, true);
	ib_unregister_mad_agent(agent);

	if (in_send < 0 || in_rmpp < 0)
		return in_send < 0 ? in_send : in_rmpp;
	if (!is_plausible(in_agent) || in_send != in_rmpp)
		return -EPROTO;
	agent_offset = in_agent;
	send_offset = in_send;
	/* Pairs with is_known(). */
	smp_store_release(&known, true);
	return 0;
}

static bool is_known(void)
{
	/* A probe that sees this also sees the offsets. */
	return smp_load_acquire(&known);
}

/* This and the next two return NULL if they cannot tell. */
struct ib_mad_agent *tap_layout_agent(void *private)
{
	return is_known() ? private + agent_offset : NULL;
}

struct ib_mad_send_buf *tap_layout_send_buf(void *wr)
{
	struct ib_mad_send_buf *buf;

	if (!is_known())
		return NULL;
	buf = wr + send_offset;
	return (unsigned long)(wr - buf->mad) <= OPA_MGMT_MAD_SIZE ? buf : NULL;
}

/*
 * The sender chooses the size of an Omni-Path buffer, and what is in its packet. So the bytes that
 * would follow a short packet are not trusted, and such an SMP is passed over.
 */
struct ib_mad_send_buf *tap_layout_send_buf_of_smp(struct ib_mad_hdr *hdr)
{
	struct ib_mad_send_buf *buf;

	if (!is_known() || hdr->base_version != IB_MGMT_BASE_VERSION)
		return NULL;
	buf = (void *)hdr + IB_MGMT_MAD_SIZE + send_offset;
	return buf->mad == hdr ? buf : NULL;
}
