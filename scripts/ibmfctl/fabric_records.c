// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <string.h>

#include <linux/types.h>

#include "fabric_records.h"

#define NODE_TYPE_SWITCH 2

struct wire_node {
	__be16 lid;
	__u8 reserved[2];
	__u8 versions[2];
	__u8 type;
	__u8 ports;
	__be64 system_guid;
	__be64 guid;
	__be64 port_guid;
	__u8 model[8];
	__u8 port;
	__u8 vendor[3];
	char description[64];
};

/* Without the padding at the struct's end. */
#define NODE_SIZE (offsetof(struct wire_node, description) + 64)

struct wire_link {
	__be16 from_lid;
	__u8 from_port;
	__u8 to_port;
	__be16 to_lid;
};

bool parse_node_record(const uint8_t *bytes, size_t size, struct node_record *record)
{
	struct wire_node wire;

	if (size < NODE_SIZE)
		return false;
	memcpy(&wire, bytes, NODE_SIZE);
	*record = (struct node_record) {
		.guid = be64toh(wire.guid),
		.port_guid = be64toh(wire.port_guid),
		.lid = be16toh(wire.lid),
		.port = wire.port,
		.is_switch = wire.type == NODE_TYPE_SWITCH,
	};
	memcpy(record->description, wire.description, sizeof(wire.description));
	return true;
}

bool parse_link_record(const uint8_t *bytes, size_t size, struct link_end ends[2])
{
	struct wire_link wire;

	if (size < sizeof(wire))
		return false;
	memcpy(&wire, bytes, sizeof(wire));
	ends[0] = (struct link_end) { be16toh(wire.from_lid), wire.from_port };
	ends[1] = (struct link_end) { be16toh(wire.to_lid), wire.to_port };
	return true;
}
