// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the headers of release 0580121 declare. This compiles only while today's agree. A struct
 * may grow at its end, unless it is inside another.
 *
 * notices.c is that release's example client, as it was written. Change neither file.
 */
#include <rdma/ibmf.h>
#include <rdma/ibmf_hw.h>
#include <rdma/ibmf_pm.h>
#include <rdma/ibmf_sa.h>

#define VALUE(name, value) static_assert((name) == (value))
#define TYPE(now, then) static_assert(__builtin_types_compatible_p(typeof(now), then))
#define FUNCTION(name, result, ...) TYPE(name, result(__VA_ARGS__))

/* The last arguments are the struct and its member. The offsets are those of a 64-bit machine. */
#define MEMBER_AT(offset, type, ...)						\
	static_assert(__same_type(typeof_member(__VA_ARGS__), type) &&		\
		      (BITS_PER_LONG != 64 || offsetof(__VA_ARGS__) == (offset)))

/* <rdma/ibmf.h> */
VALUE(IBMF_NAME_MAX, 32);
VALUE(IBMF_DATA_MAX, 0x4000000);
VALUE(IBMF_UNLIMITED, 0xffffffff);

MEMBER_AT(0, void *(*)(struct ibmf_port *, void *), struct ibmf_watcher_attr, add);
MEMBER_AT(8, void (*)(struct ibmf_port *, void *), struct ibmf_watcher_attr, remove);
MEMBER_AT(16, void *, struct ibmf_watcher_attr, context);

FUNCTION(ibmf_watch, struct ibmf_watcher *, const struct ibmf_watcher_attr *);
FUNCTION(ibmf_unwatch, void, struct ibmf_watcher *);
FUNCTION(ibmf_port_get, struct ibmf_port *, struct ib_device *, u32);
FUNCTION(ibmf_port_get_by_name, struct ibmf_port *, const char *, u32);
FUNCTION(ibmf_port_put, void, struct ibmf_port *);
FUNCTION(ibmf_port_device, struct ib_device *, const struct ibmf_port *);
FUNCTION(ibmf_port_num, u32, const struct ibmf_port *);
FUNCTION(ibmf_port_sysfs, struct device *, struct ibmf_port *);

MEMBER_AT(0, const char *, struct ibmf_file, name);
MEMBER_AT(8, ssize_t (*)(void *, char *), struct ibmf_file, show);

MEMBER_AT(0, const char *, struct ibmf_counters_attr, name);
MEMBER_AT(8, struct ibmf_counters *, struct ibmf_counters_attr, parent);
MEMBER_AT(16, const char * const *, struct ibmf_counters_attr, names);
MEMBER_AT(24, unsigned int, struct ibmf_counters_attr, count);
MEMBER_AT(32, u64 (*)(void *, unsigned int), struct ibmf_counters_attr, read);
MEMBER_AT(40, void *, struct ibmf_counters_attr, context);
MEMBER_AT(48, const struct ibmf_file *, struct ibmf_counters_attr, files);

FUNCTION(ibmf_counters_add, struct ibmf_counters *, struct ibmf_port *,
	 const struct ibmf_counters_attr *);
FUNCTION(ibmf_counters_remove, void, struct ibmf_counters *);

VALUE(IBMF_EVENT_PORT_UP, 0);
VALUE(IBMF_EVENT_PORT_DOWN, 1);
VALUE(IBMF_EVENT_LID_CHANGE, 2);
VALUE(IBMF_EVENT_GID_CHANGE, 3);
VALUE(IBMF_EVENT_PKEY_CHANGE, 4);
VALUE(IBMF_EVENT_SM_CHANGE, 5);
VALUE(IBMF_EVENT_REREGISTER, 6);
VALUE(IBMF_EVENT_REMOVED, 7);
VALUE(IBMF_CLIENT_QP0, 1);
VALUE(IBMF_CLIENT_INLINE, 2);
VALUE(IBMF_CLIENT_RAW_RMPP, 4);

