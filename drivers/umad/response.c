// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file's pending responses. While one is pending, as an RMPP response is until its last ACK, the
 * ABI refuses another to the same request from any agent of the file. That is how a server learns
 * that it is answering a retry. Duplicate requests are ibmf's to find.
 */
#include <linux/rhashtable.h>

#include "umad.h"

static const struct rhashtable_params response_params = {
	.head_offset = offsetof(struct umad_item, response_node),
	.key_offset = offsetof(struct umad_item, response_key),
	.key_len = sizeof(struct umad_response_key),
	.automatic_shrinking = true,
};

int umad_responses_init(struct umad_file *file)
{
	return rhltable_init(&file->responses, &response_params);
}

void umad_responses_exit(struct umad_file *file)
{
	rhltable_destroy(&file->responses);
}

static void make_key(struct umad_response_key *key, const struct ib_user_mad_hdr *hdr,
		     const struct ib_mad_hdr *mad)
{
	memset(key, 0, sizeof(*key));
	key->tid = mad->tid;
	key->mgmt_class = mad->mgmt_class;
	key->by_gid = hdr->grh_present;
	if (key->by_gid)
		memcpy(key->gid, hdr->gid, sizeof(key->gid));
	else
		key->lid = hdr->lid;
}

static bool is_pending(struct umad_file *file, const struct umad_response_key *key)
{
	bool found;

	rcu_read_lock();
	found = rhltable_lookup(&file->responses, key, response_params);
	rcu_read_unlock();
	return found;
}

/* For a response that is over as soon as it has left, and so is never entered. */
bool umad_response_is_duplicate(struct umad_file *file, const struct ib_user_mad_hdr *hdr,
				const struct ib_mad_hdr *mad)
{
	struct umad_response_key key;

	if (!READ_ONCE(file->pending_responses))
		return false;
	make_key(&key, hdr, mad);
	return is_pending(file, &key);
}

int umad_response_enter(struct umad_item *item, bool may_repeat)
{
	struct umad_file *file = item->agent->file;
	int ret = -EEXIST;

	make_key(&item->response_key, &item->hdr, &item->mad_hdr);
	spin_lock(&file->lock);
	if (may_repeat || !is_pending(file, &item->response_key))
		ret = rhltable_insert(&file->responses, &item->response_node, response_params) ?
		      -ENOMEM : 0;
	if (!ret)
		WRITE_ONCE(file->pending_responses, file->pending_responses + 1);
	spin_unlock(&file->lock);
	return ret;
}

void umad_response_leave(struct umad_item *item)
{
	struct umad_file *file = item->agent->file;

	spin_lock(&file->lock);
	rhltable_remove(&file->responses, &item->response_node, response_params);
	WRITE_ONCE(file->pending_responses, file->pending_responses - 1);
	spin_unlock(&file->lock);
}
