# SPDX-License-Identifier: GPL-2.0-only
#
# Prometheus alert rules for the metrics of "ibmfctl export" and "ibmfctl sweep".
groups:
  - name: ibmf
    rules:
      - alert: IbmfExportStale
        expr: time() - ibmf_export_timestamp_seconds > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "ibmf's metrics on {{ $labels.instance }} are out of date"
          description: See "systemctl status ibmf-export.timer ibmf-export.service".

      - alert: IbmfNotLoaded
        expr: ibmf_module_loaded == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "ibmf is not loaded on {{ $labels.instance }}"
          description: After a kernel update, see "dkms status".

      - alert: IbmfNoPorts
        expr: ibmf_ports == 0 and ibmf_module_loaded == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "ibmf has no ports on {{ $labels.instance }}"
          description: The HCA is gone, or its driver is not loaded.

      - alert: IbmfPortNotWatched
        expr: ibmf_port_watched == 0
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "On {{ $labels.instance }}, only ibmf's own clients of {{ $labels.device }} are counted"
          description: The tap is not loaded, or its kprobes are disarmed. "ibmfctl check" gives the cure.

      - alert: IbmfRequestsTimingOut
        expr: |
          rate(ibmf_owner_unanswered_total[5m])
            / (rate(ibmf_owner_unanswered_total[5m]) + rate(ibmf_owner_rtt_seconds_count[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of {{ $labels.owner }}'s requests time out on {{ $labels.instance }}"
          description: Nodes are dead or a link loses packets. "ibmfctl sweep" names them.

      - alert: IbmfRepliesSlow
        expr: histogram_quantile(0.99, rate(ibmf_owner_rtt_seconds_bucket[5m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Replies to {{ $labels.owner }} on {{ $labels.instance }} take over a second"
          description: A responder, often the subnet administrator, is overloaded.

      - alert: IbmfSaFlood
        expr: rate(ibmf_attribute_requests_total{class="SA", direction="in"}[5m]) > 1000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The SA on {{ $labels.instance }} gets over 1000 {{ $labels.attr }} queries a second"
          description: '"ibmfctl flows --class SA --by peer,attr 5" names the nodes that ask.'

      - alert: IbmfServerBehind
        expr: |
          ibmf_owner_requests_pending > 1000
            or rate(ibmf_owner_answer_seconds_total[5m]) > rate(ibmf_owner_requests_answered_total[5m])
            or rate(ibmf_owner_requests_ignored_total[5m])
              > 0.05 * (rate(ibmf_owner_requests_answered_total[5m]) > 0)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.owner }} on {{ $labels.instance }} is falling behind with its answers"
          description: Over 1000 requests wait, answers take over a second, or over 5% get none.

      - alert: IbmfPeerSilent
        expr: |
          rate(ibmf_peer_unanswered_total{direction="out"}[5m]) > 0
            and rate(ibmf_peer_replies_total[5m]) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Peer {{ $labels.peer }} does not answer {{ $labels.instance }}"
          description: '"ibmfctl log --peer PEER" says since when, and who is asking.'

      - alert: IbmfConnectionsFailing
        expr: rate(ibmf_cm_established_total[5m]) < 0.9 * rate(ibmf_cm_attempts_total[5m])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 10% of connections fail on {{ $labels.device }} of {{ $labels.instance }}"
          description: '"ibmfctl cm" gives the peer, the port number and the reason.'

      - alert: IbmfMessagesDropped
        expr: rate(ibmf_owner_recv_dropped_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.owner }} on {{ $labels.instance }} is not keeping up with its MADs"
          description: Its receive queue is full, so ibmf drops what comes for it.

      - alert: IbmfBacklogFull
        expr: rate(ibmf_owner_backlog_refused_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.owner }} on {{ $labels.instance }} has requests refused"
          description: It makes requests faster than they are answered.

      - alert: IbmfSendsFailing
        expr: rate(ibmf_owner_send_pkt_failed_total[5m]) + rate(ibmf_owner_rmpp_errors_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.owner }}'s packets or transfers fail on {{ $labels.instance }}"
          description: See send_pkt_failed and rmpp_errors in "ibmfctl stat --json".

      - alert: IbmfPortOutOfWqes
        expr: |
          rate(ibmf_port_swqe_allocs_failed_total[5m]) + rate(ibmf_port_rwqe_allocs_failed_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} port {{ $labels.port }} on {{ $labels.instance }} runs out of WQEs"
          description: Look in "ibmfctl top" for an owner with many active messages.

      - alert: IbmfUmadLimitReached
        expr: rate(ibmf_umad_no_resource_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "ibmf_umad on {{ $labels.instance }} refuses files, agents or messages"
          description: Compare the figures in /sys/kernel/ibmf_umad with their limits.

      # Raise the age if sweeps are run less often than every half hour.
      - alert: IbmfSweepStale
        expr: time() - ibmf_sweep_timestamp_seconds > 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The sweep through {{ $labels.via }} on {{ $labels.instance }} is out of date"
          description: Run "ibmfctl sweep" to see why, or remove its file if it is no longer wanted.

      - alert: IbmfSweepFindsNoFabric
        expr: ibmf_sweep_discovery_failed == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.via }} on {{ $labels.instance }} cannot discover the fabric"
          description: No port of the fabric is being read. Check the subnet manager and the keys.

      # Without --since, a sweep has no series for a port that is down and has no errors.
      - alert: IbmfLinkDown
        expr: |
          max by (instance, via, node, guid, port) (
            ibmf_fabric_port_finding{finding="down"}
              or (max_over_time(ibmf_fabric_port_state[1d]) == 4
                unless on (instance, via, guid, port) ibmf_fabric_port_state == 4)
          ) and on (instance, via, guid) ibmf_fabric_node_up == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The link at {{ $labels.node }}/{{ $labels.port }} is down"
          description: Check its cable, and the node at its far end.

      - alert: IbmfLinkDegraded
        expr: ibmf_fabric_port_finding{finding=~"width|speed"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The link at {{ $labels.node }}/{{ $labels.port }} is below its {{ $labels.finding }}"
          description: Reseat or replace its cable. "ibmfctl sweep" names both ends.

      # The rise, since a total keeps errors from long ago. Only counters that blame the link count.
      - alert: IbmfLinkErrors
        expr: |
          increase(ibmf_fabric_symbol_errors_total[1h]) > 10
            or increase(ibmf_fabric_rcv_errors_total[1h]) > 10
            or increase(ibmf_fabric_link_error_recoveries_total[1h]) > 0
            or increase(ibmf_fabric_local_link_integrity_errors_total[1h]) > 0
            or increase(ibmf_fabric_link_downed_total[1h]) > 3
            or max without (counter) (
              ibmf_fabric_counter_saturated{counter=~"symbol_errors|rcv_errors|link_.*"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The link at {{ $labels.node }}/{{ $labels.port }} has errors"
          description: Clean, reseat or replace its cable. Clear a counter that is saturated.

      - alert: IbmfLinkCongested
        expr: rate(ibmf_fabric_xmit_wait_ticks_total[30m]) > 1e6
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.node }}/{{ $labels.port }} keeps waiting to send"
          description: Look downstream of it for a slow link or a slow host.

      - alert: IbmfNodeMissing
        expr: |
          (max_over_time(ibmf_fabric_node_up[1d])
            unless on (instance, via, guid) ibmf_fabric_node_up == 1)
            and on (instance, via) ibmf_sweep_discovery_failed == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has left the fabric, or does not answer"
          description: A node that has been removed on purpose is forgotten after a day.