MEMBER_AT(0, const char *, struct ibmf_client_attr, name);
MEMBER_AT(8, pid_t, struct ibmf_client_attr, pid);
MEMBER_AT(12, u32, struct ibmf_client_attr, flags);
MEMBER_AT(16, u8, struct ibmf_client_attr, mgmt_class);
MEMBER_AT(17, u8, struct ibmf_client_attr, class_version);
MEMBER_AT(20, u32, struct ibmf_client_attr, oui);
MEMBER_AT(24, unsigned long[128 / BITS_PER_LONG], struct ibmf_client_attr, methods);
MEMBER_AT(40, u32, struct ibmf_client_attr, window);
MEMBER_AT(44, u32, struct ibmf_client_attr, dest_window);
MEMBER_AT(48, u32, struct ibmf_client_attr, backlog);
MEMBER_AT(52, u32, struct ibmf_client_attr, recv_queue);
MEMBER_AT(56, void (*)(struct ibmf_msg *, void *), struct ibmf_client_attr, recv);
MEMBER_AT(64, void (*)(struct ibmf_client *, enum ibmf_event, void *),
	  struct ibmf_client_attr, event);
MEMBER_AT(72, void *, struct ibmf_client_attr, context);

FUNCTION(ibmf_register, struct ibmf_client *, struct ibmf_port *, const struct ibmf_client_attr *);
FUNCTION(ibmf_unregister, int, struct ibmf_client *);

VALUE(IBMF_ADDR_GRH, 1);
VALUE(IBMF_ADDR_PKEY_INDEX, 2);

MEMBER_AT(0, union ib_gid, struct ibmf_addr, gid);
MEMBER_AT(16, u32, struct ibmf_addr, flags);
MEMBER_AT(20, u32, struct ibmf_addr, lid);
MEMBER_AT(24, u32, struct ibmf_addr, qpn);
MEMBER_AT(28, u32, struct ibmf_addr, qkey);
MEMBER_AT(32, u32, struct ibmf_addr, flow_label);
MEMBER_AT(36, u16, struct ibmf_addr, pkey);
MEMBER_AT(38, u16, struct ibmf_addr, pkey_index);
MEMBER_AT(40, u8, struct ibmf_addr, sl);
MEMBER_AT(41, u8, struct ibmf_addr, path_bits);
MEMBER_AT(42, u8, struct ibmf_addr, sgid_index);
MEMBER_AT(43, u8, struct ibmf_addr, hop_limit);
MEMBER_AT(44, u8, struct ibmf_addr, traffic_class);

FUNCTION(ibmf_dest_get, struct ibmf_dest *, struct ibmf_client *, const struct ibmf_addr *);
FUNCTION(ibmf_dest_get_route, struct ibmf_dest *, struct ibmf_client *, const u8 *, unsigned int);
FUNCTION(ibmf_dest_put, void, struct ibmf_dest *);
FUNCTION(ibmf_msg_alloc, struct ibmf_msg *, struct ibmf_client *, size_t);
FUNCTION(ibmf_msg_alloc_request, struct ibmf_msg *, struct ibmf_client *, u8, __be16, size_t);
FUNCTION(ibmf_msg_alloc_reply, struct ibmf_msg *, const struct ibmf_msg *, size_t);
FUNCTION(ibmf_msg_free, void, struct ibmf_msg *);
FUNCTION(ibmf_msg_drop, void, struct ibmf_msg *);
FUNCTION(ibmf_msg_hdr, struct ib_mad_hdr *, const struct ibmf_msg *);
FUNCTION(ibmf_msg_len, size_t, const struct ibmf_msg *);
FUNCTION(ibmf_msg_data, void *, const struct ibmf_msg *, size_t *);
FUNCTION(ibmf_msg_source, const struct ibmf_addr *, const struct ibmf_msg *);
FUNCTION(ibmf_msg_client, struct ibmf_client *, const struct ibmf_msg *);
FUNCTION(ibmf_msg_rmpp_status, u8, const struct ibmf_msg *);
FUNCTION(ibmf_msg_rmpp_arrived, bool, const struct ibmf_msg *);

