// SPDX-License-Identifier: GPL-2.0-only
/*
 * An example client: it asks each port's subnet administrator (SA) to report
 * GIDs that come into and go out of service, and counts the Reports in
 * /sys/class/ibmf/<ibdev>-<port>/notices.
 *
 * A port has two handles: ibmf_sa sends the subscriptions, and a plain client
 * gets the Reports. A port's Reports can go to only one agent, so this module
 * cannot run beside another subscriber.
 */
#include <linux/module.h>
#include <linux/slab.h>
#include <rdma/ibmf.h>
#include <rdma/ibmf_sa.h>

#define TRAP_IN_SERVICE		64
#define TRAP_OUT_OF_SERVICE	65
#define NOTICE_GENERIC		BIT(7)
/* Where the details of both traps have the GID. */
#define NOTICE_GID_OFFSET	6
/* About a second, as 4.096 us times a power of two. */
#define RESP_TIME		18

/* InformInfo, as on the wire. In a field that selects, all ones match anything. */
struct inform_info {
	u8 gid[16];
	__be16 lid_begin;
	__be16 lid_end;
	__be16 reserved;
	u8 is_generic;
	u8 subscribe;
	__be16 type;
	__be16 trap;
	__be32 qpn_resp_time;
	__be32 producer;
};

enum { SUBSCRIPTIONS, IN_SERVICE, OUT_OF_SERVICE, REJECTED, NR_COUNTERS };

static const char * const counter_names[NR_COUNTERS] = {
	[SUBSCRIPTIONS] = "subscriptions",
	[IN_SERVICE] = "in_service",
	[OUT_OF_SERVICE] = "out_of_service",
	[REJECTED] = "rejected",
};

struct notices {
	struct ibmf_sa *sa;
	struct ibmf_client *client;
	struct ibmf_counters *counters;
	u32 sm_lid;		/* the last SM asked, or 0 */
	atomic64_t counts[NR_COUNTERS];
	spinlock_t lock;	/* guards last_gid */
	union ib_gid last_gid;
};

static int set_inform_info(struct ibmf_sa *sa, u16 trap, bool subscribe)
{
	struct inform_info info = {
		.lid_begin = cpu_to_be16(0xffff),
		.is_generic = 1,
		.subscribe = subscribe,
		.type = cpu_to_be16(0xffff),
		.trap = cpu_to_be16(trap),
		/* To unsubscribe is to name the QP that subscribed. */
		.qpn_resp_time = cpu_to_be32((subscribe ? 0 : 1) << 8 | RESP_TIME),
		.producer = cpu_to_be32(0xffffff),
	};
	struct ibmf_sa_query query = {
		.method = IB_MGMT_METHOD_SET,
		.attr_id = IB_SA_ATTR_INFORM_INFO,
		.template = &info,
		.template_len = sizeof(info),
	};
	struct ibmf_sa_reply *reply = ibmf_sa_query_wait(sa, &query);

	ibmf_sa_reply_free(reply);
	return PTR_ERR_OR_ZERO(reply);
}

/* The SA takes a repeated subscription for the same one, so it is safe to start over. */
static void subscribe(struct ibmf_sa *sa, const struct ibmf_addr *sm, void *context)
{
	struct notices *n = context;
	int err;

	/* First, because a Report can overtake the SA's answer. */
	WRITE_ONCE(n->sm_lid, sm->lid);
	for (u16 trap = TRAP_IN_SERVICE; trap <= TRAP_OUT_OF_SERVICE; trap++) {
		/* Releasing the handle ends this with another error. */
		do {
			err = set_inform_info(sa, trap, true);
		} while (err == -ETIMEDOUT || err == -EBUSY);
		if (!err)
			atomic64_inc(&n->counts[SUBSCRIPTIONS]);
	}
}

/* With few tries, because unloading waits for them. */
static void unsubscribe(struct ibmf_port *port)
{
	struct ibmf_sa_attr attr = { .name = KBUILD_MODNAME, .tries = 2 };
	struct ibmf_sa *sa = ibmf_sa_bind(port, &attr);

	if (!IS_ERR(sa) && set_inform_info(sa, TRAP_IN_SERVICE, false) != -ETIMEDOUT)
		set_inform_info(sa, TRAP_OUT_OF_SERVICE, false);
	ibmf_sa_release(sa);
}

/* Any node can send a Report. Returns its notice if it is one that we asked our SM for. */
static const struct ib_mad_notice_attr *check_report(struct notices *n, struct ibmf_msg *msg)
{
	const struct ib_mad_notice_attr *notice;
	u32 sm_lid = READ_ONCE(n->sm_lid);
	size_t len;

	notice = ibmf_msg_data(msg, &len);
	if (!sm_lid || ibmf_msg_source(msg)->lid != sm_lid ||
	    ibmf_msg_hdr(msg)->attr_id != cpu_to_be16(IB_SA_ATTR_NOTICE) ||
	    len < sizeof(*notice) || !(notice->generic_type & NOTICE_GENERIC))
		return NULL;
	if (notice->trap_num != cpu_to_be16(TRAP_IN_SERVICE) &&
	    notice->trap_num != cpu_to_be16(TRAP_OUT_OF_SERVICE))
		return NULL;
	return notice;
}

