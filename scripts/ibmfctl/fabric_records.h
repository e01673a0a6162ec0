/* SPDX-License-Identifier: GPL-2.0-only */
/* The SA's NodeRecords and LinkRecords. No I/O, and no allocation. */
#ifndef FABRIC_RECORDS_H
#define FABRIC_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NODE_RECORD	0x11
#define LINK_RECORD	0x20

/* There is one for each switch, and one for each port of any other node. */
struct node_record {
	uint64_t guid;
	uint64_t port_guid;
	uint16_t lid;
	uint8_t port;
	bool is_switch;
	char description[65];
};

struct link_end {
	uint16_t lid;
	uint8_t port;
};

/* These return false if @size is too small for such a record. */
bool parse_node_record(const uint8_t *bytes, size_t size, struct node_record *record);
bool parse_link_record(const uint8_t *bytes, size_t size, struct link_end ends[2]);

#endif
