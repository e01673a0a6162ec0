// SPDX-License-Identifier: GPL-2.0-only
/* What lies between libFuzzer and a harness. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

static void *blocks[16];
static size_t block_count;

void fuzz_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: it is not true that %s\n", file, line, condition);
	abort();
}

unsigned long long fuzz_number(struct input *input, unsigned int bytes)
{
	unsigned long long value = 0;

	while (bytes--) {
		value <<= 8;
		if (input->len) {
			value |= *input->bytes++;
			input->len--;
		}
	}
	return value;
}

void *fuzz_bytes(struct input *input, unsigned long len)
{
	size_t used = len < input->len ? len : input->len;
	void *block = calloc(len, 1);

	REQUIRE(block && block_count < sizeof(blocks) / sizeof(*blocks));
	blocks[block_count++] = block;
	memcpy(block, input->bytes, used);
	input->bytes += used;
	input->len -= used;
	return block;
}

int LLVMFuzzerTestOneInput(const unsigned char *bytes, size_t len)
{
	fuzz(&(struct input){ bytes, len });
	while (block_count)
		free(blocks[--block_count]);
	return 0;
}
