// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file does not say whether it is a total or a gauge, nor its unit, so only the counters listed
 * here become metrics. Dashboards depend on these names: add to them, and change none.
 */
#include <string.h>

#include "view/view.h"

#define TOTAL(file, help)	{ #file, #file, true, 1, help }
#define GAUGE(file, help)	{ #file, #file, false, 1, help }
#define BUFFERS(file, help)	{ #file, #file "_bytes", false, 256, help }
#define HARDWARE(file, name, scale) \
	{ #file, #name, true, scale, "From the hardware counter " #file "." }

static const struct metric port[] = {
	GAUGE(clients_registered, "Clients on the port."),
	TOTAL(client_regs_failed, "Registrations that were refused."),
	GAUGE(send_wqes_alloced, "Send WQEs in use."),
	GAUGE(recv_wqes_alloced, "Receive WQEs in use."),
	TOTAL(swqe_allocs_failed, "Times that no send WQE could be had."),
	TOTAL(rwqe_allocs_failed, "Times that no receive WQE could be had."),
	{}
};

static const struct metric owner[] = {
	GAUGE(msgs_alloced, "Messages that exist."),
	GAUGE(msgs_active, "Messages in a transaction."),
	TOTAL(msgs_sent, "Messages sent."),
	TOTAL(msgs_received, "Messages delivered, replies included."),
	GAUGE(sends_active, "Sends accepted and not yet completed."),
	GAUGE(recvs_active, "Unsolicited messages in reassembly, queued or in a callback."),
	GAUGE(ud_dests_alloced, "Destinations held."),
	GAUGE(alt_qps_alloced, "Alternate QPs."),
	GAUGE(send_cb_active, "Completion callbacks running."),
	GAUGE(recv_cb_active, "Receive callbacks running."),
	GAUGE(recv_bufs_alloced, "Buffers that hold received data."),
	TOTAL(msg_allocs_failed, "Messages that could not be allocated."),
	TOTAL(uddest_allocs_failed, "Destinations that could not be resolved or allocated."),
	TOTAL(alt_qp_allocs_failed, "Alternate QPs that could not be made."),
	TOTAL(send_pkt_failed, "Packets refused by the QP or completed in error."),
	TOTAL(rmpp_errors, "RMPP transfers ended by an ABORT or STOP."),

	TOTAL(pkts_sent, "Packets sent, with segments, ACKs and retries."),
	TOTAL(pkts_received, "Packets received, with segments and ACKs."),
	TOTAL(retries, "Requests sent again."),
	TOTAL(timeouts, "Sends that timed out."),
	TOTAL(canceled, "Sends that were cancelled."),
	TOTAL(error_replies, "Replies with a non-zero MAD status."),
	TOTAL(busy_replies, "Replies with the BUSY status."),
	TOTAL(recv_dropped, "Messages dropped because a receive queue was full."),
	TOTAL(unmatched, "Replies that matched no request."),
	TOTAL(malformed, "Packets dropped because they made no sense."),
	TOTAL(rmpp_resends, "RMPP segments sent again."),
	TOTAL(backlog_refused, "Requests refused because the backlog was full."),
	TOTAL(sends_refused, "Sends that were not accepted."),
	GAUGE(backlog, "Requests waiting for a window."),
	TOTAL(unanswered, "Requests that reached the wire and got no reply."),
	GAUGE(requests_pending, "Requests received and not yet answered."),
	TOTAL(requests_answered, "Requests received and then answered."),
	TOTAL(requests_ignored, "Requests received and never answered."),
	{ "answer_sum_us", "answer_seconds", true, SCALE_MICRO,
	  "Time taken over the answered requests." },
	TOTAL(cm_malformed, "Connection manager messages that made no sense."),
	TOTAL(cm_unmatched, "Connection manager answers to nothing that is known."),
	TOTAL(unrecorded, "Requests and connections that the tables had no room to follow."),
	{}
};

static const struct metric subnet[] = {
	GAUGE(qp0_mads_outstanding, "SMP requests accepted and unanswered."),
	GAUGE(qp0_mads_outstanding_on_wire, "SMP requests sent and unanswered."),
	TOTAL(qp0_mads_rcvd, "SMPs delivered."),
	TOTAL(qp0_mads_sent, "SMPs sent."),
	TOTAL(qp0_unicasts_sent, "SMPs sent that expect no reply."),
	TOTAL(qp0_mads_rcvd_unknown, "SMPs delivered with an undefined method or attribute."),
	GAUGE(sa_mads_outstanding, "SA requests sent and unanswered."),
	TOTAL(sa_mads_rcvd, "SA messages delivered."),
	TOTAL(sa_mads_sent, "SA messages sent."),
	TOTAL(sa_mads_rcvd_unknown, "SA messages delivered with an undefined method or attribute."),
	TOTAL(sa_mads_ignored, "SA requests that ibmf dropped."),
	{}
};

static const struct metric filters[] = {
	GAUGE(active, "Filters on the port."),
	TOTAL(copies, "Packets copied for filters."),
	TOTAL(dropped, "Matching packets that a filter missed."),
	{}
};

static const struct metric tap[] = {
	GAUGE(agents, "Agents that ibmf_tap is following."),
	GAUGE(pending, "Sends and transfers that ibmf_tap is following."),
	TOTAL(lost, "Packets and requests that ibmf_tap could not record."),
	{}
};

static const struct metric channel[] = {
	TOTAL(external_tx, "MADs that programs sent over the link."),
	TOTAL(external_rx, "MADs that programs received over the link."),
	TOTAL(internal_tx, "MADs that programs sent to the port itself."),
	TOTAL(internal_rx, "MADs from the port itself, and timeout notices, for programs."),
	{}
};

static const struct metric umad[] = {
	GAUGE(filt_max, "The limit on umad agents."),
	GAUGE(filt_inuse, "Agents registered."),
	GAUGE(filt_free, "Agents that can still be registered."),
	BUFFERS(data_max, "The limit on queued messages, over all umad files."),
	BUFFERS(data_inuse, "Queued messages, over all umad files."),
	BUFFERS(data_free, "Room left for queued messages."),
	GAUGE(dc_max, "Ports with a umad device."),
	GAUGE(dc_inuse, "Ports with a umad file open."),
	GAUGE(dc_free, "Ports with no umad file open."),
	BUFFERS(max_queue, "The limit on the queue of one umad file."),
	GAUGE(upchan_max, "The limit on open umad files."),
	GAUGE(smi, "Files with an agent on QP0."),
	GAUGE(gsi, "Files with an agent on QP1."),
	TOTAL(no_resource, "Times that a limit of ibmf_umad refused something."),
	BUFFERS(send_max, "The limit on pending sends, over all umad files."),
	BUFFERS(send_inuse, "Pending sends, over all umad files."),
	BUFFERS(max_pending, "The limit on the pending sends of one umad file."),
	{}
};

static const struct metric pm[] = {
	TOTAL(reads, "Ports whose counters ibmf_pm has read."),
	TOTAL(clears, "Ports whose counters ibmf_pm has cleared."),
	TOTAL(failures, "Ports that ibmf_pm failed to read or clear."),
	TOTAL(redirects, "Redirects that ibmf_pm has followed."),
	{}
};

static const struct metric sa[] = {
	GAUGE(listeners, "Handles and programs that listen to the subnet's events."),
	GAUGE(subscriptions, "Traps to which the SA has confirmed the port's subscription."),
	TOTAL(subscribes, "Subscriptions and renewals that the SA has confirmed."),
	TOTAL(subscribe_failures, "Subscriptions and renewals that have failed."),
	TOTAL(unsubscribes, "Unsubscriptions that the SA has confirmed."),
	TOTAL(reports, "Reports that were passed on to listeners."),
	TOTAL(repeats, "Reports that repeated an earlier one."),
	TOTAL(unwanted, "Reports that no listener had asked for."),
	TOTAL(rejected, "Reports that were malformed, or not from the SA."),
	TOTAL(missed, "Events for which a listener's queue had no room."),
	{}
};

static const struct metric hardware[] = {
	HARDWARE(LBIntCnt, interrupts, 1),
	HARDWARE(LBFlowStallCnt, bus_flow_stalls, 1),
	HARDWARE(TxSDmaDescCnt, tx_sdma_descriptors, 1),
	HARDWARE(TxUnsupVLErrCnt, tx_unsupported_vl_errors, 1),
	HARDWARE(TxDataPktCnt, tx_data_packets, 1),
	HARDWARE(TxFlowPktCnt, tx_flow_packets, 1),
	HARDWARE(TxDwordCnt, tx_bytes, 4),
	HARDWARE(TxLenErrCnt, tx_length_errors, 1),
	HARDWARE(TxMaxMinLenErrCnt, tx_max_min_length_errors, 1),
	HARDWARE(TxUnderrunCnt, tx_underruns, 1),
	HARDWARE(TxFlowStallCnt, tx_flow_stalls, 1),
	HARDWARE(TxDroppedPktCnt, tx_dropped_packets, 1),
	HARDWARE(RxDroppedPktCnt, rx_dropped_packets, 1),
	HARDWARE(RxDataPktCnt, rx_data_packets, 1),
	HARDWARE(RxFlowPktCnt, rx_flow_packets, 1),
	HARDWARE(RxDwordCnt, rx_bytes, 4),
	HARDWARE(RxLenErrCnt, rx_length_errors, 1),
	HARDWARE(RxMaxMinLenErrCnt, rx_max_min_length_errors, 1),
	HARDWARE(RxICRCErrCnt, rx_icrc_errors, 1),
	HARDWARE(RxVCRCErrCnt, rx_vcrc_errors, 1),
	HARDWARE(RxFlowCtrlErrCnt, rx_flow_control_errors, 1),
	HARDWARE(RxBadFormatCnt, rx_bad_format_errors, 1),
	HARDWARE(RxLinkProblemCnt, rx_link_problems, 1),
	HARDWARE(RxEBPCnt, rx_ebp_packets, 1),
	HARDWARE(RxLPCRCErrCnt, rx_lpcrc_errors, 1),
	HARDWARE(RxBufOvflCnt, rx_buffer_overflows, 1),
	HARDWARE(RxTIDFullErrCnt, rx_tid_full_errors, 1),
	HARDWARE(RxTIDValidErrCnt, rx_tid_valid_errors, 1),
	HARDWARE(RxPKeyMismatchCnt, rx_pkey_mismatches, 1),
	HARDWARE(RxP0HdrEgrOvflCnt, rx_context0_overflows, 1),
	HARDWARE(RxP1HdrEgrOvflCnt, rx_context1_overflows, 1),
	HARDWARE(RxP2HdrEgrOvflCnt, rx_context2_overflows, 1),
	HARDWARE(RxP3HdrEgrOvflCnt, rx_context3_overflows, 1),
	HARDWARE(RxP4HdrEgrOvflCnt, rx_context4_overflows, 1),
	HARDWARE(RxP5HdrEgrOvflCnt, rx_context5_overflows, 1),
	HARDWARE(RxP6HdrEgrOvflCnt, rx_context6_overflows, 1),
	HARDWARE(RxP7HdrEgrOvflCnt, rx_context7_overflows, 1),
	HARDWARE(RxP8HdrEgrOvflCnt, rx_context8_overflows, 1),
	HARDWARE(RxP9HdrEgrOvflCnt, rx_context9_overflows, 1),
	HARDWARE(RxP10HdrEgrOvflCnt, rx_context10_overflows, 1),
	HARDWARE(RxP11HdrEgrOvflCnt, rx_context11_overflows, 1),
	HARDWARE(RxP12HdrEgrOvflCnt, rx_context12_overflows, 1),
	HARDWARE(RxP13HdrEgrOvflCnt, rx_context13_overflows, 1),
	HARDWARE(RxP14HdrEgrOvflCnt, rx_context14_overflows, 1),
	HARDWARE(RxP15HdrEgrOvflCnt, rx_context15_overflows, 1),
	HARDWARE(RxP16HdrEgrOvflCnt, rx_context16_overflows, 1),
	HARDWARE(IBStatusChangeCnt, link_status_changes, 1),
	HARDWARE(IBLinkErrRecoveryCnt, link_error_recoveries, 1),
	HARDWARE(IBLinkDownedCnt, link_downed, 1),
	HARDWARE(IBSymbolErrCnt, symbol_errors, 1),
	HARDWARE(RxVL15DroppedPktCnt, rx_vl15_dropped_packets, 1),
	HARDWARE(RxOtherLocalPhyErrCnt, rx_other_local_phy_errors, 1),
	HARDWARE(PcieRetryBufDiagQwordCnt, pcie_retry_buffer_diag_bytes, 8),
	HARDWARE(ExcessBufferOvflCnt, excess_buffer_overflows, 1),
	HARDWARE(LocalLinkIntegrityErrCnt, local_link_integrity_errors, 1),
	HARDWARE(RxVlErrCnt, rx_vl_errors, 1),
	HARDWARE(RxDlidFltrCnt, rx_dlid_filtered_packets, 1),
	{}
};

const struct metric_set port_metrics[] = {
	{ "counters", "ibmf_port_", port },
	{ "subnet", "ibmf_subnet_", subnet },
	{ "filters", "ibmf_filter_", filters },
	{ "tap", "ibmf_tap_", tap },
	{ "down_channel", "ibmf_channel_", channel },
	{ "pm", "ibmf_pm_", pm },
	{ "sa", "ibmf_sa_", sa },
	{ "hw_counters", "ibmf_hw_", hardware },
	{}
};

const struct metric_set owner_metrics = { .prefix = "ibmf_owner_", .metrics = owner };
const struct metric_set umad_metrics = { .prefix = "ibmf_umad_", .metrics = umad };

bool catalog_is_total(const struct metric_set *set, const char *file)
{
	for (const struct metric *metric = set->metrics; metric->file; metric++)
		if (!strcmp(metric->file, file))
			return metric->is_total;
	return false;
}
