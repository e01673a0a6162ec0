// SPDX-License-Identifier: GPL-2.0-only
/* The puppets' files in debugfs, and the reading of their commands. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "puppet.h"

static struct dentry *root;
static DEFINE_MUTEX(puppets_lock);
static LIST_HEAD(puppets);
static u32 last_errno;

const char *arg_text(struct args *args, const char *key)
{
	for (int i = 0; i < args->count; i++) {
		size_t len = str_has_prefix(args->words[i], key);

		if (len && args->words[i][len] == '=') {
			__set_bit(i, &args->used);
			return args->words[i] + len + 1;
		}
	}
	return NULL;
}

u32 arg(struct args *args, const char *key, u32 fallback)
{
	const char *text = arg_text(args, key);

	if (text && kstrtou32(text, 0, &fallback))
		args->bad = true;
	return fallback;
}

/* An errno that ibmf never returns, so that a typing error cannot pass for a refusal. */
int args_check(struct args *args)
{
	return args->bad || hweight_long(args->used) != args->count ? -EILSEQ : 0;
}

int puppet_hold(struct list_head *list, void *handle)
{
	struct held *held;

	if (IS_ERR(handle))
		return PTR_ERR(handle);
	held = kmalloc(sizeof(*held), GFP_KERNEL | __GFP_NOFAIL);
	held->handle = handle;
	list_add_tail(&held->node, list);
	return 0;
}

void puppet_log(struct puppet *p, const char *format, ...)
{
	struct va_format message = { .fmt = format };
	va_list values;

	lockdep_assert_held(&p->book_lock);
	if (seq_buf_has_overflowed(&p->log))
		return;
	va_start(values, format);
	message.va = &values;
	seq_buf_printf(&p->log, "%pV\n", &message);
	va_end(values);
}

static void show_handles(struct seq_file *seq, struct puppet *p)
{
	struct ibmf_qp_attr qp;

	for (int i = 0; i < PUPPET_SLOTS; i++) {
		if (p->filters[i].filter)
			seq_printf(seq, "filter%d_dropped %llu\n", i,
				   ibmf_filter_dropped(p->filters[i].filter));
		if (!p->qps[i])
			continue;
		ibmf_qp_query(p->qps[i], &qp);
		seq_printf(seq, "qp%d_qpn %u\nqp%d_pkey %#x\nqp%d_qkey %#x\n",
			   i, qp.qpn, i, qp.pkey, i, qp.qkey);
	}
}

