/* SPDX-License-Identifier: GPL-2.0-only */
/* Only the common MAD header is traced: what follows it can hold keys. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ibmf

#if !defined(_TRACE_IBMF_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_IBMF_H

#include <linux/tracepoint.h>

struct ib_mad_hdr;
struct ibmf_client;

DECLARE_EVENT_CLASS(ibmf_mad,
		    TP_PROTO(const struct ibmf_client *client, const struct ib_mad_hdr *hdr,
			     const char *note),
		    TP_ARGS(client, hdr, note),
		    TP_STRUCT__entry(__field(u64, client)
				     __field(u64, tid)
				     __field(u32, device)
				     __field(u32, port)
				     __field(u32, attr_mod)
				     __field(u16, attr_id)
				     __field(u16, status)
				     __field(u8, mgmt_class)
				     __field(u8, method)
				     __array(char, name, IBMF_NAME_MAX)
				     __array(char, note, 14)),
		    TP_fast_assign(__entry->client = client->account.id;
				   __entry->tid = be64_to_cpu(hdr->tid);
				   __entry->device = client->port->device->index;
				   __entry->port = client->port->num;
				   __entry->attr_mod = be32_to_cpu(hdr->attr_mod);
				   __entry->attr_id = be16_to_cpu(hdr->attr_id);
				   __entry->status = be16_to_cpu(hdr->status);
				   __entry->mgmt_class = hdr->mgmt_class;
				   __entry->method = hdr->method;
				   strscpy_pad(__entry->name, client->attr.name, IBMF_NAME_MAX);
				   strscpy_pad(__entry->note, note, sizeof(__entry->note));),
		    TP_printk("port=%u/%u client=%llu/%s tid=0x%016llx class=0x%02x method=0x%02x attr=0x%04x/0x%x status=0x%04x %s",
			      __entry->device, __entry->port, __entry->client, __entry->name,
			      __entry->tid, __entry->mgmt_class, __entry->method,
			      __entry->attr_id, __entry->attr_mod, __entry->status, __entry->note));

#define DEFINE_IBMF_EVENT(event)							\
	DEFINE_EVENT(ibmf_mad, event,							\
		     TP_PROTO(const struct ibmf_client *client,				\
			      const struct ib_mad_hdr *hdr, const char *note),		\
		     TP_ARGS(client, hdr, note))

/* The note is the kind of QP for the first two, and the reason for the rest. */
DEFINE_IBMF_EVENT(ibmf_send);
DEFINE_IBMF_EVENT(ibmf_receive);
DEFINE_IBMF_EVENT(ibmf_retry);
DEFINE_IBMF_EVENT(ibmf_timeout);
DEFINE_IBMF_EVENT(ibmf_drop);

#endif

#include <trace/define_trace.h>
