// SPDX-License-Identifier: GPL-2.0-only
/* Where the subnet manager is, and recalling the queries when it has moved. */
#include "sa.h"

/* Asking the port can cost a firmware command, and timeouts come in bursts. */
#define RECHECK_INTERVAL	(HZ / 10)
#define RETRY_INTERVAL		HZ

static int find_sm(struct ibmf_sa *sa, struct ibmf_addr *addr)
{
	struct ib_port_attr port;
	int err;

	if (!ib_device_try_get(sa->device))
		return -ENODEV;
	err = ib_query_port(sa->device, sa->port_num, &port);
	ib_device_put(sa->device);
	if (err)
		return err;
	if (port.state < IB_PORT_ACTIVE)
		return -ENETDOWN;
	if (!port.sm_lid)
		return -ENXIO;

	memset(addr, 0, sizeof(*addr));
	addr->lid = port.sm_lid;
	addr->sl = port.sm_sl;
	if (rdma_is_grh_required(sa->device, sa->port_num)) {
		addr->flags = IBMF_ADDR_GRH;
		addr->gid.global.subnet_prefix = cpu_to_be64(port.subnet_prefix);
		addr->gid.global.interface_id = cpu_to_be64(IB_SA_WELL_KNOWN_GUID);
	}
	return 0;
}

static void recall_all(struct ibmf_sa *sa)
{
	struct sa_request *request;

	/* From the back, or each cancel would let the next one out to the old address. */
	list_for_each_entry_reverse(request, &sa->pending, node) {
		if (request->state != SA_POSTED)
			continue;
		request->state = SA_RECALLED;
		sa->recalled++;
		ibmf_cancel(request->msg);
	}
}

static int move_to(struct ibmf_sa *sa, const struct ibmf_addr *addr)
{
	struct ibmf_dest *dest = ibmf_dest_get(sa->client, addr);

	if (IS_ERR(dest))
		return PTR_ERR(dest);
	ibmf_dest_put(sa->dest);
	sa->dest = dest;
	memcpy(&sa->addr, addr, sizeof(*addr));
	sa->forgotten = true;
	recall_all(sa);
	return 0;
}

/* On failure the old address stays: it is the best guess there is. */
int sa_follow_sm(struct ibmf_sa *sa)
{
	struct ibmf_addr addr;
	int err;

	lockdep_assert_held(&sa->lock);
	if (!sa->client)
		return -ESHUTDOWN;
	sa->checked = jiffies;
	err = find_sm(sa, &addr);
	if (!err && memcmp(&addr, &sa->addr, sizeof(addr)))
		err = move_to(sa, &addr);
	if (!sa->changed)
		return err;
	if (!err && sa->forgotten) {
		sa->forgotten = false;
		sa->change_due = true;
		sa_deliver_soon(sa);
	} else if (err && err != -ENETDOWN && err != -ENXIO && err != -ENODEV) {
		/* No event will say when this has passed, and the caller may never ask again. */
		queue_delayed_work(sa->wq, &sa->retry, RETRY_INTERVAL);
	}
	return err;
}

void sa_recheck_sm(struct ibmf_sa *sa)
{
	if (!time_in_range(jiffies, sa->checked, sa->checked + RECHECK_INTERVAL))
		sa_follow_sm(sa);
}
