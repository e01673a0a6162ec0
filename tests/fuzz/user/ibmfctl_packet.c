// SPDX-License-Identifier: GPL-2.0-only
/* Any packet that a capture shows: nothing past its end is read, and a short one says so. */
#include "scripts/ibmfctl/mad_decode.c"
#include "scripts/ibmfctl/mad_names.c"
#include "fuzz.h"

void fuzz(struct input *input)
{
	static const uint8_t known[] = { CLASS_SMP, CLASS_SA, CLASS_PERF, CLASS_CM };
	uint8_t form = fuzz_number(input, 1);
	size_t len = form & 1 ? MAD_SIZE : fuzz_number(input, 1);
	uint8_t *mad = fuzz_bytes(input, len);
	struct decoded_mad decoded;

	/* Otherwise few inputs would get past the header. */
	if (form & 2 && len >= MAD_HEADER) {
		mad[0] = 1;
		mad[1] = known[form >> 6];
		mad[4] = 0;
		mad[5] = 0;
		mad[16] = 0;
	}
	REQUIRE(decode_mad(&decoded, mad, len) == (len >= MAD_HEADER));
	if (len < MAD_HEADER)
		return;
	REQUIRE(memchr(decoded.details, 0, sizeof(decoded.details)));
	REQUIRE(len == MAD_SIZE || mad[0] != 1 || strstr(decoded.details, "truncated"));
}
