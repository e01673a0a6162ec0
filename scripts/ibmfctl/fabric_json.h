/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Lines of JSON about ports, written straight to standard output. Building them as json-c objects
 * takes as long as reading the fabric, so json-c only quotes other people's text.
 */
#ifndef FABRIC_JSON_H
#define FABRIC_JSON_H

#include "fabric.h"

/* Starts a line with which port it is, and its status. */
void line_begin(const struct fabric_port *port);
void line_end(void);

/* A @key needs no quoting, and is NULL inside an array. @bracket is one of {, [, } and ]. */
void line_open(const char *key, char bracket);
void line_close(char bracket);
void line_number(const char *key, uint64_t value);
/* These write null for NULL or 0. */
void line_text(const char *key, const char *raw);
void line_guid(const char *key, uint64_t guid);
void line_lid(uint16_t lid);
/* An array of the names of the counters in @mask. */
void line_counter_names(const char *key, uint64_t mask);

#endif
