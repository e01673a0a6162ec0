// SPDX-License-Identifier: GPL-2.0-only
/* Any service record: its name ends, and it goes back on the wire as it came. */
#include "drivers/sa/service_wire.c"
#include "fuzz.h"

void fuzz(struct input *input)
{
	struct sa_service_record *record = fuzz_bytes(input, sizeof(*record)), again;
	struct ibmf_sa_service service;
	size_t len;

	sa_parse_service(record, &service);
	len = strlen(service.name);
	REQUIRE(len <= IBMF_SA_SERVICE_NAME_LEN);
	sa_put_service(&again, &service);

	/* What means nothing is zeroed, and a zero stands for a default. */
	memset(record->name + len, 0, sizeof(record->name) - len);
	record->reserved = 0;
	record->pkey = record->pkey ?: cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	record->lease = record->lease ?: cpu_to_be32(IBMF_SA_LEASE_FOREVER);
	REQUIRE(!memcmp(record, &again, sizeof(again)));
}
