/* SPDX-License-Identifier: GPL-2.0-only */
/* For harnesses of both kinds, so it relies on neither the kernel's headers nor the C library's. */
#ifndef FUZZ_H
#define FUZZ_H

/* What is left of the fuzzer's bytes. */
struct input {
	const unsigned char *bytes;
	unsigned long len;
};

/* Each harness defines this. */
void fuzz(struct input *input);

/* Past the input's end, these two give zeroes. A number is big-endian. */
unsigned long long fuzz_number(struct input *input, unsigned int bytes);
/* Exactly @len long, so that the sanitizer sees any overrun. It lasts until fuzz() returns. */
void *fuzz_bytes(struct input *input, unsigned long len);

void fuzz_fail(const char *file, int line, const char *condition);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

#endif