VALUE(IBMF_SEND_OWN_TID, 1);
VALUE(IBMF_SEND_RMPP, 2);
VALUE(IBMF_SEND_RETRY_BUSY, 4);

MEMBER_AT(0, u32, struct ibmf_send_attr, flags);
MEMBER_AT(4, u32, struct ibmf_send_attr, timeout_ms);
MEMBER_AT(8, u32, struct ibmf_send_attr, max_timeout_ms);
MEMBER_AT(12, u32, struct ibmf_send_attr, rmpp_timeout_ms);
MEMBER_AT(16, u32, struct ibmf_send_attr, retries);
MEMBER_AT(24, struct ibmf_qp *, struct ibmf_send_attr, qp);
MEMBER_AT(32, void (*)(struct ibmf_msg *, struct ibmf_msg *, int, void *),
	  struct ibmf_send_attr, done);
MEMBER_AT(40, void *, struct ibmf_send_attr, context);

FUNCTION(ibmf_send, int, struct ibmf_dest *, struct ibmf_msg *, const struct ibmf_send_attr *);
FUNCTION(ibmf_request, int, struct ibmf_dest *, struct ibmf_msg *, const struct ibmf_send_attr *);
FUNCTION(ibmf_reply, int, const struct ibmf_msg *, struct ibmf_msg *,
	 const struct ibmf_send_attr *);
FUNCTION(ibmf_send_wait, int, struct ibmf_dest *, struct ibmf_msg *, const struct ibmf_send_attr *);
FUNCTION(ibmf_request_wait, struct ibmf_msg *, struct ibmf_dest *, struct ibmf_msg *,
	 const struct ibmf_send_attr *);
FUNCTION(ibmf_reply_wait, int, const struct ibmf_msg *, struct ibmf_msg *,
	 const struct ibmf_send_attr *);

VALUE(IBMF_OP_REQUEST, 0);
VALUE(IBMF_OP_SEND, 1);
VALUE(IBMF_OP_REPLY, 2);

MEMBER_AT(0, enum ibmf_op, struct ibmf_batch_entry, op);
MEMBER_AT(8, struct ibmf_dest *, struct ibmf_batch_entry, dest);
MEMBER_AT(16, const struct ibmf_msg *, struct ibmf_batch_entry, request);
MEMBER_AT(24, struct ibmf_msg *, struct ibmf_batch_entry, msg);
MEMBER_AT(32, const struct ibmf_send_attr *, struct ibmf_batch_entry, attr);

FUNCTION(ibmf_send_batch, int, struct ibmf_client *, const struct ibmf_batch_entry *,
	 unsigned int, unsigned int *);
FUNCTION(ibmf_cancel, int, struct ibmf_msg *);

MEMBER_AT(0, u32, struct ibmf_qp_attr, qpn);
MEMBER_AT(4, u32, struct ibmf_qp_attr, qkey);
MEMBER_AT(8, u16, struct ibmf_qp_attr, pkey);
MEMBER_AT(12, u32, struct ibmf_qp_attr, send_depth);
MEMBER_AT(16, u32, struct ibmf_qp_attr, recv_depth);

FUNCTION(ibmf_qp_alloc, struct ibmf_qp *, struct ibmf_client *, const struct ibmf_qp_attr *);
FUNCTION(ibmf_qp_query, void, struct ibmf_qp *, struct ibmf_qp_attr *);
FUNCTION(ibmf_qp_modify, int, struct ibmf_qp *, const struct ibmf_qp_attr *);
FUNCTION(ibmf_qp_free, void, struct ibmf_qp *);

