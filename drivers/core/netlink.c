// SPDX-License-Identifier: GPL-2.0-only
/*
 * The generic netlink family, and its dumps of a port's records. A dump copies
 * one row at a time and finds its place again by key, so a slow reader holds up
 * no traffic. include/uapi/rdma/ibmf_netlink.h has the contract.
 */
#include "netlink.h"

struct dump {
	struct ibmf_port *port;
	struct ibmf_table *table;
	u8 command;
	bool summary;
	bool begun;			/* so that key is the last row's */
	bool ended;
	struct ibmf_key key;		/* only compared: its actor is not held */
	u64 sequence;
};

static struct genl_family family;

static const struct nla_policy policy[] = {
	[IBMF_A_DEVICE] = { .type = NLA_NUL_STRING, .len = IB_DEVICE_NAME_MAX - 1 },
	[IBMF_A_PORT] = { .type = NLA_U32 },
	[IBMF_A_SUMMARY] = { .type = NLA_FLAG },
	[IBMF_A_SEQUENCE] = { .type = NLA_U64 },
};

/* Other namespaces may share a device, but who talks to whom is only for its own. */
static struct ibmf_port *get_port(struct nlattr **attrs, struct net *net,
				  struct netlink_ext_ack *extack)
{
	struct ibmf_port *port;

	if (!attrs[IBMF_A_DEVICE] || !attrs[IBMF_A_PORT]) {
		NL_SET_ERR_MSG(extack, "a device and a port are required");
		return ERR_PTR(-EINVAL);
	}
	port = ibmf_port_get_by_name(nla_data(attrs[IBMF_A_DEVICE]),
				     nla_get_u32(attrs[IBMF_A_PORT]));
	if (IS_ERR(port) || net_eq(ibmf_port_net(port), net))
		return port;
	ibmf_port_put(port);
	return ERR_PTR(-ENODEV);
}

static int put_uid(struct sk_buff *skb, kuid_t uid, struct user_namespace *user_ns)
{
	return uid_valid(uid) ? nla_put_u32(skb, IBMF_A_UID, from_kuid_munged(user_ns, uid)) : 0;
}

static int put_actor(struct sk_buff *skb, const struct ibmf_actor *actor,
		     struct user_namespace *user_ns)
{
	if (!actor)
		return 0;
	return nla_put_string(skb, IBMF_A_OWNER, actor->name) ?:
	       put_uid(skb, actor->uid, user_ns) ?:
	       *actor->cgroup ? nla_put_string(skb, IBMF_A_CGROUP, actor->cgroup) : 0;
}

static int put_ends(struct sk_buff *skb, const struct ibmf_key *key, struct user_namespace *user_ns)
{
	return put_actor(skb, key->actor, user_ns) ?:
	       nla_put_u8(skb, IBMF_A_INBOUND, key->inbound) ?: ibmf_nla_put_peer(skb, &key->peer);
}

static int put_subject(struct sk_buff *skb, const struct ibmf_key *key, bool with_method)
{
	return nla_put_u8(skb, IBMF_A_CLASS, key->mgmt_class) ?:
	       nla_put_u16(skb, IBMF_A_ATTRIBUTE, key->attr_id) ?:
	       with_method ? nla_put_u8(skb, IBMF_A_METHOD, key->method) : 0;
}

static int put_figures(struct sk_buff *skb, const struct ibmf_row *row, bool flow)
{
	const int types[IBMF_FIGURES] = {
		[IBMF_COUNT] = IBMF_A_COUNT,
		[IBMF_UNANSWERED] = IBMF_A_UNANSWERED,
		[IBMF_RETRIES] = IBMF_A_RETRIES,
		[IBMF_REPLIES] = flow ? IBMF_A_REPLIES : IBMF_A_ESTABLISHED,
		[IBMF_ERROR_REPLIES] = flow ? IBMF_A_ERROR_REPLIES : IBMF_A_DISCONNECTS,
		[IBMF_TIME_SUM_US] = IBMF_A_TIME_SUM_US,
	};
	int err = 0;

	for (int i = 0; !err && i < IBMF_FIGURES; i++)
		err = ibmf_nla_put_u64(skb, types[i], row->figure[i]);
	return err;
}

static int put_standing(struct sk_buff *skb, const struct ibmf_row *row)
{
	return ibmf_nla_put_u64(skb, IBMF_A_UNDERCOUNT, row->rank - row->figure[IBMF_COUNT]) ?:
	       ibmf_nla_put_u64(skb, IBMF_A_RECENT_COUNT, ibmf_row_recent(row, IBMF_COUNT)) ?:
	       ibmf_nla_put_u64(skb, IBMF_A_RECENT_UNANSWERED,
				ibmf_row_recent(row, IBMF_UNANSWERED));
}

