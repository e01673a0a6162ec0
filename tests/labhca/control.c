// SPDX-License-Identifier: GPL-2.0-only
/* The commands, "CARD[:PORT] COMMAND ARGUMENT..", that Documentation/labhca.rst lists. */
#include <linux/inet.h>
#include <rdma/ib_cache.h>

#include "ibmf_hex.h"
#include "labhca.h"

/* Parsing goes on after a mistake and @err remembers it, so a command checks once, then acts. */
struct cmdline {
	const char *name;
	char *words;
	int err;
	struct lab_hca *hca;
	struct lab_port *port;
};

static char *next_word(struct cmdline *req)
{
	char *word;

	do
		word = strsep(&req->words, " \t\n");
	while (word && !*word);
	return word;
}

static u32 to_number(struct cmdline *req, const char *word, u32 max)
{
	u32 value;

	if (word && !kstrtou32(word, 0, &value) && value <= max)
		return value;
	req->err = -EINVAL;
	return 0;
}

static u32 number(struct cmdline *req, u32 max)
{
	return to_number(req, next_word(req), max);
}

static u32 optional_number(struct cmdline *req, u32 max, u32 otherwise)
{
	const char *word = next_word(req);

	return word ? to_number(req, word, max) : otherwise;
}

static u32 to_choice(struct cmdline *req, const char *word, const char *const *names, size_t count)
{
	int index = word ? match_string(names, count, word) : -EINVAL;

	if (index >= 0)
		return index;
	req->err = index;
	return 0;
}

static union ib_gid to_gid(struct cmdline *req, const char *word)
{
	union ib_gid gid = {};

	if (!word || !in6_pton(word, -1, gid.raw, -1, NULL))
		req->err = -EINVAL;
	return gid;
}

static struct lab_trigger trigger(struct cmdline *req)
{
	struct lab_trigger trigger = { .count = number(req, U32_MAX) };

	trigger.skip = optional_number(req, U32_MAX, 0);
	return trigger;
}

static int end_of_line(struct cmdline *req)
{
	if (next_word(req))
		req->err = -EINVAL;
	return req->err;
}

static void parse_types(struct cmdline *req, char *list, struct lab_options *options)
{
	static const char *const names[] = { "ib", "noqp0", "qp0", "opa", "nomad", "grh" };
	static const u32 caps[] = {
		RDMA_CORE_PORT_IBA_IB,
		RDMA_CORE_PORT_IBA_IB & ~RDMA_CORE_CAP_IB_SMI,
		RDMA_CORE_CAP_PROT_IB | RDMA_CORE_CAP_IB_MAD | RDMA_CORE_CAP_IB_SMI,
		RDMA_CORE_PORT_INTEL_OPA,
		RDMA_CORE_CAP_PROT_IB,
		RDMA_CORE_PORT_IBA_IB | RDMA_CORE_CAP_IB_GRH_REQUIRED,
	};

	options->nr_types = 0;
	do
		options->types[options->nr_types++] =
			caps[to_choice(req, strsep(&list, ","), names, ARRAY_SIZE(names))];
	while (list && options->nr_types < ARRAY_SIZE(options->types));
	if (list)
		req->err = -E2BIG;
}

static int do_add(struct cmdline *req)
{
	struct lab_options options = {};
	char *value;

	while ((value = next_word(req))) {
		const char *key = strsep(&value, "=");

		if (!strcmp(key, "ports"))
			options.ports = to_number(req, value, LAB_MAX_PORTS);
		else if (!strcmp(key, "vectors"))
			options.vectors = to_number(req, value, LAB_MAX_VECTORS);
		else if (!strcmp(key, "type"))
			parse_types(req, value, &options);
		else if (!strcmp(key, "switch") && !value)
			options.is_switch = true;
		else if (!strcmp(key, "irdma") && !value)
			options.is_irdma = true;
		else
			return -EINVAL;
	}
	return req->err ?: lab_add(req->name, &options);
}

static int do_remove(struct cmdline *req)
{
	int err = end_of_line(req);

	if (!err)
		lab_remove(req->hca);
	return err;
}

static int do_cable(struct cmdline *req)
{
	struct lab_hca *peer = lab_find(next_word(req) ?: "");

	return end_of_line(req) ?: peer ? lab_cable(req->hca, peer) : -ENODEV;
}

static int do_plug(struct cmdline *req)
{
	return end_of_line(req) ?: lab_plug(req->hca);
}

static int do_unplug(struct cmdline *req)
{
	return end_of_line(req) ?: lab_unplug(req->hca);
}

