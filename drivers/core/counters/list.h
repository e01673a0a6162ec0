/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every counter of the core, by directory. This one list makes the fields of
 * struct ibmf_stats and the names in sysfs and kstat, so it has no include
 * guard. account.c names the first and the last counter of each directory.
 */

/* A port's counters/ */
STAT(clients_registered),
STAT(client_regs_failed),
STAT(send_wqes_alloced),
STAT(recv_wqes_alloced),
STAT(swqe_allocs_failed),
STAT(rwqe_allocs_failed),

/* A port's subnet/ */
STAT(qp0_mads_outstanding),
STAT(qp0_mads_outstanding_on_wire),
STAT(qp0_mads_rcvd),
STAT(qp0_mads_sent),
STAT(qp0_unicasts_sent),
STAT(qp0_mads_rcvd_unknown),
STAT(sa_mads_outstanding),
STAT(sa_mads_rcvd),
STAT(sa_mads_sent),
STAT(sa_mads_rcvd_unknown),
STAT(sa_mads_ignored),

/* A port's filters/ */
STAT(active),
STAT(copies),
STAT(dropped),

/* A client's counters/. msgs_active is not stored: reading it adds up its two parts. */
STAT(msgs_alloced),
STAT(msgs_active),
STAT(msgs_sent),
STAT(msgs_received),
STAT(sends_active),
STAT(recvs_active),
STAT(ud_dests_alloced),
STAT(alt_qps_alloced),
STAT(send_cb_active),
STAT(recv_cb_active),
STAT(recv_bufs_alloced),
STAT(msg_allocs_failed),
STAT(uddest_allocs_failed),
STAT(alt_qp_allocs_failed),
STAT(send_pkt_failed),
STAT(rmpp_errors),

/* A client's traffic/ */
STAT(pkts_sent),
STAT(pkts_received),
STAT(retries),
STAT(timeouts),
STAT(canceled),
STAT(error_replies),
STAT(busy_replies),
STAT(recv_dropped),
STAT(unmatched),
STAT(malformed),
STAT(rmpp_resends),
STAT(sends_refused),
STAT(backlog_refused),
STAT(backlog),
/* The rest are written only under the lock of the port's records. */
STAT(unanswered),
STAT(requests_pending),
STAT(requests_answered),
STAT(requests_ignored),
STAT(answer_sum_us),
STAT(cm_malformed),
STAT(cm_unmatched),
STAT(unrecorded),
STAT(rtt_sum_us),
/* A round trip is stored in one of these alone, and reading one adds those before it. */
STAT(rtt_le_16us),
STAT(rtt_le_64us),
STAT(rtt_le_256us),
STAT(rtt_le_1024us),
STAT(rtt_le_4096us),
STAT(rtt_le_16384us),
STAT(rtt_le_65536us),
STAT(rtt_le_262144us),
STAT(rtt_le_1048576us),
STAT(rtt_le_4194304us),
STAT(rtt_count)
