/* SPDX-License-Identifier: GPL-2.0-only */
/* RMPP transfers: what joins the state machines of rmpp.h to messages, QPs and timers. */
#ifndef IBMF_TRANSFER_H
#define IBMF_TRANSFER_H

#include "message.h"
#include "qp.h"
#include "rmpp.h"

/* A peer is its GID where it has one: on RoCE every LID is 0. */
struct ibmf_transfer_key {
	union ib_gid gid;
	__be64 tid;
	u32 lid;
	u32 qpn;
	u32 local_qp_id;
	u16 mgmt_class;
	u16 response;			/* the direction of the data */
};

/* All the headers of a segment. */
union ibmf_transfer_hdr {
	struct ib_mad_hdr mad;
	u8 bytes[IB_MGMT_DEVICE_HDR];
};

static inline struct ibmf_rmpp_shape ibmf_transfer_shape(const struct ibmf_port *port,
							 const struct ib_mad_hdr *hdr)
{
	u32 hdr_len = ib_get_mad_data_offset(hdr->mgmt_class);

	return (struct ibmf_rmpp_shape){ hdr_len, ibmf_port_mad_size(port, hdr) - hdr_len };
}

/* How long a send puts up with a transfer that makes no progress, in ns, at @each_ms a try. */
static inline s64 ibmf_transfer_patience(const struct ibmf_send_attr *attr, u32 each_ms)
{
	return min_t(u64, each_ms * (attr->retries + 1ULL), U32_MAX) * NSEC_PER_MSEC;
}

/* transfer.c */
void ibmf_transfer_key(struct ibmf_transfer_key *key, const struct ibmf_qp *qp,
		       const struct ibmf_addr *peer, const struct ib_mad_hdr *hdr, bool response);
void ibmf_transfer_fill_ack(struct ib_rmpp_hdr *rmpp, u32 seg, u32 window);
void ibmf_transfer_ack(struct ibmf_qp *qp, const struct ibmf_addr *peer,
		       const struct ib_mad_hdr *data, u32 seg, u32 window);
void ibmf_transfer_abort(struct ibmf_qp *qp, const struct ibmf_addr *peer,
			 const struct ib_mad_hdr *hdr, bool received, u8 status);
void ibmf_transfer_receive(struct ibmf_qp *qp, const struct ibmf_incoming *in,
			   struct ibmf_msg *send);

/* outbound.c */
int ibmf_outbound_init_port(struct ibmf_port *port);
void ibmf_outbound_exit_port(struct ibmf_port *port);
int ibmf_outbound_alloc(struct ibmf_msg *msg);
void ibmf_outbound_free(struct ibmf_msg *msg);
void ibmf_outbound_begin(struct ibmf_msg *msg);
int ibmf_outbound_pump(struct ibmf_msg *msg);
void ibmf_outbound_expired(struct ibmf_msg *msg);
void ibmf_outbound_ack(struct ibmf_msg *msg, u32 seg, u32 window);
void ibmf_outbound_listen(struct ibmf_msg *msg);
void ibmf_outbound_tell_peer(struct ibmf_msg *msg, u8 status);
void ibmf_outbound_progress(const struct ibmf_msg *msg, u32 *acked, u32 *segments);
struct ibmf_msg *ibmf_outbound_response(struct ibmf_qp *qp, const struct ibmf_incoming *in);
struct ibmf_client *ibmf_outbound_claimant(struct ibmf_qp *qp, const struct ibmf_incoming *in);

/* inbound.c */
int ibmf_inbound_init_client(struct ibmf_client *client);
void ibmf_inbound_exit_client(struct ibmf_client *client);
struct ibmf_inbound *ibmf_inbound_active(struct ibmf_qp *qp, const struct ibmf_incoming *in);
void ibmf_inbound_data(struct ibmf_qp *qp, const struct ibmf_incoming *in,
		       struct ibmf_msg *request);
void ibmf_inbound_tell_peer(struct ibmf_inbound *inbound, u8 status);
void ibmf_inbound_fail(struct ibmf_inbound *inbound, u8 status, int error);
void ibmf_inbound_free(struct ibmf_inbound *inbound);
void ibmf_inbound_drop_all(struct ibmf_client *client, const struct ibmf_qp *qp);
void ibmf_inbound_list(struct ibmf_client *client, struct seq_file *seq);

#endif
