/* SPDX-License-Identifier: GPL-2.0-only */
/* The SA's tables, through /dev/ibmf_pm. */
#ifndef FABRIC_TABLE_H
#define FABRIC_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns false for a malformed record. */
typedef bool record_fn(const uint8_t *bytes, size_t size, void *context);

/* Calls @take for each record of an attribute. @fd has been bound. Returns 0 or an errno. */
int fabric_read_table(int fd, uint16_t attr_id, record_fn *take, void *context);

#endif