static int do_fail(struct cmdline *req)
{
	char *list = next_word(req);
	struct lab_trigger fail = trigger(req);
	u32 errno = optional_number(req, MAX_ERRNO, EIO);
	unsigned long verbs = 0;

	if (list && !strcmp(list, "any"))
		verbs = GENMASK(LAB_VERBS - 1, 0);
	else
		while (list)
			verbs |= BIT(to_choice(req, strsep(&list, ","), lab_verb_names, LAB_VERBS));
	if (end_of_line(req) || !errno)
		return -EINVAL;
	spin_lock_irq(&lab_lock);
	req->hca->fail = fail;
	req->hca->fail_errno = errno;
	WRITE_ONCE(req->hca->failing, verbs);
	spin_unlock_irq(&lab_lock);
	return 0;
}

static int do_reregister(struct cmdline *req)
{
	int err = end_of_line(req);

	if (!err)
		lab_raise(req->port, IB_EVENT_CLIENT_REREGISTER);
	return err;
}

static void parse_field(struct cmdline *req, char *value, struct lab_header *header,
			struct ib_grh *grh, u8 *mad)
{
	const char *key = strsep(&value, "=");
	size_t digits = value ? strlen(value) : 0;

	if (!strcmp(key, "slid"))
		header->slid = to_number(req, value, U16_MAX);
	else if (!strcmp(key, "dlid"))
		header->dlid = to_number(req, value, U16_MAX);
	else if (!strcmp(key, "sqp"))
		header->sqp = to_number(req, value, GENMASK(23, 0));
	else if (!strcmp(key, "dqp"))
		header->dqp = to_number(req, value, GENMASK(23, 0));
	else if (!strcmp(key, "qkey"))
		header->qkey = to_number(req, value, U32_MAX);
	else if (!strcmp(key, "pkey"))
		header->pkey = to_number(req, value, U16_MAX);
	else if (!strcmp(key, "sl"))
		header->sl = to_number(req, value, 15);
	else if (!strcmp(key, "len"))
		header->len = to_number(req, value, OPA_MGMT_MAD_SIZE);
	else if (!strcmp(key, "sgid"))
		grh->sgid = to_gid(req, value);
	else if (strcmp(key, "mad") || !digits || digits % 2 || digits / 2 > OPA_MGMT_MAD_SIZE ||
		 hex2bin(mad, value, digits / 2))
		req->err = -EINVAL;
}

/* By default the packet is what the peer's QP1 would have sent. */
static int do_inject(struct cmdline *req)
{
	struct lab_header header = {
		.pkey = IB_DEFAULT_PKEY_FULL, .len = IB_MGMT_MAD_SIZE,
		.dqp = 1, .sqp = 1, .qkey = IB_QP1_QKEY,
	};
	struct ib_grh grh = {
		.version_tclass_flow = cpu_to_be32(LAB_GRH_VERSION),
		.next_hdr = LAB_GRH_NEXT_HEADER,
	};
	u8 *mad = kzalloc(OPA_MGMT_MAD_SIZE, GFP_KERNEL);
	struct lab_port *port = req->port;
	char *field;

	if (!mad)
		return -ENOMEM;
	spin_lock_irq(&lab_lock);
	header.dlid = be16_to_cpu(port->now.info.lid);
	header.slid = be16_to_cpu((port->peer ?: port)->now.info.lid);
	grh.dgid = port->now.gids[0];
	spin_unlock_irq(&lab_lock);

	while ((field = next_word(req)))
		parse_field(req, field, &header, &grh, mad);
	if (!req->err)
		lab_receive_buffer(port, &header, rdma_is_zero_gid(&grh.sgid) ? NULL : &grh, mad);
	kfree(mad);
	return req->err;
}

static void set_link(struct ib_port_info *info, enum ib_port_state state,
		     enum ib_port_phys_state physical)
{
	info->linkspeed_portstate = (info->linkspeed_portstate & 0xf0) | state;
	info->portphysstate_linkdown = physical << 4;
}

static bool edit_settings(struct cmdline *req, const char *command, struct lab_settings *now)
{
	u32 index;

	if (!strcmp(command, "down")) {
		set_link(&now->info, IB_PORT_DOWN, IB_PORT_PHYS_STATE_POLLING);
	} else if (!strcmp(command, "up")) {
		set_link(&now->info, IB_PORT_ACTIVE, IB_PORT_PHYS_STATE_LINK_UP);
	} else if (!strcmp(command, "lid")) {
		now->info.lid = cpu_to_be16(number(req, 0xbfff));
	} else if (!strcmp(command, "lmc")) {
		now->info.mkeyprot_resv_lmc = number(req, 7);
	} else if (!strcmp(command, "sm_lid")) {
		now->info.sm_lid = cpu_to_be16(number(req, 0xbfff));
	} else if (!strcmp(command, "pkey")) {
		index = number(req, LAB_PKEYS - 1);
		now->pkeys[index] = cpu_to_be16(number(req, U16_MAX));
	} else if (!strcmp(command, "gid")) {
		index = number(req, LAB_GIDS - 1);
		now->gids[index] = to_gid(req, next_word(req));
		now->info.gid_prefix = now->gids[0].global.subnet_prefix;
	} else {
		return false;
	}
	return true;
}

