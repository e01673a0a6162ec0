// SPDX-License-Identifier: GPL-2.0-only
/*
 * Calls ibmf_pm and ibmf_sa for the scenarios. A line written to fabric_client in debugfs is one
 * of commands[], with numbers for arguments; the write fails as the call does, and reading the
 * file gives its results.
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <rdma/ib_pma.h>
#include <rdma/ibmf_pm.h>
#include <rdma/ibmf_sa.h>

#include "ibmf_hex.h"

#define MAX_ARGS	6
#define MAX_QUERIES	2000
#define LISTENER_ERRORS	77

/* Guards everything but the tally. */
static DEFINE_MUTEX(lock);
static char output[SZ_32K];
static size_t output_len;
static struct dentry *file;

static struct ibmf_pm *pm;
static struct ibmf_sa *sa;
static u64 sa_key, pm_key;
static struct ibmf_client *listener;
static struct ibmf_qp *listener_qp;

static int ids[MAX_QUERIES];
static unsigned int submitted;
static atomic_t answered, canceled, failed;
static DECLARE_COMPLETION(query_done);

static __printf(1, 2) void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	output_len += vscnprintf(output + output_len, sizeof(output) - output_len, format, args);
	va_end(args);
}

/* timeout tries DEVICE */
static int do_bind(const u64 *args, const char *text)
{
	struct ibmf_port *port;
	int err;

	if (pm)
		return -EISCONN;
	port = ibmf_port_get_by_name(text, 1);
	if (IS_ERR(port))
		return PTR_ERR(port);
	pm = ibmf_pm_bind(port, &(struct ibmf_pm_attr){
		.name = "pm_test", .timeout_ms = args[0], .tries = args[1],
		.sa_key = sa_key, .pm_key = pm_key });
	sa = ibmf_sa_bind(port, &(struct ibmf_sa_attr){
		.name = "sa_test", .timeout_ms = args[0], .tries = args[1], .sm_key = sa_key });
	ibmf_port_put(port);

	err = PTR_ERR_OR_ZERO(pm) ?: PTR_ERR_OR_ZERO(sa);
	if (err) {
		ibmf_pm_release(pm);
		ibmf_sa_release(sa);
		pm = NULL;
		sa = NULL;
	}
	return err;
}

/* sa_key pm_key: for the next bind. */
static int do_keys(const u64 *args, const char *text)
{
	sa_key = args[0];
	pm_key = args[1];
	return 0;
}

/* lid key */
static int do_node_key(const u64 *args, const char *text)
{
	return ibmf_pm_set_key(pm, args[0], args[1]);
}

static int do_release(const u64 *args, const char *text)
{
	int err = ibmf_sa_release(sa);

	ibmf_pm_release(pm);
	pm = NULL;
	sa = NULL;
	return err;
}

static void say_counters(const struct ibmf_pm_counters *counters)
{
	say("present=%#llx saturated=%#llx symbol_errors=%llu xmit_dwords=%llu\n",
	    counters->present, counters->saturated, counters->value[IBMF_PM_SYMBOL_ERRORS],
	    counters->value[IBMF_PM_XMIT_DWORDS]);
}

/* lid port */
static int do_get(const u64 *args, const char *text)
{
	struct ibmf_pm_counters counters;
	int err = ibmf_pm_get(pm, args[0], args[1], &counters);

	say_counters(&counters);
	return err;
}

/* lid port counters */
static int do_clear(const u64 *args, const char *text)
{
	return ibmf_pm_clear(pm, args[0], args[1], args[2]);
}

