// SPDX-License-Identifier: GPL-2.0-only
/*
 * A port's log of failures, and of its own and its subnet's events. It is a table
 * whose rank is a sequence number, so a full log loses the entry that has been
 * still the longest.
 *
 * Two rules keep a storm from pushing out the failure that began it. A repeat
 * adds to its entry's count, for as long as repeats keep coming. And a user may
 * begin only so many entries of one event in a period: the rest add to an
 * overflow entry, which names no peer. That entry also keeps the tally, and
 * readers are not shown it while its count is 0.
 */
#include "../port.h"
#include "../counters/actor.h"
#include "records.h"

#define PERIOD		(600 * HZ)
#define BURST		256
/* Set in the kind of an overflow entry's key, beside the event. */
#define OVERFLOW	0x80
#define MAX_PARKED	64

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

enum ibmf_log_event ibmf_log_event_of(const struct ibmf_row *row)
{
	return row->key.kind & ~OVERFLOW;
}

bool ibmf_log_is_overflow(const struct ibmf_row *row)
{
	return row->key.kind & OVERFLOW;
}

static struct ibmf_row *find_current(struct ibmf_table *log, const struct ibmf_key *key)
{
	struct ibmf_row *row = ibmf_table_find(log, key);

	if (!row || time_in_range(jiffies, row->log.active, row->log.active + PERIOD))
		return row;
	if (row->log.count)
		ibmf_table_unkey(log, row);
	else
		ibmf_table_remove(log, row);
	return NULL;
}

static struct ibmf_row *begin_entry(struct ibmf_table *log, const struct ibmf_key *key)
{
	u64 id = atomic64_inc_return(&sequence);
	struct ibmf_row *row;

	if (log->count >= log->limit) {
		row = ibmf_table_lowest(log);
		log->other.log.count += row->log.count;
		ibmf_table_remove(log, row);
	}
	row = ibmf_table_insert(log, key, id);
	if (row) {
		row->log.id = id;
		row->log.active = jiffies;
	}
	return row;
}

/* The entry for an event that repeats none, or NULL for lack of memory. */
static struct ibmf_row *admit(struct ibmf_table *log, const struct ibmf_key *key)
{
	const struct ibmf_key tally = {
		.kind = key->kind | OVERFLOW,
		.subject = __kuid_val(key->actor ? key->actor->uid : INVALID_UID),
	};
	struct ibmf_row *overflow = find_current(log, &tally) ?: begin_entry(log, &tally);

	if (!overflow || overflow->log.admitted == BURST)
		return overflow;
	overflow->log.admitted++;
	return begin_entry(log, key);
}

void ibmf_log(struct ibmf_records *records, enum ibmf_log_event event, const struct ibmf_key *about,
	      pid_t pid, u16 detail)
{
	struct ibmf_table *log = &records->log;
	struct ibmf_key key = *about;
	struct ibmf_row *row;

	lockdep_assert_held(&records->lock);
	key.kind = event;
	key.detail = detail;
	row = find_current(log, &key) ?: admit(log, &key);
	if (!row) {
		log->other.log.count++;
		return;
	}
	row->log.last = ktime_get_real();
	if (!row->log.count++)
		row->log.first = row->log.last;
	/* An overflow entry's period runs from its start, or else a trickle would keep it full. */
	if (!ibmf_log_is_overflow(row)) {
		row->log.active = jiffies;
		row->log.pid = row->log.pid ?: pid;
	}
	ibmf_table_rerank(log, row, atomic64_inc_return(&sequence));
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
	ibmf_table_clear(&parked->log);
	kfree(parked);
}

/* This and the next two sleep, and take the lock themselves. */
void ibmf_log_park(struct ibmf_records *records, __be64 guid, u32 port_num)
{
	struct parked_log *parked = kzalloc(sizeof(*parked), GFP_KERNEL), *next;
	unsigned int count = 0;

	if (!parked)
		return;
	parked->guid = guid;
	parked->port_num = port_num;
	ibmf_table_init(&parked->log, ibmf_limits.max_log);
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

/* For a port that nothing else can reach yet. */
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

void ibmf_log_exit(void)
{
	while (!list_empty(&parked_logs))
		free_parked(list_first_entry(&parked_logs, struct parked_log, node));
}
