// SPDX-License-Identifier: GPL-2.0-only
/* The peers' command lines. Documentation/labhca.rst says what each option means. */
#include <arpa/inet.h>
#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "peer.h"

enum {
	MAD = MAD_REQUEST | MAD_RESPOND | MAD_RAW,
	UD = UD_REQUEST | UD_RESPOND,
	ASKS = MAD_REQUEST | UD_REQUEST,
	SENDS = ASKS | MAD_RAW,
	ALL = MAD | UD,
	FLAG = 0,			/* the maximum of an option that takes no number */
	MAX_PAYLOAD = 128 << 20,	/* past ibmf's limit, so that a test can cross it */
};

struct options opt = {
	.port = 1, .qp = UNSET, .qkey = UMAD_QKEY,
	.base_version = UMAD_BASE_VERSION, .mgmt_class = 0x32, .version = 1, .oui = 0x001405,
	.method = UMAD_METHOD_GET, .attr = 0x0010,
	.count = 1, .depth = 1, .size = UNSET, .reply_size = UNSET,
	.timeout = 10000, .retries = UNSET, .patience = UNSET,
};

static const struct setting {
	const char *name;
	int modes;
	long *value;
	long max;
} settings[] = {
	{ "port", ALL, &opt.port, UINT8_MAX },
	{ "lid", MAD_REQUEST | MAD_RAW, &opt.lid, UINT16_MAX },
	{ "path-bits", MAD_REQUEST | MAD_RAW, &opt.path_bits, INT8_MAX },
	{ "sl", SENDS, &opt.sl, 31 },
	{ "pkey-index", SENDS | UD, &opt.pkey_index, UINT16_MAX },
	{ "gid-index", SENDS, &opt.gid_index, UINT8_MAX },
	{ "qp", SENDS, &opt.qp, 0xffffff },
	{ "qkey", ALL, &opt.qkey, UINT32_MAX },
	{ "base-version", MAD_REQUEST, &opt.base_version, UINT8_MAX },
	{ "class", MAD | ASKS, &opt.mgmt_class, UINT8_MAX },
	{ "version", MAD | ASKS, &opt.version, UINT8_MAX },
	{ "oui", MAD | ASKS, &opt.oui, 0xffffff },
	{ "method", MAD | ASKS, &opt.method, INT8_MAX },
	{ "attr", ASKS, &opt.attr, UINT16_MAX },
	{ "modifier", ASKS, &opt.modifier, UINT32_MAX },
	{ "tid", ASKS, &opt.tid, UINT32_MAX },
	{ "count", ASKS, &opt.count, INT_MAX },
	{ "depth", MAD_REQUEST, &opt.depth, INT_MAX },
	{ "size", ASKS, &opt.size, MAX_PAYLOAD },
	{ "reply-size", MAD_REQUEST | MAD_RESPOND, &opt.reply_size, MAX_PAYLOAD },
	{ "timeout", SENDS, &opt.timeout, INT_MAX },
	{ "retries", MAD | ASKS, &opt.retries, INT_MAX },
	{ "patience", MAD_REQUEST | MAD_RAW, &opt.patience, INT_MAX },
	{ "delay", MAD_RESPOND, &opt.delay, INT_MAX },
	{ "ignore", MAD_RESPOND | UD_RESPOND, &opt.ignore, INT_MAX },
	{ "busy", MAD_RESPOND, &opt.busy, INT_MAX },
	{ "reverse", MAD_RESPOND, &opt.reverse, INT_MAX },
	{ "status", MAD_RESPOND, &opt.status, UINT16_MAX },
	{ "rmpp", MAD_REQUEST | MAD_RESPOND, &opt.rmpp, FLAG },
	{ "plain", MAD_RESPOND, &opt.plain, FLAG },
	{ "one-way", MAD_REQUEST, &opt.one_way, FLAG },
	{ "no-check", ASKS, &opt.no_check, FLAG },
	{ "silent", MAD_RESPOND, &opt.silent, FLAG },
	{ "hold", MAD_RESPOND, &opt.hold, FLAG },
	{ "log", MAD_RESPOND | UD_RESPOND, &opt.log, FLAG },
};

enum { NR_SETTINGS = sizeof(settings) / sizeof(struct setting) };

static void set(const struct setting *setting, const char *text)
{
	char *end;

	if (setting->max == FLAG) {
		*setting->value = 1;
		return;
	}
	*setting->value = strtol(text, &end, 0);
	if (end == text || *end || *setting->value < 0 || *setting->value > setting->max)
		errx(2, "--%s takes a number from 0 to %ld", setting->name, setting->max);
	if (setting->value == &opt.method)
		opt.methods[opt.method / 64] |= 1ULL << opt.method % 64;
}

static void derive_defaults(enum mode mode)
{
	bool smp = opt.mgmt_class == UMAD_CLASS_SUBN_LID_ROUTED ||
		   opt.mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE;
	long room = opt.base_version == OPA_BASE_VERSION ? OPA_MAD_SIZE : MAD_SIZE;

	room -= data_offset(opt.mgmt_class);
	if (opt.qp == UNSET)
		opt.qp = !smp;
	if (opt.size == UNSET)
		opt.size = room;
	if (opt.size > room)
		opt.rmpp = true;
	if (opt.rmpp && (mode & UD || !class_has_rmpp(opt.mgmt_class)))
		errx(2, "there is no RMPP here, and one MAD holds %ld bytes", room);
	/* A responder's retries are those of its RMPP segments. */
	if (opt.retries == UNSET)
		opt.retries = mode == MAD_RESPOND ? 7 : 0;
	if (opt.patience == UNSET)
		opt.patience = opt.timeout * (opt.retries + 1) + 60000;
	if (opt.patience > INT_MAX)
		opt.patience = INT_MAX;
}

/* Returns the arguments that are not options. */
char **parse_options(enum mode mode, int argc, char **argv)
{
	struct option table[NR_SETTINGS + 3] = { { "device", required_argument, NULL, 'd' } };
	struct option *next = table + 1;
	int found;

	if (mode & SENDS)
		*next++ = (struct option){ "gid", required_argument, NULL, 'g' };
	for (int i = 0; i < NR_SETTINGS; i++)
		if (settings[i].modes & mode)
			*next++ = (struct option){
				settings[i].name, settings[i].max != FLAG, NULL, UCHAR_MAX + i,
			};

	while ((found = getopt_long(argc, argv, "d:", table, NULL)) != -1) {
		if (found == 'd') {
			opt.device = optarg;
		} else if (found == 'g') {
			opt.has_gid = true;
			if (inet_pton(AF_INET6, optarg, &opt.gid) != 1)
				errx(2, "--gid takes an address such as fe80::1 or ::ffff:1.2.3.4");
		} else if (found >= UCHAR_MAX) {
			set(&settings[found - UCHAR_MAX], optarg);
		} else {
			exit(2);
		}
	}
	if (!opt.device)
		errx(2, "name a device with -d");
	if (mode & ASKS && !opt.lid && !opt.has_gid)
		errx(2, "name the peer with --lid or --gid");
	if (!opt.depth || !opt.timeout)
		errx(2, "--depth and --timeout are at least 1");
	if (mode != MAD_RAW && argv[optind])
		errx(2, "%s is not an option", argv[optind]);
	derive_defaults(mode);
	setlinebuf(stdout);
	return argv + optind;
}
