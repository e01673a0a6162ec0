// SPDX-License-Identifier: GPL-2.0-only
/*
 * Names the owner of an agent, and of a packet that a kernel agent sends for
 * somebody else.
 *
 * An agent belongs to the module that its send handler is in. An agent of
 * ib_umad belongs to a program: the task that registers it, or, for one that is
 * older than the tap, the process that had its file open when the tap loaded.
 */
#include <linux/fdtable.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/stacktrace.h>

#include "../core/monitor/cm_msgs.h"
#include "tap.h"

#define MAX_FRAMES 24

/* The list is complete before any port is watched, and stays until the tap goes. */
struct old_file {
	struct list_head node;
	const void *context;		/* ib_umad gives its agents the file's private data */
	struct ibmf_actor *actor;
	pid_t pid;
};

static LIST_HEAD(old_files);
static unsigned int old_file_count;

/* The modules that a connection passes through on its way from its user to the probe. */
static const char * const carrier_names[] = { "ib_core", "ib_cm", "rdma_cm" };
static struct module __rcu *carriers[ARRAY_SIZE(carrier_names)];

/* That of ib_core's agents which send the driver's responses, once one has been met. */
static ib_mad_send_handler driver_handler;

static bool in_process(void)
{
	return in_task() && !(current->flags & PF_KTHREAD);
}

/* With @name NULL, the actor is named after the process. Needs an RCU read lock. */
static struct ibmf_actor *process_actor(const char *name, struct task_struct *task, pid_t *pid)
{
	*pid = task_tgid_nr(task);
	return ibmf_actor_get(name ?: task->group_leader->comm, task, IBMF_RECORD_GFP);
}

static int note_file(const void *task, struct file *file, unsigned int fd)
{
	struct old_file *old;

	if (!file->f_op || !file->f_op->owner || strcmp(file->f_op->owner->name, "ib_umad") ||
	    old_file_count >= tap_max_agents)
		return 0;
	old = kmalloc(sizeof(*old), IBMF_RECORD_GFP);
	if (!old)
		return 0;
	old->context = file->private_data;
	old->actor = process_actor(NULL, (struct task_struct *)task, &old->pid);
	list_add_tail(&old->node, &old_files);
	old_file_count++;
	return 0;
}

/* A server's agent is first met when a packet comes for it, in a task that is not its own. */
void tap_owners_scan(void)
{
	struct task_struct *task;

	rcu_read_lock();
	for_each_process(task) {
		task_lock(task);
		iterate_fd(task->files, 0, note_file, task);
		task_unlock(task);
	}
	rcu_read_unlock();
}

void tap_owners_exit(void)
{
	struct old_file *old, *next;

	list_for_each_entry_safe(old, next, &old_files, node) {
		ibmf_actor_put(old->actor);
		kfree(old);
	}
}

/* A module's memory outlives this call by a grace period. */
void tap_owners_note_module(struct module *module, bool present)
{
	int index = match_string(carrier_names, ARRAY_SIZE(carrier_names), module->name);

	if (index >= 0)
		rcu_assign_pointer(carriers[index], present ? module : NULL);
}

/* Leaves the symbol's name in @symbol, and returns its module's, or NULL if it is built in. */
static const char *look_up(unsigned long address, char symbol[KSYM_SYMBOL_LEN])
{
	char *module = symbol;

	sprint_symbol_no_offset(symbol, address);
	strsep(&module, " ");
	if (!module || *module++ != '[')
		return NULL;
	return strsep(&module, "] ");
}

static const char *module_of_agent(const struct ib_mad_agent *mad_agent, char *symbol)
{
	const char *module = look_up((unsigned long)mad_agent->send_handler, symbol);

	if (module && strcmp(module, "ib_core"))
		return module;
	if (str_has_prefix(symbol, "agent_send_handler"))
		return "driver";
	if (str_has_prefix(symbol, "cm_send_handler"))
		return "ib_cm";
	/* The handlers of ib_sa and of a built-in ib_umad have the same name. */
	return module || (!IS_BUILTIN(CONFIG_INFINIBAND_USER_MAD) &&
			  str_has_prefix(symbol, "send_handler")) ? "ib_sa" : "kernel";
}