MEMBER_AT(0, struct list_head, struct ibmf_packet, node);
MEMBER_AT(16, ktime_t, struct ibmf_packet, time);
MEMBER_AT(24, struct ibmf_addr, struct ibmf_packet, peer);
MEMBER_AT(72, u32, struct ibmf_packet, qpn);
MEMBER_AT(76, bool, struct ibmf_packet, sent);
MEMBER_AT(80, u32, struct ibmf_packet, len);
MEMBER_AT(88, struct ib_mad_hdr *, struct ibmf_packet, mad);

VALUE(IBMF_FILTER_NO_SENT, 1);
VALUE(IBMF_FILTER_NO_RECEIVED, 2);

MEMBER_AT(0, struct ib_mad_hdr, struct ibmf_filter_attr, value);
MEMBER_AT(24, struct ib_mad_hdr, struct ibmf_filter_attr, mask);
MEMBER_AT(48, u32, struct ibmf_filter_attr, flags);
MEMBER_AT(52, u32, struct ibmf_filter_attr, limit);
MEMBER_AT(56, void (*)(struct ibmf_packet *, void *), struct ibmf_filter_attr, copy);
MEMBER_AT(64, void (*)(void *), struct ibmf_filter_attr, removed);
MEMBER_AT(72, void *, struct ibmf_filter_attr, context);

FUNCTION(ibmf_filter_add, struct ibmf_filter *, struct ibmf_port *,
	 const struct ibmf_filter_attr *);
FUNCTION(ibmf_filter_remove, int, struct ibmf_filter *);
FUNCTION(ibmf_filter_dropped, u64, const struct ibmf_filter *);
FUNCTION(ibmf_packet_free, void, struct ibmf_packet *);

/* <rdma/ibmf_sa.h> */
MEMBER_AT(0, const char *, struct ibmf_sa_attr, name);
MEMBER_AT(8, pid_t, struct ibmf_sa_attr, pid);
MEMBER_AT(12, u32, struct ibmf_sa_attr, timeout_ms);
MEMBER_AT(16, u32, struct ibmf_sa_attr, max_timeout_ms);
MEMBER_AT(20, u32, struct ibmf_sa_attr, tries);
MEMBER_AT(24, u32, struct ibmf_sa_attr, window);
MEMBER_AT(32, void (*)(struct ibmf_sa *, const struct ibmf_addr *, void *),
	  struct ibmf_sa_attr, changed);
MEMBER_AT(40, void *, struct ibmf_sa_attr, context);

FUNCTION(ibmf_sa_bind, struct ibmf_sa *, struct ibmf_port *, const struct ibmf_sa_attr *);
FUNCTION(ibmf_sa_release, int, struct ibmf_sa *);

MEMBER_AT(0, u8, struct ibmf_sa_query, method);
MEMBER_AT(2, u16, struct ibmf_sa_query, attr_id);
MEMBER_AT(4, u32, struct ibmf_sa_query, attr_mod);
MEMBER_AT(8, ib_sa_comp_mask, struct ibmf_sa_query, comp_mask);
MEMBER_AT(16, u64, struct ibmf_sa_query, sm_key);
MEMBER_AT(24, const void *, struct ibmf_sa_query, template);
MEMBER_AT(32, size_t, struct ibmf_sa_query, template_len);
MEMBER_AT(40, size_t, struct ibmf_sa_query, min_record_size);

TYPE(ibmf_sa_done_t, void (*)(struct ibmf_sa_reply *, int, void *));

FUNCTION(ibmf_sa_submit, int, struct ibmf_sa *, const struct ibmf_sa_query *, ibmf_sa_done_t,
	 void *);
FUNCTION(ibmf_sa_cancel, int, struct ibmf_sa *, int);
FUNCTION(ibmf_sa_query_wait, struct ibmf_sa_reply *, struct ibmf_sa *,
	 const struct ibmf_sa_query *);
FUNCTION(ibmf_sa_record_count, size_t, const struct ibmf_sa_reply *);
FUNCTION(ibmf_sa_record_size, size_t, const struct ibmf_sa_reply *);
FUNCTION(ibmf_sa_next_record, const void *, const struct ibmf_sa_reply *, const void *);
FUNCTION(ibmf_sa_reply_free, void, struct ibmf_sa_reply *);

