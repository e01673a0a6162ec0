// SPDX-License-Identifier: GPL-2.0-only
/* Path records, in the form that the rest of the kernel takes. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <rdma/ibmf_sa.h>

#define PATH_RECORD_SIZE	64
#define MAX_PATHS		127

static ib_sa_comp_mask describe(struct sa_path_rec *path, const union ib_gid *sgid,
				const union ib_gid *dgid, const struct ibmf_sa_path_attr *attr)
{
	/* The specification requires these two of a GetTable. */
	ib_sa_comp_mask mask = IB_SA_PATH_REC_SGID | IB_SA_PATH_REC_NUMB_PATH;

	*path = (struct sa_path_rec){
		.rec_type = SA_PATH_REC_TYPE_IB,
		.sgid = *sgid,
		.numb_path = attr->max_paths ?: MAX_PATHS,
		.service_id = cpu_to_be64(attr->service_id),
		.pkey = cpu_to_be16(attr->pkey),
		.reversible = attr->reversible,
	};
	if (dgid) {
		path->dgid = *dgid;
		mask |= IB_SA_PATH_REC_DGID;
	}
	if (attr->service_id)
		mask |= IB_SA_PATH_REC_SERVICE_ID;
	if (attr->pkey)
		mask |= IB_SA_PATH_REC_PKEY;
	if (attr->reversible)
		mask |= IB_SA_PATH_REC_REVERSIBLE;
	/* The SA has no "at least", and every path has the smallest MTU. */
	if (attr->mtu > IB_MTU_256) {
		path->mtu_selector = IB_SA_GT;
		path->mtu = attr->mtu - 1;
		mask |= IB_SA_PATH_REC_MTU_SELECTOR | IB_SA_PATH_REC_MTU;
	}
	return mask;
}

static int unpack_all(const struct ibmf_sa_reply *reply, struct sa_path_rec **paths)
{
	size_t count = ibmf_sa_record_count(reply);
	const void *record = NULL;
	struct sa_path_rec *path;

	if (!count)
		return 0;
	path = kvcalloc(count, sizeof(*path), GFP_KERNEL | __GFP_NOWARN);
	if (!path)
		return -ENOMEM;
	for (*paths = path; (record = ibmf_sa_next_record(reply, record)); path++) {
		path->rec_type = SA_PATH_REC_TYPE_IB;
		ib_sa_unpack_path((void *)record, path);
		cond_resched();
	}
	return count;
}

int ibmf_sa_get_paths(struct ibmf_sa *sa, const union ib_gid *sgid, const union ib_gid *dgid,
		      const struct ibmf_sa_path_attr *attr, struct sa_path_rec **paths)
{
	static const struct ibmf_sa_path_attr defaults;
	u8 template[PATH_RECORD_SIZE] __aligned(8) = {};
	struct ibmf_sa_query query = {
		.method = IB_SA_METHOD_GET_TABLE,
		.attr_id = IB_SA_ATTR_PATH_REC,
		.template = template,
		.template_len = sizeof(template),
		.min_record_size = PATH_RECORD_SIZE,
	};
	struct ibmf_sa_reply *reply;
	struct sa_path_rec path;
	int count;

	*paths = NULL;
	attr = attr ?: &defaults;
	if (!sgid || attr->max_paths > MAX_PATHS || attr->mtu > IB_MTU_4096)
		return -EINVAL;
	query.comp_mask = describe(&path, sgid, dgid, attr);
	ib_sa_pack_path(&path, template);
	reply = ibmf_sa_query_wait(sa, &query);
	if (IS_ERR(reply))
		return PTR_ERR(reply);
	count = unpack_all(reply, paths);
	ibmf_sa_reply_free(reply);
	return count;
}
EXPORT_SYMBOL_GPL(ibmf_sa_get_paths);
