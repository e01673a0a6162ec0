/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_SA_SERVICE_WIRE_H
#define IBMF_SA_SERVICE_WIRE_H

#include <rdma/ibmf_sa.h>

struct sa_service_record {
	__be64 id;
	u8 gid[16];
	__be16 pkey;
	__be16 reserved;
	__be32 lease;
	u8 key[16];
	char name[IBMF_SA_SERVICE_NAME_LEN];
	u8 data8[16];
	__be16 data16[8];
	__be32 data32[4];
	__be64 data64[2];
} __packed;

/* The first fills in the defaults. */
void sa_put_service(struct sa_service_record *record, const struct ibmf_sa_service *service);
void sa_parse_service(const struct sa_service_record *record, struct ibmf_sa_service *service);

#endif