/* <rdma/ibmf_pm.h> */
MEMBER_AT(0, const char *, struct ibmf_pm_attr, name);
MEMBER_AT(8, pid_t, struct ibmf_pm_attr, pid);
MEMBER_AT(12, u32, struct ibmf_pm_attr, timeout_ms);
MEMBER_AT(16, u32, struct ibmf_pm_attr, tries);
MEMBER_AT(20, u32, struct ibmf_pm_attr, window);
MEMBER_AT(24, u32, struct ibmf_pm_attr, node_window);
MEMBER_AT(32, void (*)(size_t, size_t, void *), struct ibmf_pm_attr, progress);
MEMBER_AT(40, void *, struct ibmf_pm_attr, context);

FUNCTION(ibmf_pm_bind, struct ibmf_pm *, struct ibmf_port *, const struct ibmf_pm_attr *);
FUNCTION(ibmf_pm_release, void, struct ibmf_pm *);
FUNCTION(ibmf_pm_get, int, struct ibmf_pm *, u32, u8, struct ibmf_pm_counters *);
FUNCTION(ibmf_pm_get_list, int, struct ibmf_pm *, struct ibmf_pm_target *, size_t);
FUNCTION(ibmf_pm_get_ext_list, int, struct ibmf_pm *, struct ibmf_pm_target *, size_t);
FUNCTION(ibmf_pm_get_all_list, int, struct ibmf_pm *, struct ibmf_pm_target *, size_t);
FUNCTION(ibmf_pm_clear, int, struct ibmf_pm *, u32, u8, u64);
FUNCTION(ibmf_pm_clear_list, int, struct ibmf_pm *, struct ibmf_pm_target *, size_t, u64);

