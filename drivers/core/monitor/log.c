// SPDX-License-Identifier: GPL-2.0-only
/*
 * A port's log of failures, and of its own and its subnet's events. It is a table
 * whose rank is a sequence number, so a full log loses the entry that has gone
 * longest without a change.
 *
 * Two rules keep a storm from pushing out the failure that began it. A repeat
 * adds to its entry's count, for as long as repeats keep coming. And a user may
 * begin only BURST entries of one event in a PERIOD: further events add to an
 * overflow entry, which names no peer. The overflow entry also counts the entries
 * that the user has begun, so it exists from the first. Readers are not shown it
 * while its own count is 0.
 */
#include "../port.h"
#include "attrs.h"

#define PERIOD		(600 * HZ)
#define BURST		256
/* Set in the kind of an overflow entry's key, beside the event. */
#define OVERFLOW	0x80
#define MAX_PARKED	64

/* The key's kind is the event. An overflow entry has its user's ID as the key's subject. */
struct log_entry {
	struct ibmf_row row;
	u64 id;
	ktime_t first;			/* on the real-time clock */
	ktime_t last;
	unsigned long period_start;	/* in jiffies, which setting the clock does not move */
	pid_t pid;
	u32 begun;			/* overflow only: the user's entries in this period */
};

/* The log of a port whose device has gone. */
struct parked_log {
	struct list_head node;
	__be64 guid;
	u32 port_num;
	struct ibmf_table log;
};

static LIST_HEAD(parked_logs);		/* newest first */
static DEFINE_MUTEX(parked_lock);

/* One sequence serves all ports, so that a reader's place survives a port's return. */
static atomic64_t sequence;

static struct log_entry *to_entry(const struct ibmf_row *row)
{
	return container_of(row, struct log_entry, row);
}

/* Puts who and what the entry is about. An event of the port itself has nothing of the kind. */
static int put_entry_subject(struct sk_buff *skb, const struct log_entry *entry,
			     struct user_namespace *user_ns)
{
	const struct ibmf_key *key = &entry->row.key;

	if (key->kind & OVERFLOW)
		return ibmf_nla_put_uid(skb, KUIDT_INIT(key->subject), user_ns);
	if (key->kind >= IBMF_LOG_GID_IN_SERVICE)
		return ibmf_nla_put_peer(skb, &key->peer) ?:
		       nla_put_u32(skb, IBMF_A_DETAIL, key->detail);
	if (!key->actor)
		return 0;
	return ibmf_nla_put_ends(skb, key, user_ns) ?: ibmf_nla_put_mad(skb, key, true) ?:
	       nla_put_u32(skb, IBMF_A_PID, entry->pid) ?:
	       nla_put_u32(skb, IBMF_A_DETAIL, key->detail) ?:
	       key->subject ? ibmf_nla_put_u64(skb, IBMF_A_SERVICE, key->subject) : 0;
}

static int describe_entry(struct sk_buff *skb, const struct ibmf_row *row, bool summary,
			  struct user_namespace *user_ns)
{
	const struct log_entry *entry = to_entry(row);

	return nla_put_u8(skb, IBMF_A_EVENT, row->key.kind & ~OVERFLOW) ?:
	       ibmf_nla_put_u64(skb, IBMF_A_ID, entry->id) ?:
	       ibmf_nla_put_u64(skb, IBMF_A_SEQUENCE, row->rank) ?:
	       ibmf_nla_put_u64(skb, IBMF_A_TIME, entry->first) ?:
	       ibmf_nla_put_u64(skb, IBMF_A_LAST_TIME, entry->last) ?:
	       put_entry_subject(skb, entry, user_ns);
}

const struct ibmf_table_type ibmf_log_type = {
	.row_size = sizeof(struct log_entry),
	.max_rows = &ibmf_limits.max_log,
	.next = ibmf_table_next_by_rank,
	.describe = describe_entry,
};

/* Finds the entry for @key unless its period is over, in which case a new one can be begun. */
static struct log_entry *find_current(struct ibmf_table *log, const struct ibmf_key *key)
{
	struct ibmf_row *row = ibmf_table_find(log, key);
	struct log_entry *entry;

	if (!row)
		return NULL;
	entry = to_entry(row);
	if (time_in_range(jiffies, entry->period_start, entry->period_start + PERIOD))
		return entry;
	if (row->count)
		ibmf_table_unkey(log, row);
	else
		ibmf_table_remove(log, row);
	return NULL;
}

/* Returns NULL for lack of memory. */
static struct log_entry *begin_entry(struct ibmf_table *log, const struct ibmf_key *key)
{
	u64 id = atomic64_inc_return(&sequence);
	struct log_entry *entry;
	struct ibmf_row *row;

