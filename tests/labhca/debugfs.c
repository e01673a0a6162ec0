// SPDX-License-Identifier: GPL-2.0-only
/* labhca/control takes commands; labhca/CARD/card and labhca/CARD/PORT are "key value" lines. */
#include <linux/debugfs.h>
#include <linux/module.h>

#include "labhca.h"

/* Room for the largest MAD in hex. */
#define LINE_MAX_BYTES (3 * OPA_MGMT_MAD_SIZE)

static struct dentry *root;

static ssize_t control_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	char *line;
	int err;

	if (len > LINE_MAX_BYTES)
		return -E2BIG;
	line = memdup_user_nul(from, len);
	if (IS_ERR(line))
		return PTR_ERR(line);
	err = lab_command(line);
	kfree(line);
	return err ?: len;
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.write = control_write,
};

static int card_show(struct seq_file *file, void *unused)
{
	struct lab_hca *hca = file->private;

	seq_printf(file, "ahs %d\n", atomic_read(&hca->ahs));
	seq_printf(file, "cqs %d\n", atomic_read(&hca->cqs));
	seq_printf(file, "pds %d\n", atomic_read(&hca->pds));
	seq_printf(file, "qps %d\n", atomic_read(&hca->qps));
	spin_lock_irq(&lab_lock);
	seq_printf(file, "faults %llu\n", hca->faults);
	spin_unlock_irq(&lab_lock);
	for (u32 i = 0; i < hca->options.vectors; i++)
		seq_printf(file, "cqs_vector%u %d\n", i, atomic_read(&hca->cqs_on_vector[i]));
	for (int i = 0; i < LAB_VERBS; i++)
		seq_printf(file, "calls_%s %u\n", lab_verb_names[i], atomic_read(&hca->calls[i]));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(card);

static void show_counts(struct seq_file *file, const struct lab_counts *counts)
{
	seq_printf(file, "sent %llu\n", counts->sent);
	seq_printf(file, "send_errors %llu\n", counts->send_errors);
	seq_printf(file, "lost %llu\n", counts->lost);
	seq_printf(file, "duplicated %llu\n", counts->duplicated);
	seq_printf(file, "reordered %llu\n", counts->reordered);
	seq_printf(file, "unroutable %llu\n", counts->unroutable);
	seq_printf(file, "held_sends %u\n", counts->held_sends);
	seq_printf(file, "held_packets %u\n", counts->held_packets);
	seq_printf(file, "received %llu\n", counts->received);
	seq_printf(file, "refused %llu\n", counts->refused);
	seq_printf(file, "no_buffer %llu\n", counts->no_buffer);
	seq_printf(file, "empty_restarts %llu\n", counts->empty_restarts);
}

static void show_last(struct seq_file *file, const struct lab_port *port)
{
	const struct ib_grh *grh = &port->last_grh;
	const struct lab_header *last = &port->last;
	u32 flow = be32_to_cpu(grh->version_tclass_flow);

	seq_printf(file, "last_slid %u\nlast_dlid %u\n", last->slid, last->dlid);
	seq_printf(file, "last_sqp %u\nlast_dqp %u\n", last->sqp, last->dqp);
	seq_printf(file, "last_pkey 0x%04x\nlast_qkey 0x%08x\n", last->pkey, last->qkey);
	seq_printf(file, "last_sl %u\nlast_len %u\n", last->sl, last->len);
	seq_printf(file, "last_grh %d\n", port->last_had_grh);
	if (!port->last_had_grh)
		return;
	seq_printf(file, "last_sgid %pI6\nlast_dgid %pI6\n", grh->sgid.raw, grh->dgid.raw);
	seq_printf(file, "last_hop_limit %u\n", grh->hop_limit);
	seq_printf(file, "last_traffic_class %u\n", flow >> 20 & 0xff);
	seq_printf(file, "last_flow_label %u\n", flow & 0xfffff);
}

static int port_show(struct seq_file *file, void *unused)
{
	struct lab_port *port = file->private;

	spin_lock_irq(&lab_lock);
	show_counts(file, &port->counts);
	show_last(file, port);
	spin_unlock_irq(&lab_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(port);

void lab_debugfs_add(struct lab_hca *hca)
{
	hca->debugfs = debugfs_create_dir(hca->name, root);
	debugfs_create_file("card", 0400, hca->debugfs, hca, &card_fops);
	for (struct lab_port *port = hca->ports; port < lab_ports_end(hca); port++) {
		char name[12];

		snprintf(name, sizeof(name), "%u", port->num);
		debugfs_create_file(name, 0400, hca->debugfs, port, &port_fops);
	}
}

void lab_debugfs_init(void)
{
	root = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("control", 0200, root, NULL, &control_fops);
}

void lab_debugfs_exit(void)
{
	debugfs_remove(root);
}
