// SPDX-License-Identifier: GPL-2.0-only
/* A reply that has been checked, and the way through its records. */
#include <linux/slab.h>

#include "reply.h"

struct ibmf_sa_reply {
	struct ibmf_msg *msg;
	struct sa_records records;
};

struct ibmf_sa_reply *ibmf_sa_reply_make(struct ibmf_msg *msg, const struct sa_expected *expected)
{
	struct ibmf_sa_reply *reply;
	int err;

	reply = kmalloc(sizeof(*reply), GFP_KERNEL);
	if (!reply) {
		ibmf_msg_free(msg);
		return ERR_PTR(-ENOMEM);
	}
	reply->msg = msg;
	err = ibmf_sa_parse((const u8 *)ibmf_msg_hdr(msg), ibmf_msg_len(msg), expected,
			    &reply->records);
	if (err) {
		ibmf_sa_reply_free(reply);
		return ERR_PTR(err);
	}
	return reply;
}

size_t ibmf_sa_record_count(const struct ibmf_sa_reply *reply)
{
	return reply->records.count;
}
EXPORT_SYMBOL_GPL(ibmf_sa_record_count);

size_t ibmf_sa_record_size(const struct ibmf_sa_reply *reply)
{
	return reply->records.size;
}
EXPORT_SYMBOL_GPL(ibmf_sa_record_size);

const void *ibmf_sa_next_record(const struct ibmf_sa_reply *reply, const void *record)
{
	const struct sa_records *records = &reply->records;
	const u8 *next = record ? record + records->size : records->first;

	return next < records->first + records->count * records->size ? next : NULL;
}
EXPORT_SYMBOL_GPL(ibmf_sa_next_record);

void ibmf_sa_reply_free(struct ibmf_sa_reply *reply)
{
	if (IS_ERR_OR_NULL(reply))
		return;
	ibmf_msg_free(reply->msg);
	kfree(reply);
}
EXPORT_SYMBOL_GPL(ibmf_sa_reply_free);
