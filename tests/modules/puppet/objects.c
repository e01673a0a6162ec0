// SPDX-License-Identifier: GPL-2.0-only
/* The commands that make and release handles. */
#include <linux/inet.h>
#include <net/ipv6.h>
#include <rdma/ib_smi.h>

#include "../../../drivers/core/wire/wire.h"
#include "puppet.h"

static int get_port(struct puppet *p, struct args *args)
{
	struct ibmf_port *port;
	const char *device = arg_text(args, "dev");

	/* Without a device it is the port of last time, even if that has gone. */
	if (!device)
		return p->port ? 0 : -EILSEQ;
	port = ibmf_port_get_by_name(device, arg(args, "port", 1));
	if (IS_ERR(port))
		return PTR_ERR(port);
	ibmf_port_put(p->port);
	p->port = port;
	return 0;
}

int puppet_register(struct puppet *p, struct args *args)
{
	struct ibmf_client_attr attr = {
		.name = arg_text(args, "name") ?: p->name,
		.pid = arg(args, "pid", 0),
		.flags = arg(args, "flags", 0),
		.mgmt_class = arg(args, "class", 0x32),
		.class_version = arg(args, "version", 1),
		.oui = arg(args, "oui", IB_OPENIB_OUI),
		.methods = { arg(args, "methods", 0) },
		.window = arg(args, "window", 0),
		.dest_window = arg(args, "dest_window", 0),
		.backlog = arg(args, "backlog", 0),
		.recv_queue = arg(args, "recv_queue", 0),
		.recv = arg(args, "recv", 1) ? puppet_recv : NULL,
		.event = puppet_event,
		.context = p,
	};
	struct ibmf_client *client;
	int err;

	if (p->client || p->callback_client)
		return -EISCONN;
	err = get_port(p, args) ?: args_check(args);
	if (err)
		return err;
	/* Callbacks can come before the handle does. */
	WRITE_ONCE(p->callback_client, ERR_PTR(-EINPROGRESS));
	client = ibmf_register(p->port, &attr);
	p->client = IS_ERR(client) ? NULL : client;
	WRITE_ONCE(p->callback_client, p->client);
	return PTR_ERR_OR_ZERO(client);
}

int puppet_unregister(struct puppet *p, struct args *args)
{
	struct ibmf_client *client = p->client;
	int err;

	p->client = NULL;
	mutex_unlock(&p->lock);
	err = ibmf_unregister(client);
	WARN(atomic_read(&p->in_callback), "puppet %s: a callback outlived its client\n", p->name);
	mutex_lock(&p->lock);
	WRITE_ONCE(p->callback_client, NULL);
	return err;
}

static struct ibmf_dest *get_route(struct puppet *p, const char *route)
{
	int numbers[IB_SMP_MAX_PATH_HOPS + 3];
	u8 ports[IB_SMP_MAX_PATH_HOPS + 1];

	/* As infiniband-diags write it, with a 0 for the local node first. */
	get_options(route, ARRAY_SIZE(numbers), numbers);
	if (!numbers[0])
		return ERR_PTR(-EILSEQ);
	for (int i = 2; i <= numbers[0]; i++)
		ports[i - 2] = numbers[i];
	return ibmf_dest_get_route(p->client, ports, numbers[0] - 1);
}

struct ibmf_dest *puppet_get_dest(struct puppet *p, struct args *args, u32 lid_offset)
{
	const char *gid = arg_text(args, "gid"), *route = arg_text(args, "route");
	struct ibmf_addr addr = {
		.flags = arg(args, "addr_flags", 0),
		.lid = arg(args, "lid", 0) + lid_offset,
		.qpn = arg(args, "qpn", 0),
		.qkey = arg(args, "qkey", 0),
		.pkey = arg(args, "pkey", 0),
		.pkey_index = arg(args, "pkey_index", 0),
		.sl = arg(args, "sl", 0),
		.path_bits = arg(args, "path_bits", 0),
		.sgid_index = arg(args, "gid_index", 0),
		.flow_label = arg(args, "flow_label", 0),
		.traffic_class = arg(args, "traffic_class", 0),
		.hop_limit = arg(args, "hop_limit", 64),
	};
	__be32 ipv4;