/* first_lid nodes ports basic|extended|all: a line for each target, with the nodes interleaved. */
static int do_list(const u64 *args, const char *text)
{
	size_t nodes = args[1], count = nodes * args[2];
	struct ibmf_pm_target *targets = kvcalloc(count, sizeof(*targets), GFP_KERNEL);
	int err;

	if (!targets)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		targets[i].lid = args[0] + i % nodes;
		targets[i].port = 1 + i / nodes;
	}
	if (!strcmp(text, "basic"))
		err = ibmf_pm_get_list(pm, targets, count);
	else if (!strcmp(text, "extended"))
		err = ibmf_pm_get_ext_list(pm, targets, count);
	else
		err = ibmf_pm_get_all_list(pm, targets, count);

	for (size_t i = 0; i < count; i++) {
		say("%u:%u status=%d ", targets[i].lid, targets[i].port, targets[i].status);
		say_counters(&targets[i].counters);
	}
	kvfree(targets);
	return err;
}

/* method attribute mask min_size key [HEX]: a line for the reply, and one for each record. */
static int do_query(const u64 *args, const char *text)
{
	u8 template[256];
	struct ibmf_sa_query query = {
		.method = args[0],
		.attr_id = args[1],
		.comp_mask = (__force ib_sa_comp_mask)cpu_to_be64(args[2]),
		.min_record_size = args[3],
		.sm_key = args[4],
		.template = template,
		.template_len = min(strlen(text) / 2, sizeof(template)),
	};
	struct ibmf_sa_reply *reply;
	const u8 *record = NULL;

	if (hex2bin(template, text, query.template_len))
		return -EILSEQ;
	reply = ibmf_sa_query_wait(sa, &query);
	if (IS_ERR(reply))
		return PTR_ERR(reply);
	say("count=%zu size=%zu\n", ibmf_sa_record_count(reply), ibmf_sa_record_size(reply));
	while ((record = ibmf_sa_next_record(reply, record)))
		say("%*phN\n", (int)min_t(size_t, ibmf_sa_record_size(reply), 64), record);
	ibmf_sa_reply_free(reply);
	return 0;
}

/* With a handle for its context, it also does what a callback may and may not do. */
static void tally(struct ibmf_sa_reply *reply, int status, void *context)
{
	ibmf_sa_reply_free(reply);
	if (context && !status) {
		reply = ibmf_sa_query_wait(context, &(struct ibmf_sa_query){
			.method = IB_MGMT_METHOD_GET, .attr_id = IB_SA_ATTR_PATH_REC });
		status = PTR_ERR_OR_ZERO(reply);
		ibmf_sa_reply_free(reply);
		if (ibmf_sa_release(context) != -EDEADLK)
			status = -EINVAL;
	}
	atomic_inc(!status ? &answered : status == -ECANCELED ? &canceled : &failed);
	complete(&query_done);
}

/* count nested: Sets and Deletes in turn, numbered by their attribute modifier. */
static int do_submit(const u64 *args, const char *text)
{
	if (args[0] > MAX_QUERIES - submitted)
		return -E2BIG;
	for (u64 i = 0; i < args[0]; i++, submitted++) {
		ids[submitted] = ibmf_sa_submit(sa, &(struct ibmf_sa_query){
			.method = submitted % 2 ? IB_SA_METHOD_DELETE : IB_MGMT_METHOD_SET,
			.attr_id = IB_SA_ATTR_SERVICE_REC,
			.attr_mod = submitted,
		}, tally, args[1] ? sa : NULL);
		if (ids[submitted] < 0)
			return ids[submitted];
	}
	return 0;
}

/* number */
static int do_cancel(const u64 *args, const char *text)
{
	return args[0] < submitted ? ibmf_sa_cancel(sa, ids[args[0]]) : -ERANGE;
}

static int do_wait(const u64 *args, const char *text)
{
	for (; submitted; submitted--)
		if (wait_for_completion_killable(&query_done))
			return -EINTR;
	say("answered=%d canceled=%d failed=%d\n", atomic_xchg(&answered, 0),
	    atomic_xchg(&canceled, 0), atomic_xchg(&failed, 0));
	return 0;
}

static void answer_as_pma(struct ibmf_msg *request, void *context)
{
	struct ib_pma_mad *mad = (struct ib_pma_mad *)ibmf_msg_hdr(request);
	struct ib_pma_portcounters *counters = (struct ib_pma_portcounters *)mad->data;

	if (mad->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS)
		counters->symbol_error_counter = cpu_to_be16(LISTENER_ERRORS);
	if (ibmf_reply(request, request, NULL))
		ibmf_msg_free(request);
}

