// SPDX-License-Identifier: GPL-2.0-only
/* Finding, adding and deleting service records. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "service_wire.h"

/* The components of a ServiceRecord, which not every kernel's ib_sa.h names. */
#define COMP_ID		BIT_ULL(0)
#define COMP_GID	BIT_ULL(1)
#define COMP_PKEY	BIT_ULL(2)
#define COMP_LEASE	BIT_ULL(4)
#define COMP_KEY	BIT_ULL(5)
#define COMP_NAME	BIT_ULL(6)
#define COMP_DATA	GENMASK_ULL(36, 7)
#define COMP_IDENTITY	(COMP_ID | COMP_GID | COMP_PKEY)

#define ALL_MATCHES	(IBMF_SA_MATCH_ID | IBMF_SA_MATCH_GID | IBMF_SA_MATCH_PKEY | \
			 IBMF_SA_MATCH_NAME)

static struct ibmf_sa_reply *ask(struct ibmf_sa *sa, u8 method,
				 const struct ibmf_sa_service *service, u64 components)
{
	struct sa_service_record record = {};

	if (service)
		sa_put_service(&record, service);
	/* A search does not go by the key, so it has no reason to show it. */
	if (!(components & COMP_KEY))
		memset(record.key, 0, sizeof(record.key));
	return ibmf_sa_query_wait(sa, &(struct ibmf_sa_query){
		.method = method,
		.attr_id = IB_SA_ATTR_SERVICE_REC,
		.comp_mask = (__force ib_sa_comp_mask)cpu_to_be64(components),
		.template = &record,
		.template_len = sizeof(record),
		.min_record_size = sizeof(record),
	});
}

static int parse_all(const struct ibmf_sa_reply *reply, struct ibmf_sa_service **services)
{
	size_t count = ibmf_sa_record_count(reply);
	struct ibmf_sa_service *service;
	const void *record = NULL;

	if (!count)
		return 0;
	service = kvcalloc(count, sizeof(*service), GFP_KERNEL | __GFP_NOWARN);
	if (!service)
		return -ENOMEM;
	for (*services = service; (record = ibmf_sa_next_record(reply, record)); service++) {
		sa_parse_service(record, service);
		cond_resched();
	}
	return count;
}

int ibmf_sa_find_services(struct ibmf_sa *sa, const struct ibmf_sa_service *like, u32 match,
			  struct ibmf_sa_service **services)
{
	struct ibmf_sa_reply *reply;
	int count;

	*services = NULL;
	if (match & ~ALL_MATCHES || (match && !like))
		return -EINVAL;
	reply = ask(sa, IB_SA_METHOD_GET_TABLE, like,
		    (match & IBMF_SA_MATCH_ID ? COMP_ID : 0) |
		    (match & IBMF_SA_MATCH_GID ? COMP_GID : 0) |
		    (match & IBMF_SA_MATCH_PKEY ? COMP_PKEY : 0) |
		    (match & IBMF_SA_MATCH_NAME ? COMP_NAME : 0));
	if (IS_ERR(reply))
		return PTR_ERR(reply);
	count = parse_all(reply, services);
	ibmf_sa_reply_free(reply);
	return count;
}
EXPORT_SYMBOL_GPL(ibmf_sa_find_services);

static int change(struct ibmf_sa *sa, u8 method, const struct ibmf_sa_service *service,
		  u64 components)
{
	struct ibmf_sa_reply *reply;

	/* A key belongs to a name, and the SA checks them together. */
	if (memchr_inv(service->key, 0, sizeof(service->key)))
		components |= COMP_KEY | COMP_NAME;
	reply = ask(sa, method, service, components);
	ibmf_sa_reply_free(reply);
	return PTR_ERR_OR_ZERO(reply);
}

int ibmf_sa_add_service(struct ibmf_sa *sa, const struct ibmf_sa_service *service)
{
	return change(sa, IB_MGMT_METHOD_SET, service,
		      COMP_IDENTITY | COMP_LEASE | COMP_NAME | COMP_DATA);
}
EXPORT_SYMBOL_GPL(ibmf_sa_add_service);

int ibmf_sa_delete_service(struct ibmf_sa *sa, const struct ibmf_sa_service *service)
{
	return change(sa, IB_SA_METHOD_DELETE, service, COMP_IDENTITY);
}
EXPORT_SYMBOL_GPL(ibmf_sa_delete_service);