/* <rdma/ibmf_hw.h> */
VALUE(IBMF_HW_LB_INT, 0);
VALUE(IBMF_HW_LB_FLOW_STALL, 1);
VALUE(IBMF_HW_TX_SDMA_DESC, 2);
VALUE(IBMF_HW_TX_UNSUP_VL_ERR, 3);
VALUE(IBMF_HW_TX_DATA_PKT, 4);
VALUE(IBMF_HW_TX_FLOW_PKT, 5);
VALUE(IBMF_HW_TX_DWORD, 6);
VALUE(IBMF_HW_TX_LEN_ERR, 7);
VALUE(IBMF_HW_TX_MAX_MIN_LEN_ERR, 8);
VALUE(IBMF_HW_TX_UNDERRUN, 9);
VALUE(IBMF_HW_TX_FLOW_STALL, 10);
VALUE(IBMF_HW_TX_DROPPED_PKT, 11);
VALUE(IBMF_HW_RX_DROPPED_PKT, 12);
VALUE(IBMF_HW_RX_DATA_PKT, 13);
VALUE(IBMF_HW_RX_FLOW_PKT, 14);
VALUE(IBMF_HW_RX_DWORD, 15);
VALUE(IBMF_HW_RX_LEN_ERR, 16);
VALUE(IBMF_HW_RX_MAX_MIN_LEN_ERR, 17);
VALUE(IBMF_HW_RX_ICRC_ERR, 18);
VALUE(IBMF_HW_RX_VCRC_ERR, 19);
VALUE(IBMF_HW_RX_FLOW_CTRL_ERR, 20);
VALUE(IBMF_HW_RX_BAD_FORMAT, 21);
VALUE(IBMF_HW_RX_LINK_PROBLEM, 22);
VALUE(IBMF_HW_RX_EBP, 23);
VALUE(IBMF_HW_RX_LPCRC_ERR, 24);
VALUE(IBMF_HW_RX_BUF_OVFL, 25);
VALUE(IBMF_HW_RX_TID_FULL_ERR, 26);
VALUE(IBMF_HW_RX_TID_VALID_ERR, 27);
VALUE(IBMF_HW_RX_PKEY_MISMATCH, 28);
VALUE(IBMF_HW_RX_P0_HDR_EGR_OVFL, 29);
VALUE(IBMF_HW_RX_P1_HDR_EGR_OVFL, 30);
VALUE(IBMF_HW_RX_P2_HDR_EGR_OVFL, 31);
VALUE(IBMF_HW_RX_P3_HDR_EGR_OVFL, 32);
VALUE(IBMF_HW_RX_P4_HDR_EGR_OVFL, 33);
VALUE(IBMF_HW_RX_P5_HDR_EGR_OVFL, 34);
VALUE(IBMF_HW_RX_P6_HDR_EGR_OVFL, 35);
VALUE(IBMF_HW_RX_P7_HDR_EGR_OVFL, 36);
VALUE(IBMF_HW_RX_P8_HDR_EGR_OVFL, 37);
VALUE(IBMF_HW_RX_P9_HDR_EGR_OVFL, 38);
VALUE(IBMF_HW_RX_P10_HDR_EGR_OVFL, 39);
VALUE(IBMF_HW_RX_P11_HDR_EGR_OVFL, 40);
VALUE(IBMF_HW_RX_P12_HDR_EGR_OVFL, 41);
VALUE(IBMF_HW_RX_P13_HDR_EGR_OVFL, 42);
VALUE(IBMF_HW_RX_P14_HDR_EGR_OVFL, 43);
VALUE(IBMF_HW_RX_P15_HDR_EGR_OVFL, 44);
VALUE(IBMF_HW_RX_P16_HDR_EGR_OVFL, 45);
VALUE(IBMF_HW_IB_STATUS_CHANGE, 46);
VALUE(IBMF_HW_IB_LINK_ERR_RECOVERY, 47);
VALUE(IBMF_HW_IB_LINK_DOWNED, 48);
VALUE(IBMF_HW_IB_SYMBOL_ERR, 49);
VALUE(IBMF_HW_RX_VL15_DROPPED_PKT, 50);
VALUE(IBMF_HW_RX_OTHER_LOCAL_PHY_ERR, 51);
VALUE(IBMF_HW_PCIE_RETRY_BUF_DIAG_QWORD, 52);
VALUE(IBMF_HW_EXCESS_BUFFER_OVFL, 53);
VALUE(IBMF_HW_LOCAL_LINK_INTEGRITY_ERR, 54);
VALUE(IBMF_HW_RX_VL_ERR, 55);
VALUE(IBMF_HW_RX_DLID_FLTR, 56);
VALUE(IBMF_HW_FIELDS, 57);

MEMBER_AT(0, u64[IBMF_HW_FIELDS], struct ibmf_hw_record, values);
MEMBER_AT(456, u64, struct ibmf_hw_record, present);
MEMBER_AT(464, u64, struct ibmf_hw_record, saturated);
MEMBER_AT(472, ktime_t, struct ibmf_hw_record, time);
MEMBER_AT(480, char[IBMF_NAME_MAX], struct ibmf_hw_record, chip);

FUNCTION(ibmf_hw_read, int, struct ibmf_port *, struct ibmf_hw_record *);
FUNCTION(ibmf_hw_field_name, const char *, enum ibmf_hw_field);

VALUE(IBMF_HW_ABSENT, 0);
VALUE(IBMF_HW_FROM_DEVICE_REG, 1);
VALUE(IBMF_HW_FROM_PORT_REG, 2);
VALUE(IBMF_HW_FROM_PMA, 3);
VALUE(IBMF_HW_FROM_DEVICE_STAT, 4);
VALUE(IBMF_HW_FROM_PORT_STAT, 5);
VALUE(IBMF_HW_PMA_SYMBOL_ERRORS, 0);
VALUE(IBMF_HW_PMA_LINK_RECOVERIES, 1);
VALUE(IBMF_HW_PMA_LINK_DOWNED, 2);
VALUE(IBMF_HW_PMA_REMOTE_PHYS_ERRORS, 3);
VALUE(IBMF_HW_PMA_XMIT_DISCARDS, 4);
VALUE(IBMF_HW_PMA_LINK_INTEGRITY_ERRORS, 5);
VALUE(IBMF_HW_PMA_BUFFER_OVERRUNS, 6);
VALUE(IBMF_HW_PMA_VL15_DROPPED, 7);
VALUE(IBMF_HW_PMA_XMIT_DATA, 8);
VALUE(IBMF_HW_PMA_RCV_DATA, 9);
VALUE(IBMF_HW_PMA_XMIT_PKTS, 10);
VALUE(IBMF_HW_PMA_RCV_PKTS, 11);