static int put_flow(struct sk_buff *skb, const struct dump *dump, const struct ibmf_row *row,
		    struct user_namespace *user_ns)
{
	return put_ends(skb, &row->key, user_ns) ?: put_subject(skb, &row->key, !dump->summary) ?:
	       put_figures(skb, row, true) ?: dump->summary ? 0 : put_standing(skb, row);
}

static int put_attempts(struct sk_buff *skb, const struct dump *dump, const struct ibmf_row *row,
			struct user_namespace *user_ns)
{
	const struct ibmf_key *key = &row->key;
	int err = put_ends(skb, key, user_ns);

	if (!err && !dump->summary)
		err = ibmf_nla_put_u64(skb, IBMF_A_SERVICE, key->subject) ?: put_standing(skb, row);
	if (err || !key->detail)
		return err ?: put_figures(skb, row, false);
	return nla_put_u32(skb, IBMF_A_DETAIL, key->detail) ?:
	       ibmf_nla_put_u64(skb, IBMF_A_COUNT, row->figure[IBMF_COUNT]);
}

static int put_log_entry(struct sk_buff *skb, const struct ibmf_row *row,
			 struct user_namespace *user_ns)
{
	const struct ibmf_key *key = &row->key;
	int err;

	err = nla_put_u8(skb, IBMF_A_EVENT, ibmf_log_event_of(row)) ?:
	      ibmf_nla_put_u64(skb, IBMF_A_ID, row->log.id) ?:
	      ibmf_nla_put_u64(skb, IBMF_A_SEQUENCE, row->rank) ?:
	      ibmf_nla_put_u64(skb, IBMF_A_TIME, row->log.first) ?:
	      ibmf_nla_put_u64(skb, IBMF_A_LAST_TIME, row->log.last) ?:
	      ibmf_nla_put_u64(skb, IBMF_A_COUNT, row->log.count);
	if (!err && ibmf_log_is_overflow(row))
		return put_uid(skb, KUIDT_INIT(key->subject), user_ns);
	if (!err && ibmf_log_event_of(row) >= IBMF_LOG_GID_IN_SERVICE)
		return ibmf_nla_put_peer(skb, &key->peer) ?:
		       nla_put_u32(skb, IBMF_A_DETAIL, key->detail);
	if (err || !key->actor)
		return err;
	return put_ends(skb, key, user_ns) ?: put_subject(skb, key, true) ?:
	       nla_put_u32(skb, IBMF_A_PID, row->log.pid) ?:
	       nla_put_u32(skb, IBMF_A_DETAIL, key->detail) ?:
	       key->subject ? ibmf_nla_put_u64(skb, IBMF_A_SERVICE, key->subject) : 0;
}

static int put_others(struct sk_buff *skb, const struct dump *dump, const struct ibmf_row *row)
{
	if (nla_put_flag(skb, IBMF_A_OTHER))
		return -EMSGSIZE;
	if (dump->command == IBMF_CMD_GET_LOG || dump->command == IBMF_CMD_GET_REJECTIONS)
		return ibmf_nla_put_u64(skb, IBMF_A_COUNT, row->figure[IBMF_COUNT]);
	return put_figures(skb, row, dump->command == IBMF_CMD_GET_FLOWS);
}

static int put_row(struct sk_buff *skb, struct netlink_callback *cb, const struct ibmf_row *row,
		   bool others)
{
	struct user_namespace *user_ns = sock_net(cb->skb->sk)->user_ns;
	const struct dump *dump = (void *)cb->args[0];
	void *hdr;
	int err;

	hdr = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &family, NLM_F_MULTI,
			  dump->command);
	if (!hdr)
		return -EMSGSIZE;
	if (others)
		err = put_others(skb, dump, row);
	else if (dump->command == IBMF_CMD_GET_FLOWS)
		err = put_flow(skb, dump, row, user_ns);
	else if (dump->command == IBMF_CMD_GET_LOG)
		err = put_log_entry(skb, row, user_ns);
	else
		err = put_attempts(skb, dump, row, user_ns);
	if (err)
		genlmsg_cancel(skb, hdr);
	else
		genlmsg_end(skb, hdr);
	return err;
}

