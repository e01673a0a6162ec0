// SPDX-License-Identifier: GPL-2.0-only
#include "fabric_counters.h"

const struct fabric_counter fabric_counters[FABRIC_COUNTERS] = {
	[IBMF_PM_SYMBOL_ERRORS] = {
		"symbol_error", "symbol_errors", "Minor errors on the link's lanes." },
	[IBMF_PM_LINK_ERROR_RECOVERIES] = {
		"link_error_recovery", "link_error_recoveries", "Times the link was retrained." },
	[IBMF_PM_LINK_DOWNS] = {
		"link_downed", "link_downed", "Times the link failed to recover and went down." },
	[IBMF_PM_RCV_ERRORS] = {
		"port_rcv_errors", "rcv_errors", "Packets received with an error." },
	[IBMF_PM_RCV_REMOTE_PHYSICAL_ERRORS] = {
		"port_rcv_remote_physical_errors", "rcv_remote_physical_errors",
		"Packets received already marked as bad." },
	[IBMF_PM_RCV_SWITCH_RELAY_ERRORS] = {
		"port_rcv_switch_relay_errors", "rcv_switch_relay_errors",
		"Packets that the switch could not forward." },
	[IBMF_PM_XMIT_DISCARDS] = {
		"port_xmit_discards", "xmit_discards",
		"Packets not sent because the port was down or congested." },
	[IBMF_PM_XMIT_CONSTRAINT_ERRORS] = {
		"port_xmit_constraint_errors", "xmit_constraint_errors",
		"Packets not sent because of a partition or raw packet check." },
	[IBMF_PM_RCV_CONSTRAINT_ERRORS] = {
		"port_rcv_constraint_errors", "rcv_constraint_errors",
		"Packets refused because of a partition or raw packet check." },
	[IBMF_PM_LOCAL_LINK_INTEGRITY_ERRORS] = {
		"local_link_integrity_errors", "local_link_integrity_errors",
		"Times physical errors passed their threshold." },
	[IBMF_PM_BUFFER_OVERRUN_ERRORS] = {
		"excessive_buffer_overrun_errors", "buffer_overrun_errors",
		"Times buffer overruns passed their threshold." },
	[IBMF_PM_VL15_DROPS] = {
		"VL15_dropped", "vl15_drops", "Subnet management packets dropped." },
	[IBMF_PM_XMIT_DWORDS] = {
		"port_xmit_data", "xmit_bytes", "Bytes sent.", "xmit_bytes" },
	[IBMF_PM_RCV_DWORDS] = {
		"port_rcv_data", "rcv_bytes", "Bytes received.", "rcv_bytes" },
	[IBMF_PM_XMIT_PACKETS] = {
		"port_xmit_packets", "xmit_packets", "Packets sent." },
	[IBMF_PM_RCV_PACKETS] = {
		"port_rcv_packets", "rcv_packets", "Packets received." },
	[IBMF_PM_XMIT_WAIT_TICKS] = {
		"port_xmit_wait", "xmit_wait_ticks",
		"Ticks of the port's clock in which it had data and could not send it." },
	[IBMF_PM_QP1_DROPS] = {
		"qp1_dropped", "qp1_drops", "General management packets dropped." },
	[IBMF_PM_UNICAST_XMIT_PACKETS] = {
		"unicast_xmit_packets", "unicast_xmit_packets", "Unicast packets sent." },
	[IBMF_PM_UNICAST_RCV_PACKETS] = {
		"unicast_rcv_packets", "unicast_rcv_packets", "Unicast packets received." },
	[IBMF_PM_MULTICAST_XMIT_PACKETS] = {
		"multicast_xmit_packets", "multicast_xmit_packets", "Multicast packets sent." },
	[IBMF_PM_MULTICAST_RCV_PACKETS] = {
		"multicast_rcv_packets", "multicast_rcv_packets", "Multicast packets received." },
};

const char *const fabric_field_names[FABRIC_COUNTERS] = {
	[IBMF_PM_SYMBOL_ERRORS] = "SymbolErrorCounter",
	[IBMF_PM_LINK_ERROR_RECOVERIES] = "LinkErrorRecoveryCounter",
	[IBMF_PM_LINK_DOWNS] = "LinkDownedCounter",
	[IBMF_PM_RCV_ERRORS] = "PortRcvErrors",
	[IBMF_PM_RCV_REMOTE_PHYSICAL_ERRORS] = "PortRcvRemotePhysicalErrors",
	[IBMF_PM_RCV_SWITCH_RELAY_ERRORS] = "PortRcvSwitchRelayErrors",
	[IBMF_PM_XMIT_DISCARDS] = "PortXmitDiscards",
	[IBMF_PM_XMIT_CONSTRAINT_ERRORS] = "PortXmitConstraintErrors",
	[IBMF_PM_RCV_CONSTRAINT_ERRORS] = "PortRcvConstraintErrors",
	[IBMF_PM_LOCAL_LINK_INTEGRITY_ERRORS] = "LocalLinkIntegrityErrors",
	[IBMF_PM_BUFFER_OVERRUN_ERRORS] = "ExcessiveBufferOverrunErrors",
	[IBMF_PM_VL15_DROPS] = "VL15Dropped",
	[IBMF_PM_XMIT_WAIT_TICKS] = "PortXmitWait",
	[IBMF_PM_QP1_DROPS] = "QP1Dropped",
};

uint64_t fabric_bytes(uint64_t dwords)
{
	uint64_t bytes;

	return __builtin_mul_overflow(dwords, IBMF_PM_DWORD_BYTES, &bytes) ? UINT64_MAX : bytes;
}

uint64_t fabric_nonzero(const struct ibmf_pm_counters *counters)
{
	uint64_t mask = 0;

	for (int i = 0; i < FABRIC_COUNTERS; i++)
		if (counters->value[i])
			mask |= IBMF_PM_BIT(i);
	return mask;
}
