// SPDX-License-Identifier: GPL-2.0-only
/* Any reply from an SA: its records are long enough, and inside it. */
#include "drivers/sa/wire.c"
#include "fuzz.h"

void fuzz(struct input *input)
{
	struct sa_expected expected;
	struct sa_records records;
	const u8 *mad;
	size_t len;

	expected.method = fuzz_number(input, 1);
	expected.attr_id = fuzz_number(input, 1);
	expected.min_record_size = fuzz_number(input, 1);
	len = input->len;
	mad = fuzz_bytes(input, len);
	if (ibmf_sa_parse(mad, len, &expected, &records))
		REQUIRE(!records.count);
	if (!records.count)
		return;
	REQUIRE(records.size && records.size >= expected.min_record_size);
	REQUIRE(records.first > mad && records.first + records.count * records.size <= mad + len);
}
