// SPDX-License-Identifier: GPL-2.0-only
/* The core's counters: their sums by owner and by port, and their directories. */
#include <linux/ctype.h>

#include "client.h"
#include "counters.h"

#define INDEX(name) (offsetof(struct ibmf_stats, name) / sizeof(atomic64_t))
#define STAT_COUNT (sizeof(struct ibmf_stats) / sizeof(atomic64_t))

#define FIRST_BUCKET_US 16
#define OTHER_OWNERS "@other"

static const char * const stat_names[] = {
#define STAT(name) #name
#include "stat_list.h"
#undef STAT
};

static atomic64_t *stat_at(struct ibmf_stats *stats, unsigned int index)
{
	return (atomic64_t *)stats + index;
}

void ibmf_stats_round_trip(struct ibmf_stats *stats, u64 us)
{
	unsigned int index = INDEX(rtt_le_16us);

	for (u64 bound = FIRST_BUCKET_US; us > bound && index < INDEX(rtt_count); bound *= 4)
		index++;
	atomic64_add(us, &stats->rtt_sum_us);
	atomic64_inc(stat_at(stats, index));
}

static u64 read_stat(void *context, unsigned int index)
{
	struct ibmf_stats *stats = context;
	u64 value = atomic64_read(stat_at(stats, index));

	if (index == INDEX(msgs_active))
		return atomic64_read(&stats->sends_active) + atomic64_read(&stats->recvs_active);
	while (index > INDEX(rtt_le_16us))
		value += atomic64_read(stat_at(stats, --index));
	return value;
}

static u64 read_owner(struct ibmf_ledger *owner, unsigned int index)
{
	u64 sum = read_stat(&owner->stats, index);
	struct ibmf_ledger *client;

	list_for_each_entry(client, &owner->children, sibling)
		sum += read_stat(&client->stats, index);
	return sum;
}

static u64 read_ledger(void *context, unsigned int index)
{
	struct ibmf_ledger *ledger = context, *child;
	u64 sum;

	mutex_lock(&ledger->port->ledger_lock);
	sum = read_stat(&ledger->stats, index);
	list_for_each_entry(child, &ledger->children, sibling)
		sum += read_owner(child, index);
	mutex_unlock(&ledger->port->ledger_lock);
	return sum;
}

/* One directory's part of stat_list.h. */
struct stat_range {
	const char *name;
	unsigned int first, last;
};

static const struct stat_range port_ranges[IBMF_PORT_STAT_DIRS] = {
	{ "counters", INDEX(clients_registered), INDEX(rwqe_allocs_failed) },
	{ "subnet", INDEX(qp0_mads_outstanding), INDEX(sa_mads_ignored) },
	{ "filters", INDEX(active), INDEX(dropped) },
};

static const struct stat_range client_range = {
	"counters", INDEX(msgs_alloced), INDEX(rmpp_errors)
};

static const struct stat_range traffic_range = { "traffic", INDEX(pkts_sent), INDEX(rtt_count) };

/* These two fill in @dir only on success, so that undoing needs no record of progress. */
static int add_dir(struct ibmf_counters **dir, struct ibmf_port *port,
		   const struct ibmf_dir_attr *attr)
{
	struct ibmf_counters *added = ibmf_dir_add(port, attr);

	if (IS_ERR(added))
		return PTR_ERR(added);
	*dir = added;
	return 0;
}

static int add_stats(struct ibmf_counters **dir, struct ibmf_port *port,
		     const struct stat_range *range, struct ibmf_ledger *ledger)
{
	struct ibmf_dir_attr attr = {
		.set = {
			.name = range->name,
			.parent = ledger ? ledger->dir : NULL,
			.names = stat_names,
			.count = range->last + 1,
			.read = ledger ? read_ledger : read_stat,
			.context = ledger ? (void *)ledger : &port->stats,
		},
		.first = range->first,
	};

	return add_dir(dir, port, &attr);
}

static void remove_dir(struct ibmf_counters **dir)
{
	ibmf_counters_remove(*dir);
	*dir = NULL;
}

void ibmf_ledger_hide(struct ibmf_ledger *ledger)
{
	remove_dir(&ledger->traffic);
	remove_dir(&ledger->counters);
	remove_dir(&ledger->dir);
}

static int show_ledger(struct ibmf_ledger *ledger, const struct ibmf_dir_attr *attr)
{
	struct ibmf_port *port = ledger->port;
	int err;

	err = add_dir(&ledger->dir, port, attr) ?:
	      add_stats(&ledger->counters, port, &client_range, ledger) ?:
	      add_stats(&ledger->traffic, port, &traffic_range, ledger);
	if (err)
		ibmf_ledger_hide(ledger);
	return err;
}

void ibmf_ledger_init(struct ibmf_ledger *ledger, struct ibmf_port *port, const char *name)
{
	ledger->port = port;
	INIT_LIST_HEAD(&ledger->children);
	strscpy(ledger->name, name, sizeof(ledger->name));
}

static void adopt(struct ibmf_ledger *parent, struct ibmf_ledger *child)
{
	mutex_lock(&parent->port->ledger_lock);
	child->parent = parent;
	list_add_tail(&child->sibling, &parent->children);
	mutex_unlock(&parent->port->ledger_lock);
}

