// SPDX-License-Identifier: GPL-2.0-only
/* Following the subnet manager, and recalling the queries when it has moved. */
#include "port.h"
#include "sa.h"

#define RETRY_INTERVAL HZ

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
	err = sa_find_sm(sa->device, sa->port_num, &addr);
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
	if (!time_in_range(jiffies, sa->checked, sa->checked + SA_RECHECK_INTERVAL))
		sa_follow_sm(sa);
}