/* Copies the next row, and holds its actor. Past the last it copies the others, and says false. */
static bool copy_next(struct dump *dump, struct ibmf_row *copy)
{
	struct ibmf_table *table = dump->table;
	struct ibmf_row *row;

	spin_lock_irq(&dump->port->records.lock);
	if (dump->command == IBMF_CMD_GET_LOG)
		row = ibmf_row_after_rank(table, dump->sequence);
	else
		row = ibmf_row_after_key(dump->summary ? &table->summaries : &table->by_key,
					 dump->begun ? &dump->key : NULL);
	*copy = row ? *row : table->other;
	ibmf_actor_hold(copy->key.actor);
	spin_unlock_irq(&dump->port->records.lock);
	ibmf_row_fade(copy);
	return row;
}

static int dump_rows(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct dump *dump = (void *)cb->args[0];
	struct ibmf_row row;
	bool found, shown;
	int err;

	while (!dump->ended) {
		found = copy_next(dump, &row);
		shown = found ? row.figure[IBMF_COUNT] : !dump->summary;
		err = shown ? put_row(skb, cb, &row, !found) : 0;
		ibmf_actor_put(row.key.actor);
		if (err)
			return skb->len ?: err;
		dump->begun = true;
		dump->ended = !found;
		dump->key = row.key;
		dump->sequence = row.rank;
	}
	return skb->len;
}

static struct ibmf_table *table_of(struct ibmf_records *records, u8 command)
{
	switch (command) {
	case IBMF_CMD_GET_FLOWS:
		return &records->flows;
	case IBMF_CMD_GET_CONNECTIONS:
		return &records->attempts;
	case IBMF_CMD_GET_REJECTIONS:
		return &records->rejections;
	default:
		return &records->log;
	}
}

static int dump_start(struct netlink_callback *cb)
{
	struct nlattr *attrs[ARRAY_SIZE(policy)];
	struct ibmf_port *port;
	struct dump *dump;
	int err;

	err = genlmsg_parse(cb->nlh, &family, attrs, ARRAY_SIZE(policy) - 1, policy, cb->extack);
	if (err)
		return err;
	port = get_port(attrs, sock_net(cb->skb->sk), cb->extack);
	if (IS_ERR(port))
		return PTR_ERR(port);
	dump = kzalloc(sizeof(*dump), GFP_KERNEL);
	if (!dump) {
		ibmf_port_put(port);
		return -ENOMEM;
	}
	dump->port = port;
	dump->command = ((struct genlmsghdr *)nlmsg_data(cb->nlh))->cmd;
	dump->table = table_of(&port->records, dump->command);
	dump->summary = attrs[IBMF_A_SUMMARY] && dump->command != IBMF_CMD_GET_LOG;
	dump->sequence = attrs[IBMF_A_SEQUENCE] ? nla_get_u64(attrs[IBMF_A_SEQUENCE]) : 0;
	cb->args[0] = (long)dump;
	return 0;
}

static int dump_done(struct netlink_callback *cb)
{
	struct dump *dump = (void *)cb->args[0];

	ibmf_port_put(dump->port);
	kfree(dump);
	return 0;
}

static int start_capture(struct sk_buff *skb, struct genl_info *info)
{
	struct ibmf_port *port = get_port(info->attrs, genl_info_net(info), info->extack);
	int err;

	if (IS_ERR(port))
		return PTR_ERR(port);
	err = ibmf_netlink_capture(&family, info, port);
	ibmf_port_put(port);
	return err;
}

#define DUMP(command) {				\
	.cmd = command,				\
	.flags = GENL_UNS_ADMIN_PERM,		\
	.start = dump_start,			\
	.dumpit = dump_rows,			\
	.done = dump_done,			\
}

static const struct genl_ops ops[] = {
	DUMP(IBMF_CMD_GET_FLOWS),
	DUMP(IBMF_CMD_GET_CONNECTIONS),
	DUMP(IBMF_CMD_GET_REJECTIONS),
	DUMP(IBMF_CMD_GET_LOG),
	{ .cmd = IBMF_CMD_CAPTURE, .flags = GENL_UNS_ADMIN_PERM, .doit = start_capture },
};

static struct genl_family family __ro_after_init = {
	.name = IBMF_GENL_NAME,
	.version = IBMF_GENL_VERSION,
	.maxattr = ARRAY_SIZE(policy) - 1,
	.policy = policy,
	.netnsok = true,
	.parallel_ops = true,
	.module = THIS_MODULE,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
};

int __init ibmf_netlink_init(void)
{
	int err = ibmf_netlink_captures_init();

	if (err)
		return err;
	err = genl_register_family(&family);
	if (err)
		ibmf_netlink_captures_exit();
	return err;
}

void ibmf_netlink_exit(void)
{
	genl_unregister_family(&family);
	ibmf_netlink_captures_exit();
}