static bool edit_faults(struct cmdline *req, const char *command, struct lab_faults *faults)
{
	if (!strcmp(command, "send_errors"))
		faults->send_error = trigger(req);
	else if (!strcmp(command, "drop"))
		faults->drop = trigger(req);
	else if (!strcmp(command, "loss"))
		faults->loss = number(req, 100);
	else if (!strcmp(command, "duplicate"))
		faults->duplicate = number(req, 100);
	else if (!strcmp(command, "reorder"))
		faults->reorder = number(req, 100);
	else if (!strcmp(command, "hold_sends"))
		faults->hold_sends = true;
	else if (!strcmp(command, "hold_packets"))
		faults->hold_packets = true;
	else
		return false;
	return true;
}

static int act_on_wire(struct cmdline *req, const char *command)
{
	struct lab_port *port = req->port;
	u32 value;

	if (!strcmp(command, "seed")) {
		value = number(req, U32_MAX);
		if (!end_of_line(req))
			prandom_seed_state(&port->random, value);
	} else if (!strcmp(command, "only")) {
		value = number(req, U8_MAX);
		if (!end_of_line(req))
			port->only_class = value;
	} else if (!strcmp(command, "release_packets")) {
		value = optional_number(req, U32_MAX, U32_MAX);
		if (!end_of_line(req)) {
			port->faults.hold_packets &= value != U32_MAX;
			lab_release_packets(port, value);
		}
	} else if (!strcmp(command, "release_sends") && !end_of_line(req)) {
		port->faults.hold_sends = false;
		lab_release_sends(port);
	} else if (!strcmp(command, "heal") && !end_of_line(req)) {
		lab_heal(port);
	} else {
		return -EINVAL;
	}
	return req->err;
}

/* Edits a copy, so that a mistaken command changes nothing. */
static int edit_port(struct cmdline *req, const char *command)
{
	struct lab_port *port = req->port;
	struct lab_settings settings = port->now;
	struct lab_faults faults = port->faults;
	int err;

	if (edit_settings(req, command, &settings)) {
		if (port->hca->link)
			return -EPERM;
	} else if (!edit_faults(req, command, &faults)) {
		return act_on_wire(req, command);
	}
	err = end_of_line(req);
	if (!err) {
		port->now = settings;
		port->faults = faults;
	}
	return err;
}

static int port_command(struct cmdline *req, const char *command)
{
	int err;

	spin_lock_irq(&lab_lock);
	err = edit_port(req, command);
	lab_port_changed(req->port);
	spin_unlock_irq(&lab_lock);
	lab_announce(req->port);
	return err;
}

static const struct command {
	const char *name;
	int (*run)(struct cmdline *req);
	bool exclusive;		/* changes which cards exist, or their cables */
	bool bridged_too;
} commands[] = {
	{ "add", do_add, .exclusive = true },
	{ "remove", do_remove, .exclusive = true },
	{ "cable", do_cable, .exclusive = true },
	{ "plug", do_plug },
	{ "unplug", do_unplug },
	{ "fail", do_fail, .bridged_too = true },
	{ "reregister", do_reregister, .bridged_too = true },
	{ "inject", do_inject, .bridged_too = true },
};

static int run(struct cmdline *req, const char *port, const char *word, const struct command *cmd)
{
	u32 index;

	if (cmd && cmd->run == do_add)
		return port ? -EINVAL : do_add(req);
	req->hca = lab_find(req->name);
	if (!req->hca)
		return -ENODEV;
	index = port ? to_number(req, port, LAB_MAX_PORTS) - req->hca->ports->num : 0;
	if (req->err || index >= req->hca->nr_ports)
		return -ENODEV;
	req->port = &req->hca->ports[index];
	if (!cmd)
		return port_command(req, word);
	return req->hca->link && !cmd->bridged_too ? -EPERM : cmd->run(req);
}

int lab_command(char *line)
{
	struct cmdline req = { .words = line };
	char *target = next_word(&req), *word = next_word(&req);
	const struct command *cmd = NULL;
	int err;

	if (!word)
		return -EINVAL;
	req.name = strsep(&target, ":");
	for (int i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(commands[i].name, word))
			cmd = &commands[i];

	if (cmd && cmd->exclusive) {
		down_write(&lab_cards_lock);
		err = run(&req, target, word, cmd);
		up_write(&lab_cards_lock);
	} else {
		down_read(&lab_cards_lock);
		err = run(&req, target, word, cmd);
		up_read(&lab_cards_lock);
	}
	/* ib_core updates its cache and calls its clients' event handlers from this queue. */
	flush_workqueue(ib_wq);
	return err;
}
