// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ioctls: agents, and the choice of header layout. Where a request has
 * several faults, the order of the checks gives it the errno that ib_umad would.
 */
#include <linux/compat.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "umad.h"

static unsigned int window;
module_param(window, uint, 0644);
MODULE_PARM_DESC(window, "Requests that a new agent may have in flight (default 0: no limit)");

/* Either of the two registration requests. */
struct registration {
	struct ibmf_client_attr attr;
	u32 qpn;
	u8 rmpp_version;
	bool user_rmpp;
	bool new_layout;
};

static bool is_smp_class(u8 mgmt_class)
{
	return mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	       mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

/* The rules that are this ABI's own. ibmf applies those for classes, versions and OUIs. */
static bool is_consistent(const struct registration *reg)
{
	u8 mgmt_class = reg->attr.mgmt_class;

	if (reg->rmpp_version > IB_MGMT_RMPP_VERSION)
		return false;
	if (!mgmt_class)
		return !reg->user_rmpp;
	if (reg->rmpp_version && !ib_is_mad_class_rmpp(mgmt_class))
		return false;
	return is_smp_class(mgmt_class) == (reg->qpn == 0);
}

static struct ibmf_client *make_client(struct umad_agent *agent, const struct registration *reg)
{
	const struct umad_port *port = agent->file->port;
	struct ibmf_client_attr attr = {};
	char name[TASK_COMM_LEN];
	bool has_qp;

	/* A missing QP outranks other faults. Left without a class, ibmf refuses for just that. */
	has_qp = reg->qpn ? rdma_cap_ib_cm(port->device, port->num) : port->has_issm;
	if (has_qp && !is_consistent(reg))
		return ERR_PTR(-EINVAL);
	if (has_qp && reg->attr.mgmt_class)
		attr = reg->attr;

	umad_process_name(name);
	attr.name = name;
	attr.pid = task_tgid_nr(current);
	attr.flags = IBMF_CLIENT_INLINE;
	if (!attr.mgmt_class && reg->qpn == 0)
		attr.flags |= IBMF_CLIENT_QP0;
	if (!agent->kernel_rmpp)
		attr.flags |= IBMF_CLIENT_RAW_RMPP;
	attr.window = READ_ONCE(window) ?: IBMF_UNLIMITED;
	/* The file's limits cover these, and in bytes. */
	attr.dest_window = IBMF_UNLIMITED;
	attr.backlog = IBMF_UNLIMITED;
	attr.recv_queue = IBMF_UNLIMITED;
	attr.recv = umad_receive;
	attr.context = agent;
	return ibmf_register(port->ibmf, &attr);
}

static void count_agent(const struct umad_agent *agent, int change)
{
	unsigned int *count = &agent->file->agents_on_qp[agent->qpn];
	bool had_any = *count;

	WRITE_ONCE(*count, *count + change);
	umad_gauge_add(agent->qpn ? UMAD_GSI_FILES : UMAD_SMI_FILES, !!*count - had_any);
}

static void remove_agent(struct umad_agent *agent)
{
	ibmf_unregister(agent->client);
	agent->client = NULL;
	count_agent(agent, -1);
	umad_share_add(&agent->file->share, UMAD_AGENTS, -1);
}

static int fill_slot(struct umad_agent *agent, const struct registration *reg, u32 __user *id)
{
	struct ibmf_client *client;

	if (!umad_share_take(&agent->file->share, UMAD_AGENTS, 1))
		return -EUSERS;
	agent->qpn = reg->qpn;
	agent->rmpp_only = reg->rmpp_version;
	agent->kernel_rmpp = reg->rmpp_version && !reg->user_rmpp;

	client = make_client(agent, reg);
	if (IS_ERR(client)) {
		umad_share_add(&agent->file->share, UMAD_AGENTS, -1);
		switch (PTR_ERR(client)) {
		case -EADDRINUSE:
			return -EINVAL;
		case -ENODEV:
			return -EPIPE;
		default:
			return PTR_ERR(client);
		}
	}
	agent->client = client;
	count_agent(agent, 1);

	if (put_user(umad_agent_id(agent), id)) {
		remove_agent(agent);
		return -EFAULT;
	}
	return 0;
}

static int add_agent(struct umad_file *file, const struct registration *reg, u32 __user *id)
{
	unsigned int slot = 0, old_size = file->hdr_size;
	int ret;

	while (file->agents[slot].client) {
		if (++slot == UMAD_AGENTS_PER_FILE) {
			umad_count_refusal();
			return -ENOMEM;
		}
	}
	if (reg->attr.mgmt_class && reg->attr.oui >> 24)
		return -EINVAL;

	/* Beforehand, since another thread may read a message as soon as there is a client. */
	if (reg->new_layout && !file->hdr_settled)
		WRITE_ONCE(file->hdr_size, sizeof(struct ib_user_mad_hdr));
	ret = fill_slot(&file->agents[slot], reg, id);
	if (ret)
		WRITE_ONCE(file->hdr_size, old_size);
	else
		file->hdr_settled = true;
	return ret;
}

static int register_v1(struct umad_file *file, struct ib_user_mad_reg_req __user *arg)
{
	struct ib_user_mad_reg_req req;
	struct registration reg = {};

	if (copy_from_user(&req, arg, sizeof(req)))
		return -EFAULT;
	if (req.qpn > 1)
		return -EINVAL;

	reg.qpn = req.qpn;
	reg.rmpp_version = req.rmpp_version;
	reg.attr.mgmt_class = req.mgmt_class;
	reg.attr.class_version = req.mgmt_class_version;
	reg.attr.oui = req.oui[0] << 16 | req.oui[1] << 8 | req.oui[2];
	/* The mask is an array of the caller's longs. */
	if (in_compat_syscall())
		bitmap_from_arr32(reg.attr.methods, (u32 *)req.method_mask, IB_MGMT_MAX_METHODS);
	else
		memcpy(reg.attr.methods, req.method_mask, sizeof(req.method_mask));
	return add_agent(file, &reg, &arg->id);
}

static int register_v2(struct umad_file *file, struct ib_user_mad_reg_req2 __user *arg)
{
	struct registration reg = { .new_layout = true };
	struct ib_user_mad_reg_req2 req;

	if (copy_from_user(&req, arg, sizeof(req)))
		return -EFAULT;
	if (req.qpn > 1)
		return -EINVAL;
	/* This is how a program learns which flags there are. */
	if (req.flags & ~IB_USER_MAD_USER_RMPP)
		return put_user(IB_USER_MAD_USER_RMPP, &arg->flags) ?: -EINVAL;

	reg.qpn = req.qpn;
	reg.rmpp_version = req.rmpp_version;
	reg.user_rmpp = req.flags & IB_USER_MAD_USER_RMPP;
	reg.attr.mgmt_class = req.mgmt_class;
	reg.attr.class_version = req.mgmt_class_version;
	reg.attr.oui = req.oui;
	memcpy(reg.attr.methods, req.method_mask, sizeof(req.method_mask));
	return add_agent(file, &reg, &arg->id);
}

static int unregister(struct umad_file *file, u32 __user *arg)
{
	struct umad_agent *agent;
	u32 id;

	if (get_user(id, arg))
		return -EFAULT;
	if (id >= UMAD_AGENTS_PER_FILE || READ_ONCE(file->dead))
		return -EINVAL;
	agent = &file->agents[array_index_nospec(id, UMAD_AGENTS_PER_FILE)];
	if (!agent->client)
		return -EINVAL;
	remove_agent(agent);
	return 0;
}

static int dispatch(struct umad_file *file, unsigned int cmd, void __user *arg)
{
	lockdep_assert_held_write(&file->agents_lock);
	switch (cmd) {
	case IB_USER_MAD_REGISTER_AGENT:
		return READ_ONCE(file->dead) ? -EPIPE : register_v1(file, arg);
	case IB_USER_MAD_REGISTER_AGENT2:
		return READ_ONCE(file->dead) ? -EPIPE : register_v2(file, arg);
	case IB_USER_MAD_UNREGISTER_AGENT:
		return unregister(file, arg);
	case IB_USER_MAD_ENABLE_PKEY:
		if (file->hdr_settled)
			return -EINVAL;
		WRITE_ONCE(file->hdr_size, sizeof(struct ib_user_mad_hdr));
		return 0;
	default:
		return -ENOIOCTLCMD;
	}
}

long umad_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct umad_file *file = filp->private_data;
	int ret;

	if (down_write_killable(&file->agents_lock))
		return -EINTR;
	ret = dispatch(file, cmd, (void __user *)arg);
	up_write(&file->agents_lock);
	return ret;
}

/* For the last close(), when nobody else can reach the agents. */
void umad_unregister_all(struct umad_file *file)
{
	for (unsigned int id = 0; id < UMAD_AGENTS_PER_FILE; id++)
		if (file->agents[id].client)
			remove_agent(&file->agents[id]);
}