static int stats_show(struct seq_file *seq, void *unused)
{
	struct puppet *p = seq->private;

	mutex_lock(&p->lock);
	show_handles(seq, p);
	mutex_unlock(&p->lock);

	mutex_lock(&p->book_lock);
	seq_printf(seq, "accepted %u\ncompleted %u\nbad %u\nreceived %u\nreplies_refused %u\n",
		   p->accepted, p->completed, p->bad, p->received, p->replies_refused);
	seq_printf(seq, "copies %u\nrmpp_status %u\ncallback_errno %d\nin_callback %d\n",
		   p->copies, p->rmpp_status, -p->callback_error, atomic_read(&p->in_callback));
	for (int i = 0; i < PUPPET_ERRNOS; i++)
		if (p->outcomes[i])
			seq_printf(seq, "errno%d %u\n", i, p->outcomes[i]);
	seq_printf(seq, "last_len %zu\nlast ", p->last_len);
	for (int i = 0; i < sizeof(p->last); i += 64)
		seq_printf(seq, "%64phN", p->last + i);
	seq_putc(seq, '\n');
	mutex_unlock(&p->book_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static int log_show(struct seq_file *seq, void *unused)
{
	struct puppet *p = seq->private;

	mutex_lock(&p->book_lock);
	seq_write(seq, p->log_text, seq_buf_used(&p->log));
	mutex_unlock(&p->book_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(log);

static struct puppet *puppet_new(const char *name)
{
	struct puppet *p = vzalloc(sizeof(*p));
	struct dentry *dir;

	if (!p)
		return NULL;
	strscpy(p->name, name, sizeof(p->name));
	mutex_init(&p->lock);
	mutex_init(&p->book_lock);
	init_waitqueue_head(&p->unstalled);
	INIT_LIST_HEAD(&p->dests);
	INIT_LIST_HEAD(&p->crowd);
	INIT_LIST_HEAD(&p->sends);
	INIT_LIST_HEAD(&p->msgs);
	seq_buf_init(&p->log, p->log_text, sizeof(p->log_text));
	list_add(&p->node, &puppets);
	dir = debugfs_create_dir(p->name, root);
	debugfs_create_file("stats", 0400, dir, p, &stats_fops);
	debugfs_create_file("log", 0400, dir, p, &log_fops);
	return p;
}

static struct puppet *puppet_named(const char *name)
{
	struct puppet *p, *found = NULL;

	mutex_lock(&puppets_lock);
	list_for_each_entry(p, &puppets, node)
		if (!strcmp(p->name, name))
			found = p;
	found = found ?: puppet_new(name);
	mutex_unlock(&puppets_lock);
	return found;
}

/* Each starts with the puppet locked. Those that may wait for its callbacks unlock meanwhile. */
static const struct command {
	const char *name;
	int (*run)(struct puppet *p, struct args *args);
	bool needs_client;
} commands[] = {
	{ "register", puppet_register },
	{ "unregister", puppet_unregister, true },
	{ "set", puppet_set },
	{ "request", puppet_request, true },
	{ "send", puppet_send, true },
	{ "cancel", puppet_cancel },
	{ "answer", puppet_answer },
	{ "dest", puppet_dest, true },
	{ "crowd", puppet_crowd, true },
	{ "hog", puppet_hog, true },
	{ "alloc", puppet_alloc, true },
	{ "free", puppet_free },
	{ "qp_alloc", puppet_qp_alloc, true },
	{ "qp_modify", puppet_qp_modify },
	{ "qp_free", puppet_qp_free },
	{ "filter", puppet_filter, true },
	{ "unfilter", puppet_unfilter },
	{ "counters", puppet_counters, true },
};

static int run_command(int count, char **words)
{
	struct args args = { count - 2, words + 2 };
	const struct command *command = NULL;
	struct puppet *p;
	int err;

	for (int i = 0; count >= 2 && i < ARRAY_SIZE(commands); i++)
		if (!strcmp(commands[i].name, words[1]))
			command = &commands[i];
	if (!command || args.count > BITS_PER_LONG)
		return -EILSEQ;
	p = puppet_named(words[0]);
	if (!p)
		return -ENOMEM;
	mutex_lock(&p->lock);
	err = command->needs_client && !p->client ? -ENOTCONN : command->run(p, &args);
	mutex_unlock(&p->lock);
	return err;
}

static ssize_t control_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	char *line = memdup_user_nul(from, min_t(size_t, len, PAGE_SIZE));
	int count, err = -ENOMEM;
	char **words = NULL;

	if (!IS_ERR(line)) {
		words = argv_split(GFP_KERNEL, line, &count);
		kfree(line);
	}
	if (words) {
		err = run_command(count, words);
		argv_free(words);
	}
	if (err)
		WRITE_ONCE(last_errno, -err);
	return err ?: len;
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.write = control_write,
};

static int __init puppet_init(void)
{
	root = debugfs_create_dir("puppet", NULL);
	debugfs_create_file("control", 0200, root, NULL, &control_fops);
	debugfs_create_u32("errno", 0400, root, &last_errno);
	return 0;
}

static void __exit puppet_exit(void)
{
	struct puppet *p, *next;

	debugfs_remove(root);
	list_for_each_entry_safe(p, next, &puppets, node) {
		puppet_release(p);
		WARN(p->accepted != p->completed, "puppet %s: %u sends accepted, %u completed\n",
		     p->name, p->accepted, p->completed);
		vfree(p);
	}
}

module_init(puppet_init);
module_exit(puppet_exit);
MODULE_DESCRIPTION("Scriptable ibmf client for tests");
MODULE_LICENSE("GPL");