/* For a client with no message or handle left, whose gauges are therefore 0. */
void ibmf_ledger_close(struct ibmf_ledger *ledger)
{
	if (!ledger->parent)
		return;
	mutex_lock(&ledger->port->ledger_lock);
	for (unsigned int i = client_range.first; i < STAT_COUNT; i++)
		atomic64_add(atomic64_read(stat_at(&ledger->stats, i)),
			     stat_at(&ledger->parent->stats, i));
	list_del(&ledger->sibling);
	mutex_unlock(&ledger->port->ledger_lock);
}

/* Owners are added under port->lock too, and never removed. */
static struct ibmf_ledger *find_owner(struct ibmf_port *port, const char *name)
{
	struct ibmf_ledger *owner;

	list_for_each_entry(owner, &port->totals.children, sibling)
		if (!strcmp(owner->name, name))
			return owner;
	return NULL;
}

static struct ibmf_ledger *get_owner(struct ibmf_port *port, const char *name)
{
	struct ibmf_dir_attr attr = { .set.parent = port->owners_dir };
	struct ibmf_ledger *owner = find_owner(port, name);
	int err;

	if (!owner && port->owner_count >= ibmf_limits.max_owners) {
		name = OTHER_OWNERS;
		owner = find_owner(port, name);
	}
	if (owner)
		return owner;

	owner = kzalloc(sizeof(*owner), GFP_KERNEL);
	if (!owner)
		return ERR_PTR(-ENOMEM);
	ibmf_ledger_init(owner, port, name);
	attr.set.name = name;
	err = show_ledger(owner, &attr);
	if (err) {
		kfree(owner);
		return ERR_PTR(err);
	}
	adopt(&port->totals, owner);
	port->owner_count++;
	return owner;
}

static ssize_t name_show(void *context, char *buf)
{
	struct ibmf_client *client = context;

	return sysfs_emit(buf, "%s\n", client->ledger.name);
}

static ssize_t mgmt_class_show(void *context, char *buf)
{
	struct ibmf_client *client = context;

	return sysfs_emit(buf, "0x%02x\n", client->attr.mgmt_class);
}

static ssize_t pid_show(void *context, char *buf)
{
	struct ibmf_client *client = context;

	return sysfs_emit(buf, "%d\n", client->attr.pid);
}

static const struct ibmf_file client_files[] = {
	{ "name", name_show },
	{ "mgmt_class", mgmt_class_show },
	{ "pid", pid_show },
	{}
};

int ibmf_ledger_add_client(struct ibmf_client *client)
{
	struct ibmf_ledger *ledger = &client->ledger, *owner;
	struct ibmf_port *port = client->port;
	char id[sizeof("18446744073709551615")];
	struct ibmf_dir_attr attr = {
		.set = {
			.name = id,
			.parent = port->clients_dir,
			.context = client,
			.files = client_files,
		},
		.client_id = client->id,
	};
	int err;

	lockdep_assert_held(&port->lock);
	/* The name becomes a directory, and goes into logs and labels. */
	for (char *c = ledger->name; *c; c++)
		if (!(isascii(*c) && isalnum(*c)) && *c != '-')
			*c = '_';
	snprintf(id, sizeof(id), "%llu", client->id);
	err = show_ledger(ledger, &attr);
	if (err)
		return err;
	owner = get_owner(port, ledger->name);
	if (IS_ERR(owner)) {
		ibmf_ledger_hide(ledger);
		return PTR_ERR(owner);
	}
	adopt(owner, ledger);
	return 0;
}

int ibmf_ledger_add_port(struct ibmf_port *port)
{
	static const struct ibmf_dir_attr clients = { .set.name = "clients" };
	static const struct ibmf_dir_attr owners = { .set.name = "owners" };
	static const struct ibmf_dir_attr totals = { .set.name = "totals" };
	int err;

	err = add_dir(&port->clients_dir, port, &clients) ?:
	      add_dir(&port->owners_dir, port, &owners);
	for (int i = 0; !err && i < IBMF_PORT_STAT_DIRS; i++)
		err = add_stats(&port->stat_dirs[i], port, &port_ranges[i], NULL);
	err = err ?: show_ledger(&port->totals, &totals);
	if (err)
		ibmf_ledger_remove_port(port);
	return err;
}

/* The owners stay, unseen, for clients that have yet to close. */
void ibmf_ledger_remove_port(struct ibmf_port *port)
{
	struct ibmf_ledger *owner;

	list_for_each_entry(owner, &port->totals.children, sibling)
		ibmf_ledger_hide(owner);
	ibmf_ledger_hide(&port->totals);
	for (int i = 0; i < IBMF_PORT_STAT_DIRS; i++)
		remove_dir(&port->stat_dirs[i]);
	remove_dir(&port->owners_dir);
	remove_dir(&port->clients_dir);
}

void ibmf_ledger_free_port(struct ibmf_port *port)
{
	struct ibmf_ledger *owner, *next;

	list_for_each_entry_safe(owner, next, &port->totals.children, sibling)
		kfree(owner);
}
