// SPDX-License-Identifier: GPL-2.0-only
/* The wire layer's part in a client's life. */
#include "alternate.h"
#include "destination.h"

int ibmf_wire_init(struct ibmf_wire *wire, struct ibmf_client *client,
		   const struct ibmf_wire_ops *ops)
{
	client->wire = wire;
	wire->client = client;
	wire->ops = ops;
	INIT_LIST_HEAD(&wire->controls);
	INIT_LIST_HEAD(&wire->alternates);
	INIT_LIST_HEAD(&wire->unposted);
	ibmf_agent_init(wire);
	ibmf_automatic_init(wire);
	return ibmf_dests_init(wire);
}

void ibmf_wire_port_changed(struct ibmf_client *client, enum ibmf_event event)
{
	struct ibmf_alternate *alt;

	ibmf_dests_invalidate(client);
	if (event != IBMF_EVENT_PKEY_CHANGE)
		return;
	list_for_each_entry(alt, &client->wire->alternates, node)
		ibmf_verbs_follow_pkey(alt);
}

/* For a closed client, which gains no QP, address handle or timer once this has returned. */
void ibmf_wire_quiesce(struct ibmf_client *client)
{
	ibmf_client_lock(client);
	ibmf_client_wait(client, !client->verbs_users);
	ibmf_controls_drop(client, NULL);
	ibmf_dests_invalidate(client);
	ibmf_client_unlock(client);
	/* The reaper takes teardown_lock, so this cannot be left to ibmf_wire_detach(). */
	cancel_delayed_work_sync(&client->wire->reaper);
}

/* For a quiesced client. The last address handles go with the WQEs that hold them. */
void ibmf_wire_detach(struct ibmf_client *client)
{
	struct ibmf_alternate *alt, *next;

	/* Only the holder of this lock still changes the list. */
	lockdep_assert_held(&client->teardown_lock);
	ibmf_automatic_close_all(client);
	list_for_each_entry_safe(alt, next, &client->wire->alternates, node)
		ibmf_alternate_close(alt);
	ibmf_agent_close(client);
}

void ibmf_wire_exit(struct ibmf_wire *wire)
{
	ibmf_dests_exit(wire);
}
