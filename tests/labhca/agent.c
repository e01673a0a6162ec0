// SPDX-License-Identifier: GPL-2.0-only
/* The MADs that firmware would answer. A bridged card leaves that to its bridge. */
#include "ibmf_provider.h"
#include "labhca.h"

/* Enough of an SMA to be discovered, and read-only. */
static bool read_attribute(struct lab_port *port, __be16 attribute, u8 *data)
{
	struct ib_node_info *node = (struct ib_node_info *)data;
	struct ib_port_info *info = (struct ib_port_info *)data;

	lockdep_assert_held(&lab_lock);
	if (attribute == IB_SMP_ATTR_NODE_DESC) {
		memcpy(data, port->hca->node_desc, sizeof(port->hca->node_desc));
	} else if (attribute == IB_SMP_ATTR_NODE_INFO) {
		*node = port->hca->node_info;
		node->port_guid = port->now.gids[0].global.interface_id;
		node->local_port_num = port->num;
	} else if (attribute == IB_SMP_ATTR_PORT_INFO) {
		*info = port->now.info;
		info->cap_mask |= cpu_to_be32(port->caps);
	} else {
		return false;
	}
	return true;
}

static noinline int answer(struct lab_port *port, const struct ib_smp *in, struct ib_smp *out)
{
	u8 data[IB_SMP_DATA_SIZE] __aligned(8) = {};
	unsigned long flags;
	bool known;

	if (in->mgmt_class == IB_MGMT_CLASS_PERF_MGMT || in->method != IB_MGMT_METHOD_GET ||
	    in->base_version != IB_MGMT_BASE_VERSION)
		return IB_MAD_RESULT_SUCCESS;
	spin_lock_irqsave(&lab_lock, flags);
	known = read_attribute(port, in->attr_id, data);
	spin_unlock_irqrestore(&lab_lock, flags);
	if (!known)
		return IB_MAD_RESULT_SUCCESS;

	*out = *in;
	out->method = IB_MGMT_METHOD_GET_RESP;
	out->status = in->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE ? IB_SMP_DIRECTION : 0;
	memcpy(out->data, data, sizeof(out->data));
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static noinline int ask_bridge(struct lab_link *link, const struct ib_mad *in, struct ib_mad *out)
{
	struct lab_msg msg = { .kind = LAB_LOCAL };

	memcpy(msg.packet.mad, in, sizeof(*in));
	if (lab_link_call(link, &msg))
		return IB_MAD_RESULT_FAILURE;
	if (!msg.value)
		return IB_MAD_RESULT_SUCCESS;
	memcpy(out, msg.packet.mad, sizeof(*out));
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

/* SUCCESS without REPLY means "not mine": the MAD layer then looks for an agent. */
static int lab_process_mad(struct ib_device *ibdev, int flags, IBMF_PORT_NUM num,
			   const struct ib_wc *wc, const struct ib_grh *grh,
			   const struct ib_mad *in, struct ib_mad *out, size_t *out_size,
			   u16 *out_pkey_index)
{
	const struct ib_mad_hdr *hdr = &in->mad_hdr;
	struct lab_link *link = to_hca(ibdev)->link;
	bool smp = hdr->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
		   hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;

	/* On Omni-Path, ib_mad takes this for the index that the reply is to use. */
	if (wc)
		*out_pkey_index = wc->pkey_index;
	if (lab_enter(ibdev, LAB_PROCESS_MAD))
		return IB_MAD_RESULT_FAILURE;
	if (smp ? hdr->attr_id == IB_SMP_ATTR_SM_INFO : hdr->mgmt_class != IB_MGMT_CLASS_PERF_MGMT)
		return IB_MAD_RESULT_SUCCESS;
	if (hdr->method != IB_MGMT_METHOD_GET && hdr->method != IB_MGMT_METHOD_SET)
		return IB_MAD_RESULT_SUCCESS;
	if (link)
		return ask_bridge(link, in, out);
	return answer(to_port(ibdev, num), (const struct ib_smp *)in, (struct ib_smp *)out);
}

const struct ib_device_ops lab_agent_ops = {
	.process_mad = lab_process_mad,
};
