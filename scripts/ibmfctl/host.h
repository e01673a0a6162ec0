/* SPDX-License-Identifier: GPL-2.0-only */
/* Asking the host about itself. Each string that these return lasts until the program ends. */
#ifndef HOST_H
#define HOST_H

#include "ibmfctl.h"

/* sprintf() into such a string. */
const char *phrase(const char *template, ...) __attribute__((format(printf, 1, 2)));
/* @text as one word of a shell command. */
const char *shell_word(const char *text);

bool host_has(const char *path);
/* All of a file but its last newline, or "" if it cannot be read. */
const char *host_text(const char *path);
/* The number that a file begins with, or 0. */
uint64_t host_number(const char *path);
/* The rest of the first line of @text that begins with @key, less leading blanks; or NULL. */
const char *line_after(const char *text, const char *key);
/* The running kernel's. */
const char *host_release(void);

/* What a program prints. Returns NULL if it fails, and then errno is 0 unless it could not run. */
const char *host_run(const char *program, const char *option, const char *argument);
/* The kernel's last message that begins with @prefix and holds one of @parts, or NULL. */
const char *host_logged(const char *prefix, const char * const *parts);

#endif