static void notices_recv(struct ibmf_msg *msg, void *context)
{
	struct notices *n = context;
	const struct ib_mad_notice_attr *notice = check_report(n, msg);
	bool in_service;

	if (!notice) {
		atomic64_inc(&n->counts[REJECTED]);
		ibmf_msg_free(msg);
		return;
	}

	spin_lock(&n->lock);
	memcpy(&n->last_gid, notice->details.raw_data.details + NOTICE_GID_OFFSET,
	       sizeof(n->last_gid));
	spin_unlock(&n->lock);
	in_service = notice->trap_num == cpu_to_be16(TRAP_IN_SERVICE);
	atomic64_inc(&n->counts[in_service ? IN_SERVICE : OUT_OF_SERVICE]);

	/* If this ReportResp is lost, the SA repeats the Report and it counts again. */
	if (ibmf_reply(msg, msg, NULL))
		ibmf_msg_free(msg);
}

static u64 notices_read(void *context, unsigned int index)
{
	struct notices *n = context;

	return atomic64_read(&n->counts[index]);
}

static ssize_t last_gid_show(void *context, char *buf)
{
	struct notices *n = context;
	union ib_gid gid;

	spin_lock(&n->lock);
	gid = n->last_gid;
	spin_unlock(&n->lock);
	return sysfs_emit(buf, "%pI6\n", gid.raw);
}

static const struct ibmf_file notices_files[] = {
	{ "last_gid", last_gid_show },
	{}
};

static void notices_remove(struct ibmf_port *port, void *data)
{
	struct notices *n = data;

	/* First, so that nothing subscribes behind us. */
	ibmf_sa_release(n->sa);
	/* Even after a Set that failed: perhaps only its answer was lost. */
	if (n->sm_lid)
		unsubscribe(port);
	ibmf_unregister(n->client);
	ibmf_counters_remove(n->counters);
	kfree(n);
}

static int notices_start(struct notices *n, struct ibmf_port *port)
{
	n->counters = ibmf_counters_add(port, &(struct ibmf_counters_attr){
		.name = "notices",
		.names = counter_names,
		.count = NR_COUNTERS,
		.read = notices_read,
		.context = n,
		.files = notices_files,
	});
	if (IS_ERR(n->counters))
		return PTR_ERR(n->counters);

	n->client = ibmf_register(port, &(struct ibmf_client_attr){
		.name = KBUILD_MODNAME,
		.mgmt_class = IB_MGMT_CLASS_SUBN_ADM,
		.class_version = IB_SA_CLASS_VERSION,
		.methods = { BIT(IB_MGMT_METHOD_REPORT) },
		.recv = notices_recv,
		.context = n,
	});
	if (IS_ERR(n->client))
		return PTR_ERR(n->client);

	/* Last, because it subscribes at once. */
	n->sa = ibmf_sa_bind(port, &(struct ibmf_sa_attr){
		.name = KBUILD_MODNAME,
		.changed = subscribe,
		.context = n,
	});
	return PTR_ERR_OR_ZERO(n->sa);
}

static void *notices_add(struct ibmf_port *port, void *context)
{
	struct notices *n;
	int err;

	if (!rdma_cap_ib_sa(ibmf_port_device(port), ibmf_port_num(port)))
		return ERR_PTR(-EPROTONOSUPPORT);
	n = kzalloc(sizeof(*n), GFP_KERNEL);
	if (!n)
		return ERR_PTR(-ENOMEM);
	spin_lock_init(&n->lock);
	err = notices_start(n, port);
	if (!err)
		return n;
	dev_warn(ibmf_port_sysfs(port), "no notices: %pe\n", ERR_PTR(err));
	/* The calls that release things ignore what was never made. */
	notices_remove(port, n);
	return ERR_PTR(err);
}

static struct ibmf_watcher *watcher;

static int __init notices_init(void)
{
	struct ibmf_watcher_attr attr = { .add = notices_add, .remove = notices_remove };

	watcher = ibmf_watch(&attr);
	return PTR_ERR_OR_ZERO(watcher);
}
module_init(notices_init);

static void __exit notices_exit(void)
{
	ibmf_unwatch(watcher);
}
module_exit(notices_exit);

MODULE_DESCRIPTION("Example ibmf client: counts the SA's notices of GIDs in and out of service");
MODULE_LICENSE("GPL");
