// SPDX-License-Identifier: GPL-2.0-only
/* What the common attributes say, in a few words. The offsets are those of IBA volume 1. */
#include <arpa/inet.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "mad_decode.h"
#include "mad_names.h"

#define MAD_HEADER	24
#define MAD_SIZE	256
#define SA_MASK		48
#define SA_DATA		56
/* Of an SMP, and of a performance MAD. */
#define DATA		64
#define DESCRIPTION_LEN	64
#define RESPONSE	0x80
#define DIRECTION	0x8000

enum { RMPP_DATA = 1, RMPP_ACK, RMPP_STOP, RMPP_ABORT };

static uint64_t number(const uint8_t *bytes, int len)
{
	uint64_t value = 0;

	while (len--)
		value = value << 8 | *bytes++;
	return value;
}

static unsigned int u16_at(const uint8_t *bytes)
{
	return number(bytes, 2);
}

static __attribute__((format(printf, 2, 3)))
void say(struct decoded_mad *out, const char *template, ...)
{
	size_t used = strlen(out->details);
	va_list args;

	if (used && used + 1 < sizeof(out->details))
		out->details[used++] = ' ';
	va_start(args, template);
	vsnprintf(out->details + used, sizeof(out->details) - used, template, args);
	va_end(args);
}

static void say_gid(struct decoded_mad *out, const char *label, const uint8_t *gid)
{
	char text[INET6_ADDRSTRLEN];

	say(out, "%s=%s", label, inet_ntop(AF_INET6, gid, text, sizeof(text)));
}

static void decode_smp(struct decoded_mad *out, const uint8_t *data)
{
	static const char * const port_states[16] = { "", "down", "init", "armed", "active" };
	static const char * const sm_states[16] = {
		"inactive", "discovering", "standby", "master"
	};
	const char *state;

	switch (out->attr) {
	case 0x02:
		say(out, "trap=%u issuer=%u", u16_at(data + 4), u16_at(data + 6));
		break;
	case 0x10:
		say(out, "\"%.*s\"", DESCRIPTION_LEN, data);
		break;
	case 0x11:
		say(out, "%s guid=0x%016" PRIx64 " ports=%u",
		    data[2] == 2 ? "switch" : data[2] == 3 ? "router" : "CA", number(data + 12, 8),
		    data[3]);
		break;
	case 0x15:
		state = port_states[data[32] & 0xf];
		say(out, "lid=%u sm_lid=%u%s%s", u16_at(data + 16), u16_at(data + 18),
		    state && *state ? " " : "", state ?: "");
		break;
	case 0x20:
		say(out, "guid=0x%016" PRIx64 " priority=%u %s", number(data, 8), data[20] >> 4,
		    sm_states[data[20] & 0xf] ?: "?");
		break;
	}
}

/* A query's fields count only where its component mask says so. */
static void decode_sa(struct decoded_mad *out, const uint8_t *mad)
{
	uint64_t mask = out->method & RESPONSE ? UINT64_MAX : number(mad + SA_MASK, 8);
	const uint8_t *record = mad + SA_DATA;

	if (out->attr == 0x11 && mask & 1) {
		say(out, "lid=%u", u16_at(record));
	} else if (out->attr == 0x35) {
		if (mask & 1 << 3)
			say_gid(out, "sgid", record + 24);
		if (mask & 1 << 2)
			say_gid(out, "dgid", record + 8);
		if (mask & 1 << 5)
			say(out, "slid=%u", u16_at(record + 42));
		if (mask & 1 << 4)
			say(out, "dlid=%u", u16_at(record + 40));
	} else if (out->attr == 0x38) {
		if (mask & 1)
			say_gid(out, "mgid", record);
		if (mask & 1 << 1)
			say_gid(out, "port_gid", record + 16);
	}
}

static void decode_perf(struct decoded_mad *out, const uint8_t *data)
{
	if (out->attr == 0x12 || out->attr == 0x1d)
		say(out, "port=%u", data[1]);
	if (out->attr == 0x12 && out->method & RESPONSE)
		say(out, "symbol_error=%u link_downed=%u port_rcv_errors=%u", u16_at(data + 4),
		    data[7], u16_at(data + 8));
}

static void decode_cm(struct decoded_mad *out, const uint8_t *body)
{
	char buffer[NAME_SIZE];

	if (out->attr < 0x10 || out->attr > 0x1a)
		return;
	say(out, "id=0x%08" PRIx64, number(body, 4));
	if (out->attr == 0x10 || out->attr == 0x17)
		say(out, "service=%s", service_text(buffer, number(body + 8, 8)));
	else if (out->attr == 0x18)
		say(out, "sidr_status=%u", body[4]);
	else
		say(out, "remote_id=0x%08" PRIx64, number(body + 4, 4));
	if (out->attr == 0x12)
		say(out, "reason=\"%s\"", reject_text(buffer, u16_at(body + 10)));
}

static bool has_rmpp(int mgmt_class)
{
	return mgmt_class == CLASS_SA || mgmt_class == 0x06 || mgmt_class == 0x10 ||
	       mgmt_class == 0x12 || (mgmt_class >= 0x30 && mgmt_class <= 0x4f);
}

/* Returns whether the packet begins with a record. */
static bool decode_rmpp(struct decoded_mad *out, const uint8_t *rmpp)
{
	uint64_t segment = number(rmpp + 4, 4), length = number(rmpp + 8, 4);
	char buffer[NAME_SIZE];

	if (!has_rmpp(out->mgmt_class) || !(rmpp[2] & 1))
		return true;
	if (rmpp[1] == RMPP_DATA)
		say(out, "segment=%" PRIu64 "%s", segment, rmpp[2] & 4 ? " last" : "");
	else if (rmpp[1] == RMPP_ACK)
		say(out, "ack=%" PRIu64 " window=%" PRIu64, segment, length);
	else
		say(out, "%s=\"%s\"", rmpp[1] == RMPP_STOP ? "stop" : "abort",
		    rmpp_status_text(buffer, rmpp[3]));
	/* The length includes the SA's header, which is all that an empty table has. */
	return rmpp[1] == RMPP_DATA && segment == 1 && length > SA_DATA - MAD_HEADER - 12;
}

bool decode_mad(struct decoded_mad *out, const uint8_t *mad, size_t len)
{
	bool smp;

	if (len < MAD_HEADER)
		return false;
	*out = (struct decoded_mad) {
		.mgmt_class = mad[1],
		.method = mad[3],
		.status = u16_at(mad + 4) & (mad[1] == CLASS_SMP_DIRECTED ? ~DIRECTION : ~0),
		.tid = number(mad + 8, 8),
		.attr = u16_at(mad + 16),
		.modifier = number(mad + 20, 4),
	};
	/* Omni-Path has other layouts, and only its packets may be shorter. */
	if (mad[0] != 1)
		return true;
	if (len < MAD_SIZE) {
		say(out, "truncated at %zu bytes", len);
		return true;
	}
	if (!decode_rmpp(out, mad + MAD_HEADER) || out->status)
		return true;
	smp = out->mgmt_class == CLASS_SMP || out->mgmt_class == CLASS_SMP_DIRECTED;
	/* A Get carries no data. */
	if (smp && out->method != 0x01)
		decode_smp(out, mad + DATA);
	else if (out->mgmt_class == CLASS_SA)
		decode_sa(out, mad);
	else if (out->mgmt_class == CLASS_PERF)
		decode_perf(out, mad + DATA);
	else if (out->mgmt_class == CLASS_CM)
		decode_cm(out, mad + MAD_HEADER);
	return true;
}
