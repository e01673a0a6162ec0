// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file's pending responses. While one is pending, as an RMPP response is until its last ACK, the
 * ABI refuses another to the same request from any agent of the file. That is how a server learns
 * that it is answering a retry. Duplicate requests are ibmf's to find.
 */
#include <linux/rhashtable.h>

#include "umad.h"

struct response_key {
	__be64 tid;
	u8 gid[16];
	__be16 lid;
	u8 mgmt_class;
	bool by_gid;
};

/* Under the file's lock, even to look one up: its last send frees it with no grace period. */
struct umad_response {
	struct rhash_head node;
	struct response_key key;
	unsigned int sends;	/* a program that does its own RMPP has one for each segment */
};

static const struct rhashtable_params response_params = {
	.head_offset = offsetof(struct umad_response, node),
	.key_offset = offsetof(struct umad_response, key),
	.key_len = sizeof(struct response_key),
	.automatic_shrinking = true,
};

int umad_responses_init(struct umad_file *file)
{
	return rhashtable_init(&file->responses, &response_params);
}

void umad_responses_exit(struct umad_file *file)
{
	rhashtable_destroy(&file->responses);
}

static void make_key(struct response_key *key, const struct ib_user_mad_hdr *hdr,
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

static struct umad_response *find(struct umad_file *file, const struct response_key *key)
{
	lockdep_assert_held(&file->lock);
	return rhashtable_lookup_fast(&file->responses, key, response_params);
}

/* For a response that is over as soon as it has left, and so is never entered. */
bool umad_response_is_duplicate(struct umad_file *file, const struct ib_user_mad_hdr *hdr,
				const struct ib_mad_hdr *mad)
{
	struct response_key key;
	bool found;

	/* Nearly every reply comes here, and most programs never have one pending. */
	if (!atomic_read(&file->responses.nelems))
		return false;
	make_key(&key, hdr, mad);
	spin_lock(&file->lock);
	found = find(file, &key);
	spin_unlock(&file->lock);
	return found;
}

int umad_response_enter(struct umad_send *send, bool may_repeat)
{
	struct umad_response *response, *fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);
	struct umad_file *file = send->item.agent->file;
	int ret = 0;

	if (!fresh)
		return -ENOMEM;
	make_key(&fresh->key, &send->hdr, &send->mad_hdr);

	spin_lock(&file->lock);
	response = find(file, &fresh->key);
	if (response)
		ret = may_repeat ? 0 : -EEXIST;
	else if (rhashtable_insert_fast(&file->responses, &fresh->node, response_params))
		ret = -ENOMEM;
	else
		swap(response, fresh);
	if (!ret) {
		response->sends++;
		send->response = response;
	}
	spin_unlock(&file->lock);

	kfree(fresh);
	return ret;
}

/* Does nothing for a send that was not entered. */
void umad_response_leave(struct umad_send *send)
{
	struct umad_response *response = send->response;
	struct umad_file *file = send->item.agent->file;

	if (!response)
		return;
	send->response = NULL;

	spin_lock(&file->lock);
	if (!--response->sends) {
		rhashtable_remove_fast(&file->responses, &response->node, response_params);
		kfree(response);
	}
	spin_unlock(&file->lock);
}