static int do_unlisten(const u64 *args, const char *text)
{
	ibmf_qp_free(listener_qp);
	ibmf_unregister(listener);
	listener_qp = NULL;
	listener = NULL;
	return 0;
}

/* qkey pkey DEVICE: a PMA on a QP of its own, which user space cannot have on this HCA. */
static int do_listen(const u64 *args, const char *text)
{
	struct ibmf_qp_attr attr = { .qkey = args[0], .pkey = args[1] };
	struct ibmf_port *port = ibmf_port_get_by_name(text, 1);

	if (IS_ERR(port))
		return PTR_ERR(port);
	do_unlisten(args, text);
	listener = ibmf_register(port, &(struct ibmf_client_attr){
		.name = "listener", .recv = answer_as_pma });
	ibmf_port_put(port);
	if (IS_ERR(listener))
		return PTR_ERR(listener);
	listener_qp = ibmf_qp_alloc(listener, &attr);
	if (IS_ERR(listener_qp))
		return PTR_ERR(listener_qp);
	ibmf_qp_query(listener_qp, &attr);
	say("%u\n", attr.qpn);
	return 0;
}

static const struct command {
	const char *name;
	int (*run)(const u64 *args, const char *text);
	unsigned int numbers;
	bool needs_bind;
} commands[] = {
	{ "bind", do_bind, 2 },
	{ "keys", do_keys, 2 },
	{ "node_key", do_node_key, 2, true },
	{ "release", do_release, 0, true },
	{ "get", do_get, 2, true },
	{ "clear", do_clear, 3, true },
	{ "list", do_list, 3, true },
	{ "query", do_query, 5, true },
	{ "submit", do_submit, 2, true },
	{ "cancel", do_cancel, 1, true },
	{ "wait", do_wait, 0 },
	{ "listen", do_listen, 2 },
	{ "unlisten", do_unlisten, 0 },
	{}
};

static int run(char *line)
{
	const struct command *command = commands;
	const char *name = strsep(&line, " ");
	u64 args[MAX_ARGS];

	while (command->name && strcmp(command->name, name))
		command++;
	if (!command->name || (command->needs_bind && !pm))
		return -ENOEXEC;
	for (unsigned int i = 0; i < command->numbers; i++)
		if (!line || kstrtou64(strsep(&line, " "), 0, &args[i]))
			return -ENOEXEC;
	return command->run(args, line ?: "");
}

static ssize_t client_write(struct file *filp, const char __user *user, size_t len, loff_t *pos)
{
	char *line = memdup_user_nul(user, min_t(size_t, len, PAGE_SIZE));
	int err;

	if (IS_ERR(line))
		return PTR_ERR(line);
	mutex_lock(&lock);
	output_len = 0;
	err = run(strim(line));
	if (err) {
		output_len = 0;
		say("errno=%d\n", -err);
	}
	mutex_unlock(&lock);
	kfree(line);
	return err ?: len;
}

static ssize_t client_read(struct file *filp, char __user *user, size_t len, loff_t *pos)
{
	return simple_read_from_buffer(user, len, pos, output, READ_ONCE(output_len));
}

static const struct file_operations client_fops = {
	.owner = THIS_MODULE,
	.write = client_write,
	.read = client_read,
};

static int __init fabric_client_init(void)
{
	file = debugfs_create_file("fabric_client", 0600, NULL, NULL, &client_fops);
	return PTR_ERR_OR_ZERO(file);
}
module_init(fabric_client_init);

static void __exit fabric_client_exit(void)
{
	debugfs_remove(file);
	do_release(NULL, NULL);
	do_unlisten(NULL, NULL);
}
module_exit(fabric_client_exit);

MODULE_DESCRIPTION("Test client of ibmf_pm and ibmf_sa");
MODULE_LICENSE("GPL");
