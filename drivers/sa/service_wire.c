// SPDX-License-Identifier: GPL-2.0-only
/* ServiceRecord on the wire. This file does no I/O, and builds in user space too. */
#include "service_wire.h"

void sa_put_service(struct sa_service_record *record, const struct ibmf_sa_service *service)
{
	*record = (struct sa_service_record){
		.id = cpu_to_be64(service->id),
		.pkey = cpu_to_be16(service->pkey ?: IB_DEFAULT_PKEY_FULL),
		.lease = cpu_to_be32(service->lease ?: IBMF_SA_LEASE_FOREVER),
	};
	memcpy(record->gid, &service->gid, sizeof(record->gid));
	memcpy(record->key, service->key, sizeof(record->key));
	/* OpenSM compares all of a name's bytes, so those after its end must be zeroes. */
	memcpy(record->name, service->name, strnlen(service->name, sizeof(record->name)));
	memcpy(record->data8, service->data8, sizeof(record->data8));
	for (size_t i = 0; i < ARRAY_SIZE(service->data16); i++)
		record->data16[i] = cpu_to_be16(service->data16[i]);
	for (size_t i = 0; i < ARRAY_SIZE(service->data32); i++)
		record->data32[i] = cpu_to_be32(service->data32[i]);
	for (size_t i = 0; i < ARRAY_SIZE(service->data64); i++)
		record->data64[i] = cpu_to_be64(service->data64[i]);
}

void sa_parse_service(const struct sa_service_record *record, struct ibmf_sa_service *service)
{
	*service = (struct ibmf_sa_service){
		.id = be64_to_cpu(record->id),
		.pkey = be16_to_cpu(record->pkey),
		.lease = be32_to_cpu(record->lease),
	};
	memcpy(&service->gid, record->gid, sizeof(record->gid));
	memcpy(service->key, record->key, sizeof(record->key));
	memcpy(service->name, record->name, sizeof(record->name));
	memcpy(service->data8, record->data8, sizeof(record->data8));
	for (size_t i = 0; i < ARRAY_SIZE(service->data16); i++)
		service->data16[i] = be16_to_cpu(record->data16[i]);
	for (size_t i = 0; i < ARRAY_SIZE(service->data32); i++)
		service->data32[i] = be32_to_cpu(record->data32[i]);
	for (size_t i = 0; i < ARRAY_SIZE(service->data64); i++)
		service->data64[i] = be64_to_cpu(record->data64[i]);
}