bool tap_is_driver_agent(const struct ib_mad_agent *mad_agent)
{
	return mad_agent->send_handler && mad_agent->send_handler == READ_ONCE(driver_handler);
}

static struct ibmf_actor *program_of_agent(const struct ib_mad_agent *mad_agent, bool in_its_task,
					   pid_t *pid)
{
	struct old_file *old;

	if (in_its_task && in_process())
		return process_actor(NULL, current, pid);
	list_for_each_entry(old, &old_files, node) {
		if (old->context == mad_agent->context) {
			*pid = old->pid;
			return ibmf_actor_hold(old->actor);
		}
	}
	return ibmf_actor_get("ib_umad", NULL, IBMF_RECORD_GFP);
}

/* Returns a reference, or NULL for lack of memory. Needs the RCU read lock. */
struct ibmf_actor *tap_owner_of_agent(const struct ib_mad_agent *mad_agent, bool in_its_task,
				      enum tap_kind *kind, pid_t *pid)
{
	char symbol[KSYM_SYMBOL_LEN];
	const char *module = module_of_agent(mad_agent, symbol);

	*pid = 0;
	*kind = strcmp(module, "ib_cm") ? TAP_KERNEL : TAP_CM;
	if (!strcmp(module, "ib_umad")) {
		*kind = TAP_PROGRAM;
		return program_of_agent(mad_agent, in_its_task, pid);
	}
	if (!strcmp(module, "driver")) {
		*kind = TAP_DRIVER;
		WRITE_ONCE(driver_handler, mad_agent->send_handler);
	}
	return ibmf_actor_get(module, NULL, IBMF_RECORD_GFP);
}

/* Searching a large module's symbols is slow, so these are passed over by address. */
static bool is_in_carrier(unsigned long address)
{
	for (int i = 0; i < ARRAY_SIZE(carriers); i++) {
		struct module *module = rcu_dereference_sched(carriers[i]);

		if (module && within_module(address, module))
			return true;
	}
	return within_module(address, THIS_MODULE);
}

/*
 * No tracepoint shows a connection's user without a private struct. But the user is on the stack,
 * since it has called the connection manager: it is the first module above the carriers.
 */
static noinline struct ibmf_actor *connections_user(pid_t *pid)
{
	unsigned long frames[MAX_FRAMES];
	unsigned int count = stack_trace_save(frames, MAX_FRAMES, 0);
	char symbol[KSYM_SYMBOL_LEN];
	const char *module = NULL;

	for (unsigned int i = 0; i < count && !module; i++)
		if (!is_in_carrier(frames[i]))
			module = look_up(frames[i], symbol);
	if (module && !strcmp(module, "rdma_ucm"))
		module = NULL;
	if (in_process())
		return process_actor(module, current, pid);
	if (!module)
		return NULL;
	*pid = 0;
	return ibmf_actor_get(module, NULL, IBMF_RECORD_GFP);
}

static bool settles_an_owner(const struct ib_mad_hdr *hdr)
{
	u16 type = be16_to_cpu(hdr->attr_id);

	return type == IBMF_CM_REQ || type == IBMF_CM_REP || type == IBMF_CM_REJ ||
	       type == IBMF_CM_SIDR_REQ || type == IBMF_CM_SIDR_REP;
}

/*
 * For a first try, in the task that posted it. Returns a reference to the actor for whom a kernel
 * agent is sending, or NULL.
 */
struct ibmf_actor *tap_owner_of_packet(const struct tap_agent *agent, const struct ib_mad_hdr *hdr,
				       pid_t *pid)
{
	if (agent->kind == TAP_CM && in_task() && settles_an_owner(hdr))
		return connections_user(pid);
	if (agent->kind == TAP_KERNEL && in_process())
		return process_actor(agent->account.sum.name, current, pid);
	return NULL;
}