MEMBER_AT(0, u8, struct ibmf_hw_source, kind);
MEMBER_AT(1, u8, struct ibmf_hw_source, bits);
MEMBER_AT(2, u16, struct ibmf_hw_source, index);
MEMBER_AT(8, const char *, struct ibmf_hw_source, name);

MEMBER_AT(0, u32, struct ibmf_hw_block, offset);
MEMBER_AT(4, u32, struct ibmf_hw_block, stride);
MEMBER_AT(8, bool, struct ibmf_hw_block, indirect);

MEMBER_AT(0, const char *, struct ibmf_hw_chip, name);
MEMBER_AT(8, const struct ibmf_hw_source *, struct ibmf_hw_chip, sources);
MEMBER_AT(16, unsigned int, struct ibmf_hw_chip, count);
MEMBER_AT(20, struct ibmf_hw_block, struct ibmf_hw_chip, device_block);
MEMBER_AT(32, struct ibmf_hw_block, struct ibmf_hw_chip, port_block);

FUNCTION(ibmf_hw_chip_find, const struct ibmf_hw_chip *, const char *);

MEMBER_AT(0, const struct ibmf_hw_chip *, struct ibmf_hw_attr, chip);
MEMBER_AT(8, void __iomem *, struct ibmf_hw_attr, window);
MEMBER_AT(16, size_t, struct ibmf_hw_attr, window_size);

FUNCTION(ibmf_hw_register, struct ibmf_hw_provider *, struct ib_device *,
	 const struct ibmf_hw_attr *);
FUNCTION(ibmf_hw_unregister, void, struct ibmf_hw_provider *);

/* <uapi/rdma/ibmf_user_pm.h> */
VALUE(IBMF_PM_DWORD_BYTES, 4);
VALUE(IBMF_PM_COUNTER_SLOTS, 32);
VALUE(IBMF_PM_ERRORS, 0x20fff);
VALUE(IBMF_PM_TRAFFIC, 0x3df000);
VALUE(IBMF_PM_ALL_PORTS, 255);
VALUE(IBMF_PM_MAX_TARGETS, 0x100000);
VALUE(IBMF_PM_MAX_TIMEOUT_MS, 600000);
VALUE(IBMF_PM_MAX_TRIES, 101);
VALUE(IBMF_PM_MAX_WINDOW, 4096);
VALUE(IBMF_PM_IOC_MAGIC, 27);
VALUE(IBMF_PM_SYMBOL_ERRORS, 0);
VALUE(IBMF_PM_LINK_ERROR_RECOVERIES, 1);
VALUE(IBMF_PM_LINK_DOWNS, 2);
VALUE(IBMF_PM_RCV_ERRORS, 3);
VALUE(IBMF_PM_RCV_REMOTE_PHYSICAL_ERRORS, 4);
VALUE(IBMF_PM_RCV_SWITCH_RELAY_ERRORS, 5);
VALUE(IBMF_PM_XMIT_DISCARDS, 6);
VALUE(IBMF_PM_XMIT_CONSTRAINT_ERRORS, 7);
VALUE(IBMF_PM_RCV_CONSTRAINT_ERRORS, 8);
VALUE(IBMF_PM_LOCAL_LINK_INTEGRITY_ERRORS, 9);
VALUE(IBMF_PM_BUFFER_OVERRUN_ERRORS, 10);
VALUE(IBMF_PM_VL15_DROPS, 11);
VALUE(IBMF_PM_XMIT_DWORDS, 12);
VALUE(IBMF_PM_RCV_DWORDS, 13);
VALUE(IBMF_PM_XMIT_PACKETS, 14);
VALUE(IBMF_PM_RCV_PACKETS, 15);
VALUE(IBMF_PM_XMIT_WAIT_TICKS, 16);
VALUE(IBMF_PM_QP1_DROPS, 17);
VALUE(IBMF_PM_UNICAST_XMIT_PACKETS, 18);
VALUE(IBMF_PM_UNICAST_RCV_PACKETS, 19);
VALUE(IBMF_PM_MULTICAST_XMIT_PACKETS, 20);
VALUE(IBMF_PM_MULTICAST_RCV_PACKETS, 21);

