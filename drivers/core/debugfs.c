// SPDX-License-Identifier: GPL-2.0-only
/* /sys/kernel/debug/ibmf: kstat, and each port's transactions and capture. */
#include <linux/seq_file.h>

#include "debugfs.h"
#include "destination.h"
#include "ibmf_naming.h"
#include "stats/dirs.h"
#include "transfer.h"

static struct dentry *root;

static int kstat_show(struct seq_file *seq, void *unused)
{
	struct ibmf_port *port = NULL;
	char name[IBMF_PORT_NAME_MAX];

	while ((port = ibmf_port_next(port))) {
		ibmf_port_unique_name(port, name);
		ibmf_dirs_kstat(port, seq, name);
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(kstat);

static void show_send(struct seq_file *seq, const struct ibmf_msg *msg)
{
	const struct ibmf_dest_key *key = &msg->dest->key;
	u32 acked, segments;

	if (key->route) {
		seq_puts(seq, " route=0");
		for (unsigned int i = 0; i < key->hops; i++)
			seq_printf(seq, ",%u", key->route[i]);
	}
	if (msg->expects_reply && msg->posted)
		seq_printf(seq, " age_ms=%lld retries=%u", ktime_ms_delta(ktime_get(), msg->began),
			   msg->attr.retries - msg->retries_left);
	if (msg->outbound) {
		ibmf_outbound_progress(msg, &acked, &segments);
		seq_printf(seq, " acked=%u/%u", acked, segments);
	}
}

void ibmf_debugfs_row(struct seq_file *seq, const struct ibmf_qp *qp, const char *state,
		      const struct ibmf_msg *msg, const struct ibmf_addr *peer)
{
	const struct ib_mad_hdr *hdr = msg->hdr;

	if (seq_has_overflowed(seq))
		return;
	seq_printf(seq, "client=%llu name=%s state=%s qp=%u tid=0x%016llx",
		   qp->client->account.id, qp->client->attr.name, state, qp->qpn,
		   be64_to_cpu(hdr->tid));
	seq_printf(seq, " class=0x%02x method=0x%02x attr=0x%04x len=%u", hdr->mgmt_class,
		   hdr->method, be16_to_cpu(hdr->attr_id), msg->len);
	if (peer->flags & IBMF_ADDR_GRH)
		seq_printf(seq, " gid=%pI6c", peer->gid.raw);
	else
		seq_printf(seq, " lid=%u", peer->lid);
	seq_printf(seq, " remote_qp=%u", peer->qpn);
	if (msg->state != IBMF_MSG_IDLE)
		show_send(seq, msg);
	seq_putc(seq, '\n');
}

static int transactions_show(struct seq_file *seq, void *unused)
{
	static const char * const states[] = {
		[IBMF_MSG_BACKLOG] = "backlog",
		[IBMF_MSG_SENDING] = "sending",
		[IBMF_MSG_WAITING] = "waiting",
		[IBMF_MSG_RECEIVING] = "receiving",
	};
	struct ibmf_port *port = seq->private;
	struct ibmf_client *client;
	struct ibmf_msg *msg;

	mutex_lock(&port->lock);
	list_for_each_entry(client, &port->clients, node) {
		mutex_lock(&client->lock);
		list_for_each_entry(msg, &client->sends, link) {
			if (!msg->control)
				ibmf_debugfs_row(seq, msg->attr.qp, states[msg->state], msg,
						 &msg->dest->key.addr);
			cond_resched();
		}
		ibmf_inbound_list(client, seq);
		mutex_unlock(&client->lock);
	}
	mutex_unlock(&port->lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(transactions);

void ibmf_debugfs_add_port(struct ibmf_port *port)
{
	char name[IBMF_PORT_NAME_MAX];

	ibmf_port_unique_name(port, name);
	port->debugfs = debugfs_create_dir(name, root);
	debugfs_create_file("transactions", 0400, port->debugfs, port, &transactions_fops);
	debugfs_create_file("capture.pcap", 0400, port->debugfs, port, &ibmf_capture_fops);
}

void ibmf_debugfs_rename_port(struct ibmf_port *port)
{
	char name[IBMF_PORT_NAME_MAX];

	ibmf_port_unique_name(port, name);
	ibmf_debugfs_change_name(root, port->debugfs, name);
}

void ibmf_debugfs_remove_port(struct ibmf_port *port)
{
	debugfs_remove(port->debugfs);
}

void ibmf_debugfs_init(void)
{
	root = debugfs_create_dir("ibmf", NULL);
	debugfs_create_file("kstat", 0444, root, NULL, &kstat_fops);
}

void ibmf_debugfs_exit(void)
{
	debugfs_remove(root);
}
