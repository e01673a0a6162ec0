// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "mad_names.h"
#include "query.h"

enum {
	OPTION_PEER = 0x300, OPTION_DIRECTION, OPTION_NUMERIC, OPTION_NAME_MAP, OPTION_CLASS,
	OPTION_ATTR,
};

struct port_names {
	const char *port;
	struct lid_names *lids;
	struct port_names *next;
};

/* A LID in hex, or an address written out in full, must match the form in which it is shown. */
static char *peer_as_shown(char *text)
{
	char shown[INET6_ADDRSTRLEN], *end;
	unsigned long lid = strtoul(text, &end, 16);
	struct in6_addr gid;

	if (!strncasecmp(text, "0x", 2) && !*end)
		return format("%lu", lid);
	if (inet_pton(AF_INET6, text, &gid) != 1)
		return text;
	if (IN6_IS_ADDR_V4MAPPED(&gid))
		return format("%s", inet_ntop(AF_INET, &gid.s6_addr32[3], shown, sizeof(shown)));
	return format("%s", inet_ntop(AF_INET6, &gid, shown, sizeof(shown)));
}

static error_t parse_naming(int key, char *arg, struct argp_state *state)
{
	struct query *query = state->input;

	if (key == OPTION_NUMERIC)
		query->numeric = true;
	else if (key == OPTION_NAME_MAP)
		name_map_read(&query->map, arg);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option naming_options[] = {
	{ .name = "numeric", .key = OPTION_NUMERIC, .doc = "Do not ask the SA for nodes' names" },
	{ .name = "node-name-map", .key = OPTION_NAME_MAP, .arg = "FILE",
	  .doc = "Name nodes by this file, whose lines are: GUID \"name\"" },
	{}
};

const struct argp naming_argp = { .options = naming_options, .parser = parse_naming };

static error_t parse_query(int key, char *arg, struct argp_state *state)
{
	struct query *query = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &query->selection;
		state->child_inputs[1] = &query->selection;
		state->child_inputs[2] = &query->json;
		state->child_inputs[3] = query;
		break;
	case OPTION_PEER:
		patterns_add(&query->peers, peer_as_shown(arg));
		break;
	case OPTION_DIRECTION:
		if (strcasecmp(arg, "in") && strcasecmp(arg, "out"))
			argp_error(state, "the direction is in or out, not '%s'",
				   text_for_terminal(arg));
		query->direction = arg;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option query_options[] = {
	{ .name = "peer", .key = OPTION_PEER, .arg = "PEER",
	  .doc = "Only this LID, route, address or node; repeatable, with wildcards" },
	{ .name = "direction", .key = OPTION_DIRECTION, .arg = "WAY",
	  .doc = "Only what comes in, or what goes out" },
	{}
};

const struct argp query_argp = {
	.options = query_options,
	.parser = parse_query,
	.children = (const struct argp_child[]) {
		{ .argp = &port_argp }, { .argp = &name_argp }, { .argp = &json_argp },
		{ .argp = &naming_argp }, {}
	},
};

/* A number is kept in decimal, and a name as it is. */
static char *subject_word(const struct argp_state *state, char *word, bool is_class)
{
	const char *option = is_class ? "--class" : "--attr";

	if (isdigit((unsigned char)*word))
		return format("%" PRIu64, arg_number(state, option, word, 0,
						     is_class ? UINT8_MAX : UINT16_MAX));
	if (!(is_class ? is_class_word(word) : is_attr_word(word)))
		argp_error(state, "%s takes a number or a name such as %s, not '%s'", option,
			   is_class ? "SA, SMP, Perf or CM" : "PathRecord or PortInfo",
			   text_for_terminal(word));
	return word;
}

static error_t parse_subject(int key, char *arg, struct argp_state *state)
{
	struct query *query = state->input;
	bool is_class = key == OPTION_CLASS;

	if (!is_class && key != OPTION_ATTR)
		return ARGP_ERR_UNKNOWN;
	while (arg)
		patterns_add(is_class ? &query->classes : &query->attrs,
			     subject_word(state, strsep(&arg, ","), is_class));
	return 0;
}

static const struct argp_option subject_options[] = {
	{ .name = "class", .key = OPTION_CLASS, .arg = "LIST",
	  .doc = "Only these classes, by number or as SA, SMP, Perf, CM" },
	{ .name = "attr", .key = OPTION_ATTR, .arg = "LIST",
	  .doc = "Only these attributes, by number or as PathRecord" },
	{}
};

const struct argp subject_argp = { .options = subject_options, .parser = parse_subject };

static bool has_subject(const struct patterns *words, const struct record *record, bool is_class)
{
	int number = is_class ? record->mgmt_class : record->attr;

	for (size_t i = 0; i < words->count && number != ABSENT; i++) {
		const char *word = words->items[i];

		if (isdigit((unsigned char)*word) ? atoi(word) == number :
		    is_class ? class_is_called(number, word) :
			       attr_is_called(record->mgmt_class, number, word))
			return true;
	}
	return !words->count;
}

static bool has_peer(struct query *query, const struct record *record)
{
	const char *node;

	if (!query->peers.count || (record->peer && patterns_match(&query->peers, record->peer)))
		return true;
	node = query_node(query, record);
	return node && patterns_match(&query->peers, node);
}

bool query_wants(struct query *query, const struct record *record)
{
	return selection_has_name(&query->selection, record->owner ?: "") &&
	       (!query->direction ||
		!strcasecmp(query->direction, query_direction(record) ?: "")) &&
	       has_subject(&query->classes, record, true) &&
	       has_subject(&query->attrs, record, false) && has_peer(query, record);
}

struct snapshot *query_ports(struct query *query)
{
	struct snapshot *ports = snapshot_take(&query->selection, PART_NAMES_ONLY);
	enum status status = snapshot_complain(ports);

	if (status)
		exit(status);
	snapshot_warn_if_blind(ports);
	return ports;
}

int query_try_fetch(struct query *query, const struct snapshot *ports,
		    enum ibmf_genl_command command, struct records *records)
{
	struct netlink *netlink = ports->ports ? netlink_open() : NULL;
	struct records all = {};
	int cause = netlink || !ports->ports ? 0 : errno;

	for (const struct port *port = ports->ports; port && !cause; port = port->next)
		cause = netlink_dump(netlink, port->dir.name, command, false, 0, &all);
	netlink_close(netlink);
	for (size_t i = 0; i < all.count; i++)
		if (query_wants(query, &all.items[i]))
			records_add(records, &all.items[i]);
	records_free(&all);
	return cause;
}

void query_fetch(struct query *query, const struct snapshot *ports, enum ibmf_genl_command command,
		 struct records *records)
{
	int cause = query_try_fetch(query, ports, command, records);

	if (cause)
		netlink_fail(cause);
}

static struct port_names *names_of(const struct query *query, const char *port)
{
	struct port_names *names = query->names;

	while (names && names->port != port)
		names = names->next;
	return names;
}

const struct lid_names *query_learn_nodes(struct query *query, const char *port)
{
	struct port_names *names = names_of(query, port);

	if (!names) {
		names = must(malloc(sizeof(*names)));
		*names = (struct port_names) {
			.port = port,
			.lids = query->numeric ? NULL : lid_names_fetch(port, &query->map),
			.next = query->names,
		};
		query->names = names;
	}
	return names->lids;
}

void query_relearn_nodes(struct query *query, const char *port)
{
	struct port_names *names = names_of(query, port);

	if (names && !query->numeric)
		names->lids = lid_names_update(names->lids, port, &query->map);
	else
		query_learn_nodes(query, port);
}

const char *query_node(struct query *query, const struct record *record)
{
	unsigned long lid;
	uint64_t gid[2];
	char *end;

	if (!record->peer || !record->via)
		return NULL;
	/* Any other GID is a multicast group's, or a RoCE address. */
	if ((record->event == IBMF_LOG_GID_IN_SERVICE ||
	     record->event == IBMF_LOG_GID_OUT_OF_SERVICE) &&
	    inet_pton(AF_INET6, record->peer, gid) == 1)
		return lid_names_find_port(query_learn_nodes(query, record->via), be64toh(gid[1]));
	lid = strtoul(record->peer, &end, 10);
	return *end || !lid ? NULL : lid_names_find(query_learn_nodes(query, record->via), lid);
}

void query_print_node(struct query *query, const struct record *record)
{
	const char *node = query_node(query, record);

	if (node)
		print_text(" %s", node);
	printf(node ? " (%s)" : " %s", record->peer ?: "?");
}

void query_print_peer(struct query *query, const struct record *record)
{
	fputs(record->inbound ? " <-" : " ->", stdout);
	query_print_node(query, record);
}

const char *query_user(const struct record *record)
{
	static const char *last_name;
	static int64_t last_uid;
	struct passwd *user;
	char number[24];

	if (record->uid == ABSENT)
		return record->other ? NULL : "kernel";
	/* Asking can be a trip to a directory server, and most rows are of one user. */
	if (!last_name || record->uid != last_uid) {
		user = getpwuid(record->uid);
		snprintf(number, sizeof(number), "%" PRId64, record->uid);
		last_name = intern(user ? user->pw_name : number);
		last_uid = record->uid;
	}
	return last_name;
}

const char *query_direction(const struct record *record)
{
	return record->inbound == ABSENT ? NULL : record->inbound ? "in" : "out";
}

static void add_text(struct json_object *object, const char *key, const char *raw)
{
	if (raw)
		json_add_text(object, key, raw);
	else
		json_add_null(object, key);
}

static void add_number(struct json_object *object, const char *key, int64_t value)
{
	if (value != ABSENT)
		json_add_u64(object, key, value);
	else
		json_add_null(object, key);
}

static void add_service(struct json_object *object, const struct record *record)
{
	char buffer[NAME_SIZE];

	if (record->has_service && service_port(record->service) >= 0)
		json_add_u64(object, "service", service_port(record->service));
	else
		add_text(object, "service",
			 record->has_service ? service_text(buffer, record->service) : NULL);
}

void query_json_keys(struct query *query, struct json_object *object, const struct record *record,
		     unsigned int keys)
{
	const char *node = keys & KEY_PEER ? query_node(query, record) : NULL;

	if (keys & KEY_PORT)
		add_text(object, "port", record->port);
	if (keys & KEY_OWNER)
		add_text(object, "owner", record->other ? OTHERS : record->owner);
	if (keys & KEY_UID)
		add_number(object, "uid", record->uid);
	if (keys & KEY_CGROUP)
		add_text(object, "cgroup", record->cgroup);
	if (keys & KEY_DIRECTION)
		add_text(object, "direction", query_direction(record));
	if (keys & KEY_PEER)
		add_text(object, "peer", record->peer);
	if (node)
		json_add_text(object, "node", node);
	if (keys & KEY_CLASS)
		add_number(object, "class", record->mgmt_class);
	if (keys & KEY_METHOD)
		add_number(object, "method", record->method);
	if (keys & KEY_ATTR)
		add_number(object, "attr", record->attr);
	if (keys & KEY_SERVICE)
		add_service(object, record);
	if (record->other)
		json_add_bool(object, "other", true);
}