	if (arg_text(args, "pkey_index"))
		addr.flags |= IBMF_ADDR_PKEY_INDEX;
	if (gid) {
		addr.flags |= IBMF_ADDR_GRH;
		if (in4_pton(gid, -1, (u8 *)&ipv4, '\0', NULL))
			ipv6_addr_set_v4mapped(ipv4, (struct in6_addr *)addr.gid.raw);
		else if (!in6_pton(gid, -1, addr.gid.raw, '\0', NULL))
			args->bad = true;
	}
	if (args_check(args))
		return ERR_PTR(-EILSEQ);
	return route ? get_route(p, route) : ibmf_dest_get(p->client, &addr);
}

int puppet_dest(struct puppet *p, struct args *args)
{
	u32 count = arg(args, "count", 1);
	int err = 0;

	for (u32 i = 0; !err && i < count; i++)
		err = puppet_hold(&p->dests, puppet_get_dest(p, args, i));
	return err;
}

int puppet_crowd(struct puppet *p, struct args *args)
{
	char name[IBMF_NAME_MAX];
	struct ibmf_client_attr attr = { .name = name };
	u32 count = arg(args, "count", 1);
	int err = args_check(args);

	for (u32 i = 0; !err && i < count; i++) {
		snprintf(name, sizeof(name), "crowd%u", i);
		err = puppet_hold(&p->crowd, ibmf_register(p->port, &attr));
	}
	return err;
}

/* No call holds the client's lock for long on demand, so this reaches into ibmf for it. */
int puppet_hog(struct puppet *p, struct args *args)
{
	int err = args_check(args);

	if (err)
		return err;
	mutex_lock(&p->client->lock);
	schedule_timeout_interruptible(MAX_SCHEDULE_TIMEOUT);
	mutex_unlock(&p->client->lock);
	return 0;
}

int puppet_alloc(struct puppet *p, struct args *args)
{
	u32 count = arg(args, "count", 1), len = arg(args, "len", 0);
	int err = args_check(args);

	mutex_lock(&p->book_lock);
	while (!err && count--)
		err = puppet_hold(&p->msgs, ibmf_msg_alloc(p->client, len));
	mutex_unlock(&p->book_lock);
	return err;
}

static void free_copies(struct puppet_filter *filter)
{
	struct ibmf_packet *packet, *next;

	if (!filter->puppet)
		return;
	list_for_each_entry_safe(packet, next, &filter->kept, node)
		ibmf_packet_free(packet);
	INIT_LIST_HEAD(&filter->kept);
}

int puppet_free(struct puppet *p, struct args *args)
{
	struct held *held, *next;

	list_for_each_entry_safe(held, next, &p->dests, node) {
		ibmf_dest_put(held->handle);
		kfree(held);
	}
	INIT_LIST_HEAD(&p->dests);
	list_for_each_entry_safe(held, next, &p->crowd, node) {
		ibmf_unregister(held->handle);
		kfree(held);
	}
	INIT_LIST_HEAD(&p->crowd);
	ibmf_counters_remove(p->counters);
	p->counters = NULL;

	mutex_lock(&p->book_lock);
	list_for_each_entry_safe(held, next, &p->msgs, node) {
		ibmf_msg_free(held->handle);
		kfree(held);
	}
	INIT_LIST_HEAD(&p->msgs);
	for (int i = 0; i < PUPPET_SLOTS; i++)
		free_copies(&p->filters[i]);
	mutex_unlock(&p->book_lock);
	return 0;
}

static u32 slot(struct args *args)
{
	return arg(args, "slot", 0) % PUPPET_SLOTS;
}

int puppet_qp_alloc(struct puppet *p, struct args *args)
{
	struct ibmf_qp **place = &p->qps[slot(args)], *qp;
	struct ibmf_qp_attr attr = {
		.qkey = arg(args, "qkey", 0),
		.pkey = arg(args, "pkey", 0),
		.send_depth = arg(args, "send_depth", 0),
		.recv_depth = arg(args, "recv_depth", 0),
	};
	u32 late_id = arg(args, "late_id", U32_MAX);

	if (*place || args_check(args))
		return -EILSEQ;
	qp = ibmf_qp_alloc(p->client, &attr);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	/* No test can make four billion QPs first, so this reaches into ibmf. */
	if (late_id != U32_MAX)
		qp->id = BIT_ULL(32) + late_id;
	*place = qp;
	return 0;
}

int puppet_qp_modify(struct puppet *p, struct args *args)
{
	struct ibmf_qp_attr attr = { .pkey = arg(args, "pkey", 0), .qkey = arg(args, "qkey", 0) };
	struct ibmf_qp *qp = p->qps[slot(args)];

	return !qp || args_check(args) ? -EILSEQ : ibmf_qp_modify(qp, &attr);
}

