// SPDX-License-Identifier: GPL-2.0-only
/*
 * The users behind a port's clients. A program can register many clients, and if
 * each had a share of its own, together they would leave no WQE for anybody's
 * requests. So a user's clients have one share between them. Root's have one for
 * each process, since the subnet manager is among those.
 */
#include "user.h"

/* NULL for a client that acts for no process, or -ENOMEM. */
struct ibmf_user *ibmf_user_get(struct ibmf_client *client)
{
	kuid_t uid = client->account.actor->uid;
	pid_t pid = uid_valid(uid) && !uid_eq(uid, GLOBAL_ROOT_UID) ? 0 : client->attr.pid;
	struct ibmf_port *port = client->port;
	struct ibmf_user *user, *fresh;

	if (!client->attr.pid)
		return NULL;
	fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);
	if (!fresh)
		return ERR_PTR(-ENOMEM);
	fresh->uid = uid;
	fresh->pid = pid;

	spin_lock(&port->route_lock);
	list_add_tail(&fresh->node, &port->users);
	list_for_each_entry(user, &port->users, node)
		if (uid_eq(user->uid, uid) && user->pid == pid)
			break;
	user->clients++;
	if (user != fresh)
		list_del(&fresh->node);
	spin_unlock(&port->route_lock);

	if (user != fresh)
		kfree(fresh);
	return user;
}

void ibmf_user_put(struct ibmf_port *port, struct ibmf_user *user)
{
	if (!user)
		return;
	spin_lock(&port->route_lock);
	if (!--user->clients) {
		list_del(&user->node);
		kfree(user);
	}
	spin_unlock(&port->route_lock);
}
