// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "fabric_records.h"

#define NODE_TYPE_SWITCH	2
#define MELLANOX		0x0002c9
/* A record starts with a LID, and for a port with its number. */
#define RECORD_ID_SIZE		4
#define NODE_INFO_SIZE		40
#define LINK_RECORD_SIZE	6
#define EXT_SPEEDS_DISABLED	30

/* A field, by its place in bits as the specification gives it. */
static uint64_t field(const uint8_t *bytes, unsigned int start, unsigned int width)
{
	unsigned int end = start + width;
	uint64_t value = 0;

	for (unsigned int i = start / 8; i * 8 < end; i++)
		value = value << 8 | bytes[i];
	return value >> (-end % 8) & UINT64_MAX >> (64 - width);
}

/* From ConnectX-3 and SwitchX to the HDR generation, after which FDR10 was dropped. */
static bool may_have_fdr10(uint32_t vendor, uint16_t device)
{
	return vendor == MELLANOX &&
	       ((device >= 0x1003 && device <= 0x101b) || (device >= 0xc738 && device <= 0xd2f0));
}

void parse_node_info(const uint8_t *bytes, struct node_record *record)
{
	*record = (struct node_record) {
		.is_switch = field(bytes, 16, 8) == NODE_TYPE_SWITCH,
		.port_count = field(bytes, 24, 8),
		.guid = field(bytes, 96, 64),
		.port_guid = field(bytes, 160, 64),
		.port = field(bytes, 288, 8),
		.may_have_fdr10 = may_have_fdr10(field(bytes, 296, 24), field(bytes, 240, 16)),
	};
}

void parse_port_info(const uint8_t *bytes, struct port_info *info)
{
	uint8_t ext_enabled = field(bytes, 507, 5);

	if (ext_enabled == EXT_SPEEDS_DISABLED)
		ext_enabled = 0;
	/* All ones in an enabled mask stand for whatever is supported. */
	*info = (struct port_info) {
		.lid = field(bytes, 128, 16),
		.capabilities = field(bytes, 160, 32),
		.capabilities2 = field(bytes, 480, 16),
		.state = field(bytes, 260, 4),
		.width = { field(bytes, 248, 8), field(bytes, 232, 8) & field(bytes, 240, 8) },
		.speed = { field(bytes, 280, 4), field(bytes, 284, 4) & field(bytes, 256, 4) },
		.ext_speed = { field(bytes, 496, 4), ext_enabled & field(bytes, 500, 4) },
		.ext_speed2 = { field(bytes, 449, 2), field(bytes, 453, 3) & field(bytes, 451, 2) },
	};
}

void parse_extended_port_info(const uint8_t *bytes, struct port_info *info)
{
	info->vendor_speed.active = field(bytes, 120, 8);
	info->vendor_speed.enabled = field(bytes, 88, 8) & field(bytes, 56, 8);
}

bool parse_node_record(const uint8_t *bytes, size_t size, struct node_record *record)
{
	if (size < RECORD_ID_SIZE + NODE_INFO_SIZE + ATTRIBUTE_SIZE)
		return false;
	parse_node_info(bytes + RECORD_ID_SIZE, record);
	record->lid = field(bytes, 0, 16);
	memcpy(record->description, bytes + RECORD_ID_SIZE + NODE_INFO_SIZE, ATTRIBUTE_SIZE);
	return true;
}

bool parse_link_record(const uint8_t *bytes, size_t size, struct link_end ends[2])
{
	if (size < LINK_RECORD_SIZE)
		return false;
	ends[0] = (struct link_end) { field(bytes, 0, 16), field(bytes, 16, 8) };
	ends[1] = (struct link_end) { field(bytes, 32, 16), field(bytes, 24, 8) };
	return true;
}

bool parse_port_record(const uint8_t *bytes, size_t size, struct link_end *port,
		       struct port_info *info)
{
	/* An older SA's PortInfo ends before the extended speeds. */
	uint8_t attribute[ATTRIBUTE_SIZE] = {};
	const size_t oldest = RECORD_ID_SIZE + 52;

	if (size < oldest)
		return false;
	size -= RECORD_ID_SIZE;
	memcpy(attribute, bytes + RECORD_ID_SIZE, size < ATTRIBUTE_SIZE ? size : ATTRIBUTE_SIZE);
	*port = (struct link_end) { field(bytes, 0, 16), field(bytes, 16, 8) };
	parse_port_info(attribute, info);
	return true;
}