int puppet_qp_free(struct puppet *p, struct args *args)
{
	struct ibmf_qp **place = &p->qps[slot(args)];

	if (arg(args, "in_callback", 0))
		*place = xchg(&p->doomed_qp, *place);
	ibmf_qp_free(*place);
	*place = NULL;
	return args_check(args);
}

static void filter_copy(struct ibmf_packet *packet, void *context)
{
	struct puppet_filter *filter = context;
	struct puppet *p = filter->puppet;

	mutex_lock(&p->book_lock);
	p->copies++;
	puppet_log(p, "copy slot=%td sent=%d qpn=%u class=%#x method=%#x tid=%#x len=%u lid=%u",
		   filter - p->filters, packet->sent, packet->qpn, packet->mad->mgmt_class,
		   packet->mad->method, (u32)be64_to_cpu(packet->mad->tid), packet->len,
		   packet->peer.lid);
	/* Whoever else sees this packet must have a copy of their own. */
	memset(packet->mad, 0xff, packet->len);
	if (filter->keep)
		list_add(&packet->node, &filter->kept);
	else
		ibmf_packet_free(packet);
	if (p->try_unregister)
		p->callback_error = ibmf_filter_remove(filter->filter);
	mutex_unlock(&p->book_lock);
}

static void filter_removed(void *context)
{
	struct puppet_filter *filter = context;

	mutex_lock(&filter->puppet->book_lock);
	puppet_log(filter->puppet, "filter removed");
	mutex_unlock(&filter->puppet->book_lock);
}

int puppet_filter(struct puppet *p, struct args *args)
{
	struct puppet_filter *place = &p->filters[slot(args)];
	struct ibmf_filter_attr attr = {
		.value.mgmt_class = arg(args, "class", 0),
		.mask.mgmt_class = arg_text(args, "class") ? 0xff : 0,
		.value.method = arg(args, "method", 0),
		.mask.method = arg(args, "method_mask", arg_text(args, "method") ? 0xff : 0),
		.flags = arg(args, "flags", 0),
		.limit = arg(args, "limit", 0),
		.copy = filter_copy,
		.removed = filter_removed,
		.context = place,
	};
	struct ibmf_filter *filter;

	place->keep = arg(args, "keep", 0);
	if (place->filter || args_check(args))
		return -EILSEQ;
	if (!place->puppet)
		INIT_LIST_HEAD(&place->kept);
	place->puppet = p;
	filter = ibmf_filter_add(p->port, &attr);
	if (!IS_ERR(filter))
		place->filter = filter;
	return PTR_ERR_OR_ZERO(filter);
}

int puppet_unfilter(struct puppet *p, struct args *args)
{
	struct puppet_filter *place = &p->filters[slot(args)];
	int err = ibmf_filter_remove(place->filter);

	place->filter = NULL;
	return err ?: args_check(args);
}

static u64 read_counter(void *context, unsigned int index)
{
	struct puppet *p = context;

	return READ_ONCE(*(index ? &p->received : &p->accepted));
}

int puppet_counters(struct puppet *p, struct args *args)
{
	static const char * const names[] = { "accepted", NULL, "received" };
	struct ibmf_counters_attr attr = {
		.name = arg_text(args, "name") ?: p->name,
		.names = names,
		.count = ARRAY_SIZE(names),
		.read = read_counter,
		.context = p,
	};
	struct ibmf_counters *counters;

	if (p->counters || args_check(args))
		return -EILSEQ;
	counters = ibmf_counters_add(p->port, &attr);
	if (!IS_ERR(counters))
		p->counters = counters;
	return PTR_ERR_OR_ZERO(counters);
}

/* The client goes first, since handles are promised to outlive it. */
void puppet_release(struct puppet *p)
{
	WRITE_ONCE(p->stall, 0);
	wake_up_all(&p->unstalled);
	mutex_lock(&p->lock);
	puppet_unregister(p, NULL);
	for (int i = 0; i < PUPPET_SLOTS; i++) {
		ibmf_filter_remove(p->filters[i].filter);
		ibmf_qp_free(p->qps[i]);
	}
	ibmf_qp_free(p->doomed_qp);
	puppet_free(p, NULL);
	ibmf_port_put(p->port);
	mutex_unlock(&p->lock);
}
