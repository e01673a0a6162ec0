// SPDX-License-Identifier: GPL-2.0-only
/* A port's subnet/ counters: its subnet management and administration traffic. */
#include <rdma/ib_sa.h>

#include "subnet.h"

/* IBA volume 1, sections 14.2 and 15.2, and the annexes that add attributes. */
static bool smp_is_defined(const struct ib_mad_hdr *hdr)
{
	switch (hdr->method) {
	case IB_MGMT_METHOD_GET:
	case IB_MGMT_METHOD_SET:
	case IB_MGMT_METHOD_GET_RESP:
	case IB_MGMT_METHOD_TRAP:
	case IB_MGMT_METHOD_TRAP_REPRESS:
		break;
	default:
		return false;
	}
	switch (be16_to_cpu(hdr->attr_id)) {
	case 0x0002:			/* Notice */
	case 0x0010 ... 0x0012:		/* NodeDescription to SwitchInfo */
	case 0x0014 ... 0x001e:		/* GUIDInfo to HierarchyInfo */
	case 0x0020:			/* SMInfo */
	case 0x0030 ... 0x0033:		/* VendorDiag to PortInfoExtended */
	case 0xff00 ... 0xffff:		/* left to vendors */
		return true;
	case 0x0080 ... 0x008a:
		return hdr->class_version == OPA_SM_CLASS_VERSION;
	}
	return false;
}

static bool sa_mad_is_defined(const struct ib_mad_hdr *hdr)
{
	switch (hdr->method) {
	case IB_MGMT_METHOD_GET:
	case IB_MGMT_METHOD_SET:
	case IB_MGMT_METHOD_GET_RESP:
	case IB_MGMT_METHOD_REPORT:
	case IB_MGMT_METHOD_REPORT_RESP:
	case IB_SA_METHOD_GET_TABLE:
	case IB_SA_METHOD_GET_TABLE_RESP:
	case IB_SA_METHOD_GET_TRACE_TBL:
	case IB_SA_METHOD_GET_MULTI:
	case IB_SA_METHOD_GET_MULTI_RESP:
	case IB_SA_METHOD_DELETE:
	case IB_SA_METHOD_DELETE_RESP:
		break;
	default:
		return false;
	}
	switch (be16_to_cpu(hdr->attr_id)) {
	case IB_SA_ATTR_CLASS_PORTINFO ... IB_SA_ATTR_INFORM_INFO:
	case IB_SA_ATTR_NODE_REC ... 0x0019:	/* LinkSpeedWidthPairsTableRecord */
	case IB_SA_ATTR_LINK_REC:
	case IB_SA_ATTR_GUID_INFO_REC ... IB_SA_ATTR_SERVICE_REC:
	case IB_SA_ATTR_PARTITION_REC:
	case IB_SA_ATTR_PATH_REC ... IB_SA_ATTR_VL_ARB_REC:
	case IB_SA_ATTR_MC_MEMBER_REC ... IB_SA_ATTR_SERVICE_ASSOC_REC:
	case IB_SA_ATTR_INFORM_INFO_REC:
		return true;
	}
	return false;
}

static bool is_smp(const struct ibmf_msg *msg)
{
	return !msg->client->qpn;
}

static bool is_sa(const struct ibmf_msg *msg)
{
	return msg->hdr->mgmt_class == IB_MGMT_CLASS_SUBN_ADM;
}

void ibmf_subnet_began(const struct ibmf_msg *msg)
{
	if (is_smp(msg) && ibmf_msg_is_request(msg))
		ibmf_port_inc(msg->client->port, qp0_mads_outstanding);
}

void ibmf_subnet_sent(const struct ibmf_msg *msg)
{
	struct ibmf_port *port = msg->client->port;

	if (is_smp(msg)) {
		ibmf_port_inc(port, qp0_mads_sent);
		if (ibmf_msg_is_request(msg))
			ibmf_port_inc(port, qp0_mads_outstanding_on_wire);
		else
			ibmf_port_inc(port, qp0_unicasts_sent);
	} else if (is_sa(msg)) {
		ibmf_port_inc(port, sa_mads_sent);
		if (ibmf_msg_is_request(msg))
			ibmf_port_inc(port, sa_mads_outstanding);
	}
}

void ibmf_subnet_ended(const struct ibmf_msg *msg)
{
	struct ibmf_port *port = msg->client->port;

	if (!ibmf_msg_is_request(msg))
		return;
	if (is_smp(msg)) {
		if (msg->posted)
			ibmf_port_dec(port, qp0_mads_outstanding_on_wire);
		ibmf_port_dec(port, qp0_mads_outstanding);
	} else if (is_sa(msg) && msg->posted) {
		ibmf_port_dec(port, sa_mads_outstanding);
	}
}

void ibmf_subnet_received(const struct ibmf_msg *msg)
{
	struct ibmf_port *port = msg->client->port;

	if (is_smp(msg)) {
		ibmf_port_inc(port, qp0_mads_rcvd);
		if (!smp_is_defined(msg->hdr))
			ibmf_port_inc(port, qp0_mads_rcvd_unknown);
	} else if (is_sa(msg)) {
		ibmf_port_inc(port, sa_mads_rcvd);
		if (!sa_mad_is_defined(msg->hdr))
			ibmf_port_inc(port, sa_mads_rcvd_unknown);
	}
}

void ibmf_subnet_dropped(struct ibmf_port *port, const struct ib_mad_hdr *hdr)
{
	if (hdr->mgmt_class == IB_MGMT_CLASS_SUBN_ADM && !ib_response_mad(hdr))
		ibmf_port_inc(port, sa_mads_ignored);
}
