/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBMF_SA_WIRE_H
#define IBMF_SA_WIRE_H

#include <linux/types.h>

/* What a reply must fit. */
struct sa_expected {
	size_t min_record_size;
	u16 attr_id;
	u8 method;
};

/* Records, one after the other, inside the reply. */
struct sa_records {
	const u8 *first;
	size_t size;
	size_t count;
};

int ibmf_sa_parse(const u8 *mad, size_t len, const struct sa_expected *expected,
		  struct sa_records *records);

#endif
