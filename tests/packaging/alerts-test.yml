# SPDX-License-Identifier: GPL-2.0-only
#
# For "promtool test rules": each alert fires for a sick host, and not for the healthy one beside it.
rule_files: [../../scripts/packaging/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'ibmf_export_timestamp_seconds{instance="sick"}', values: 0x30}
      - {series: 'ibmf_export_timestamp_seconds{instance="well"}', values: 0+60x30}
      - {series: 'ibmf_module_loaded{instance="sick"}', values: 0x30}
      - {series: 'ibmf_module_loaded{instance="well"}', values: 1x30}
      - {series: 'ibmf_ports{instance="sick"}', values: 0x30}
      - {series: 'ibmf_ports{instance="well"}', values: 2x30}
      - {series: 'ibmf_owner_timeouts_total{instance="sick"}', values: 0+6x30}
      - {series: 'ibmf_owner_timeouts_total{instance="well"}', values: 0+4x30}
      - {series: 'ibmf_owner_rtt_seconds_count{instance="sick"}', values: 0+94x30}
      - {series: 'ibmf_owner_rtt_seconds_count{instance="well"}', values: 0+96x30}
      - {series: 'ibmf_owner_recv_dropped_total{instance="sick"}', values: 0+1x30}
      - {series: 'ibmf_owner_recv_dropped_total{instance="well"}', values: 7x30}
      - {series: 'ibmf_owner_backlog_refused_total{instance="sick"}', values: 0+1x30}
      - {series: 'ibmf_owner_backlog_refused_total{instance="well"}', values: 7x30}
      - {series: 'ibmf_owner_send_pkt_failed_total{instance="sick"}', values: 0+1x30}
      - {series: 'ibmf_owner_send_pkt_failed_total{instance="well"}', values: 7x30}
      - {series: 'ibmf_port_swqe_allocs_failed_total{instance="sick"}', values: 0+1x30}
      - {series: 'ibmf_port_swqe_allocs_failed_total{instance="well"}', values: 7x30}
      - {series: 'ibmf_umad_no_resource_total{instance="sick"}', values: 0+1x30}
      - {series: 'ibmf_umad_no_resource_total{instance="well"}', values: 7x30}
      - {series: 'ibmf_owner_rmpp_errors_total{instance="sick"}', values: 0x30}
      - {series: 'ibmf_owner_rmpp_errors_total{instance="well"}', values: 7x30}
      - {series: 'ibmf_port_rwqe_allocs_failed_total{instance="sick"}', values: 0x30}
      - {series: 'ibmf_port_rwqe_allocs_failed_total{instance="well"}', values: 7x30}
      - {series: 'ibmf_module_loaded{instance="bare"}', values: 1x30}
      - {series: 'ibmf_ports{instance="bare"}', values: 0x30}
      - {series: 'ibmf_owner_rtt_seconds_bucket{instance="sick",le="1.048576"}', values: 0+90x30}
      - {series: 'ibmf_owner_rtt_seconds_bucket{instance="sick",le="+Inf"}', values: 0+100x30}
      - {series: 'ibmf_owner_rtt_seconds_bucket{instance="well",le="0.262144"}', values: 0+100x30}
      - {series: 'ibmf_owner_rtt_seconds_bucket{instance="well",le="+Inf"}', values: 0+100x30}
      - {series: 'ibmf_sweep_timestamp_seconds{instance="sick"}', values: -3000x30}
      - {series: 'ibmf_sweep_timestamp_seconds{instance="well"}', values: 0x30}
      - {series: 'ibmf_sweep_discovery_failed{instance="sick"}', values: 1x30}
      - {series: 'ibmf_sweep_discovery_failed{instance="well"}', values: 0x30}
      - {series: 'ibmf_fabric_node_up{instance="sick",guid="1"}', values: 1x30}
      - {series: 'ibmf_fabric_node_up{instance="well",guid="1"}', values: 1x30}
      - {series: 'ibmf_fabric_port_finding{instance="sick",guid="1",port="1",finding="down"}', values: 1x30}
      - {series: 'ibmf_fabric_port_state{instance="sick",guid="1",port="2"}', values: 4x5 stale}
      - {series: 'ibmf_fabric_port_state{instance="well",guid="1",port="2"}', values: 4x30}
      - {series: 'ibmf_fabric_port_finding{instance="sick",guid="1",port="3",finding="width"}', values: 1x30}
      - {series: 'ibmf_fabric_port_finding{instance="sick",guid="1",port="4",finding="speed"}', values: 1x30}
      - {series: 'ibmf_fabric_port_finding{instance="well",guid="1",port="2",finding="errors"}', values: 1x30}
      - {series: 'ibmf_fabric_symbol_errors_total{instance="sick",port="5"}', values: 0+5x30}
      - {series: 'ibmf_fabric_symbol_errors_total{instance="well",port="2"}', values: 900x9 0x20}
      - {series: 'ibmf_fabric_counter_saturated{instance="sick",port="6",counter="link_downed"}', values: 1x30}
      - {series: 'ibmf_fabric_xmit_wait_ticks_total{instance="sick"}', values: 0+1000000000x30}
      - {series: 'ibmf_fabric_xmit_wait_ticks_total{instance="well"}', values: 4000000000+1000x30}
      - {series: 'ibmf_sweep_discovery_failed{instance="bare"}', values: 0x30}
      - {series: 'ibmf_fabric_node_up{instance="bare",guid="2"}', values: 1x5 stale}
      - {series: 'ibmf_fabric_node_up{instance="bare",guid="3"}', values: 0x30}
      - {series: 'ibmf_fabric_port_state{instance="bare",guid="2",port="1"}', values: 4x5 stale}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="IbmfExportStale",instance="sick"}', value: 1}
          - {labels: '{alertname="IbmfNotLoaded",instance="sick"}', value: 1}
          - {labels: '{alertname="IbmfNoPorts",instance="bare"}', value: 1}
          - {labels: '{alertname="IbmfRequestsTimingOut",instance="sick"}', value: 1}
          - {labels: '{alertname="IbmfRepliesSlow",instance="sick"}', value: 1}
          - {labels: '{alertname="IbmfMessagesDropped",instance="sick"}', value: 1}
          - {labels: '{alertname="IbmfBacklogFull",instance="sick"}', value: 1}
          - {labels: '{alertname="IbmfSendsFailing",instance="sick"}', value: 1}
          - {labels: '{alertname="IbmfPortOutOfWqes",instance="sick"}', value: 1}
          - {labels: '{alertname="IbmfUmadLimitReached",instance="sick"}', value: 1}
          - {labels: '{alertname="IbmfSweepStale",instance="sick"}', value: 1}
          - {labels: '{alertname="IbmfSweepFindsNoFabric",instance="sick"}', value: 1}
          - {labels: '{alertname="IbmfLinkDown",instance="sick"}', value: 2}
          - {labels: '{alertname="IbmfLinkDegraded",instance="sick"}', value: 2}
          - {labels: '{alertname="IbmfLinkErrors",instance="sick"}', value: 2}
          - {labels: '{alertname="IbmfLinkCongested",instance="sick"}', value: 1}
          - {labels: '{alertname="IbmfNodeMissing",instance="bare"}', value: 2}