	if (ibmf_table_is_full(log)) {
		row = ibmf_table_lowest(log);
		log->other->count += row->count;
		ibmf_table_remove(log, row);
	}
	row = ibmf_table_insert(log, key, id);
	if (!row)
		return NULL;
	entry = to_entry(row);
	entry->id = id;
	entry->period_start = jiffies;
	return entry;
}

/* For an event that is no repeat: a new entry, or the overflow entry if the user has had BURST. */
static struct log_entry *begin_or_overflow(struct ibmf_table *log, const struct ibmf_key *key)
{
	const struct ibmf_key of_user = {
		.kind = key->kind | OVERFLOW,
		.subject = __kuid_val(key->actor ? key->actor->uid : INVALID_UID),
	};
	struct log_entry *overflow = find_current(log, &of_user) ?: begin_entry(log, &of_user);

	if (!overflow || overflow->begun == BURST)
		return overflow;
	overflow->begun++;
	return begin_entry(log, key);
}

void ibmf_log(struct ibmf_records *records, enum ibmf_log_event event, const struct ibmf_key *about,
	      pid_t pid, u16 detail)
{
	struct ibmf_table *log = &records->log;
	struct ibmf_key key = *about;
	struct log_entry *entry;

	lockdep_assert_held(&records->lock);
	key.kind = event;
	key.detail = detail;
	entry = find_current(log, &key) ?: begin_or_overflow(log, &key);
	if (!entry) {
		log->other->count++;
		return;
	}
	entry->last = ktime_get_real();
	if (!entry->row.count++)
		entry->first = entry->last;
	/*
	 * A repeat renews its entry's period. An overflow entry's period is never renewed, or a
	 * trickle of events would keep the user over the limit for ever.
	 */
	if (!(entry->row.key.kind & OVERFLOW)) {
		entry->period_start = jiffies;
		entry->pid = entry->pid ?: pid;
	}
	ibmf_table_raise(log, &entry->row, atomic64_inc_return(&sequence));
}

void ibmf_port_log(struct ibmf_port *port, u8 event, const union ib_gid *gid, u32 lid, u16 detail)
{
	struct ibmf_key about = {};
	unsigned long flags;

	if (WARN_ON_ONCE(event < IBMF_LOG_GID_IN_SERVICE || event >= OVERFLOW))
		return;
	if (gid) {
		about.peer.gid = *gid;
		about.peer.kind = IBMF_PEER_GID;
	} else if (lid) {
		about.peer.lid = lid;
		about.peer.kind = IBMF_PEER_LID;
	}
	spin_lock_irqsave(&port->records.lock, flags);
	ibmf_log(&port->records, event, &about, 0, detail);
	spin_unlock_irqrestore(&port->records.lock, flags);
}
EXPORT_SYMBOL_GPL(ibmf_port_log);

static void free_parked(struct parked_log *parked)
{
	list_del(&parked->node);
	ibmf_table_exit(&parked->log);
	kfree(parked);
}

/* Sleeps. Keeps the log of a port that is going, and leaves the port an empty one. */
void ibmf_log_park(struct ibmf_records *records, __be64 guid, u32 port_num)
{
	struct parked_log *parked = kzalloc(sizeof(*parked), GFP_KERNEL), *next;
	unsigned int count = 0;

	if (!parked)
		return;
	if (ibmf_table_init(&parked->log, &ibmf_log_type)) {
		kfree(parked);
		return;
	}
	parked->guid = guid;
	parked->port_num = port_num;
	spin_lock_irq(&records->lock);
	swap(parked->log, records->log);
	spin_unlock_irq(&records->lock);

	mutex_lock(&parked_lock);
	list_add(&parked->node, &parked_logs);
	list_for_each_entry_safe(parked, next, &parked_logs, node)
		if (++count > MAX_PARKED)
			free_parked(parked);
	mutex_unlock(&parked_lock);
}

/* Sleeps. Gives a new port, which nothing else can reach yet, the log that it had before. */
void ibmf_log_resume(struct ibmf_records *records, __be64 guid, u32 port_num)
{
	struct parked_log *parked;

	mutex_lock(&parked_lock);
	list_for_each_entry(parked, &parked_logs, node) {
		if (parked->guid == guid && parked->port_num == port_num) {
			swap(parked->log, records->log);
			free_parked(parked);
			break;
		}
	}
	mutex_unlock(&parked_lock);
}

/* For the module's exit, when no port is left. */
void ibmf_log_exit(void)
{
	while (!list_empty(&parked_logs))
		free_parked(list_first_entry(&parked_logs, struct parked_log, node));
}
