/* SPDX-License-Identifier: GPL-2.0-only */
/* The SA's records, and the attributes in them. No I/O, and no allocation. */
#ifndef FABRIC_RECORDS_H
#define FABRIC_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NODE_RECORD	0x11
#define PORT_RECORD	0x12
#define LINK_RECORD	0x20

/* The length of an SMP's attribute. */
#define ATTRIBUTE_SIZE	64

/* There is one for each switch, and one for each port of any other node. */
struct node_record {
	uint64_t guid;
	uint64_t port_guid;
	uint16_t lid;
	uint8_t port;
	uint8_t port_count;
	bool is_switch;
	/* It knows Mellanox's ExtendedPortInfo, which alone tells FDR10 from QDR. */
	bool may_have_fdr10;
	char description[65];
};

struct link_end {
	uint16_t lid;
	uint8_t port;
};

/* Bit masks, in the codes of PortInfo. */
struct link_modes {
	uint8_t active;
	uint8_t enabled;
};

struct port_info {
	uint32_t capabilities;
	uint16_t capabilities2;
	uint16_t lid;
	uint8_t state;
	struct link_modes width;
	struct link_modes speed;
	struct link_modes ext_speed;
	struct link_modes ext_speed2;
	/* From ExtendedPortInfo. */
	struct link_modes vendor_speed;
};

/* These take ATTRIBUTE_SIZE bytes. */
void parse_node_info(const uint8_t *bytes, struct node_record *record);
void parse_port_info(const uint8_t *bytes, struct port_info *info);
void parse_extended_port_info(const uint8_t *bytes, struct port_info *info);

/* These return false if @size is too small for such a record. */
bool parse_node_record(const uint8_t *bytes, size_t size, struct node_record *record);
bool parse_link_record(const uint8_t *bytes, size_t size, struct link_end ends[2]);
bool parse_port_record(const uint8_t *bytes, size_t size, struct link_end *port,
		       struct port_info *info);

#endif