MEMBER_AT(0, __u64, struct ibmf_pm_counters, present);
MEMBER_AT(8, __u64, struct ibmf_pm_counters, saturated);
MEMBER_AT(16, __u64[IBMF_PM_COUNTER_SLOTS], struct ibmf_pm_counters, value);

MEMBER_AT(0, __u32, struct ibmf_pm_target, lid);
MEMBER_AT(4, __u8, struct ibmf_pm_target, port);
MEMBER_AT(5, __u8[3], struct ibmf_pm_target, reserved);
MEMBER_AT(8, __s32, struct ibmf_pm_target, status);
MEMBER_AT(12, __u16, struct ibmf_pm_target, mad_status);
MEMBER_AT(14, __u16, struct ibmf_pm_target, reserved2);
MEMBER_AT(16, struct ibmf_pm_counters, struct ibmf_pm_target, counters);

MEMBER_AT(0, char[64], struct ibmf_pm_ioc_bind, device);
MEMBER_AT(64, __u32, struct ibmf_pm_ioc_bind, port);
MEMBER_AT(68, __u32, struct ibmf_pm_ioc_bind, timeout_ms);
MEMBER_AT(72, __u32, struct ibmf_pm_ioc_bind, tries);
MEMBER_AT(76, __u32, struct ibmf_pm_ioc_bind, window);
MEMBER_AT(80, __u32, struct ibmf_pm_ioc_bind, node_window);
MEMBER_AT(84, __u32, struct ibmf_pm_ioc_bind, reserved);

VALUE(IBMF_PM_SET_BASIC, 1);
VALUE(IBMF_PM_SET_EXTENDED, 2);

MEMBER_AT(0, __u64, struct ibmf_pm_ioc_list, targets);
MEMBER_AT(8, __u64, struct ibmf_pm_ioc_list, select);
MEMBER_AT(16, __u32, struct ibmf_pm_ioc_list, count);
MEMBER_AT(20, __u32, struct ibmf_pm_ioc_list, reserved);

MEMBER_AT(0, __u32, struct ibmf_pm_ioc_progress, done);
MEMBER_AT(4, __u32, struct ibmf_pm_ioc_progress, count);

MEMBER_AT(0, __u64, struct ibmf_pm_ioc_table, records);
MEMBER_AT(8, __u32, struct ibmf_pm_ioc_table, size);
MEMBER_AT(12, __u16, struct ibmf_pm_ioc_table, attr_id);
MEMBER_AT(14, __u16, struct ibmf_pm_ioc_table, reserved);
MEMBER_AT(16, __u32, struct ibmf_pm_ioc_table, record_size);
MEMBER_AT(20, __u32, struct ibmf_pm_ioc_table, count);

static const struct ibmf_hw_source __used sources[] = {
	IBMF_HW_DEVICE_REG(1, 32), IBMF_HW_PORT_REG(2, 64), IBMF_HW_PMA(IBMF_HW_PMA_RCV_PKTS),
	IBMF_HW_DEVICE_STAT("a", 32), IBMF_HW_PORT_STAT("b", 64),
};

VALUE(IBMF_PM_BIT(40), 0x10000000000);
