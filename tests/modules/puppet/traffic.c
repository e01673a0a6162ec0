// SPDX-License-Identifier: GPL-2.0-only
/* A puppet's sends and callbacks, which check ibmf's promises as they go. */
#include "ibmf_hex.h"
#include "puppet.h"

#define ATTR_ECHO 0x0010

struct send {
	struct list_head node;
	struct puppet *puppet;
	u32 number;
	bool check;			/* the reply must echo it */
	struct ibmf_send_attr attr;
	struct ibmf_batch_entry call;
};

/* The same as madpeer's. */
static void fill(struct ibmf_msg *msg, u32 number)
{
	size_t len;
	u8 *data = ibmf_msg_data(msg, &len);

	for (size_t i = 0; i < len; i++)
		data[i] = i * 7 + (i >> 8) + number;
}

static bool echoes(const struct ibmf_msg *request, const struct ibmf_msg *reply)
{
	size_t len, echo_len;
	void *data = ibmf_msg_data(request, &len), *echo = ibmf_msg_data(reply, &echo_len);
	bool padded = ibmf_msg_len(reply) == IB_MGMT_MAD_SIZE;

	return (echo_len == len || (padded && echo_len > len)) && !memcmp(data, echo, len);
}

static void remember(struct puppet *p, const struct ibmf_msg *msg)
{
	p->last_len = ibmf_msg_len(msg);
	memcpy(p->last, ibmf_msg_hdr(msg), sizeof(p->last));
}

static void blocking_echo(struct puppet *p, struct ibmf_client *client)
{
	struct ibmf_dest *dest = ibmf_dest_get(client, &(struct ibmf_addr){ .lid = p->try_wait });
	struct ibmf_msg *msg, *reply;

	msg = ibmf_msg_alloc_request(client, IB_MGMT_METHOD_GET, cpu_to_be16(ATTR_ECHO), 0);
	reply = ibmf_request_wait(dest, msg, &(struct ibmf_send_attr){ .timeout_ms = 30000 });
	WRITE_ONCE(p->callback_error, PTR_ERR_OR_ZERO(reply));
	ibmf_msg_free(reply);
	ibmf_msg_free(msg);
	ibmf_dest_put(dest);
}

static void callback_begins(struct puppet *p)
{
	struct ibmf_client *client = READ_ONCE(p->callback_client);

	might_sleep();
	WARN(atomic_inc_return(&p->in_callback) > 1, "puppet %s: callbacks overlap\n", p->name);
	if (WARN(!client, "puppet %s: a callback after unregistering\n", p->name))
		return;
	wait_event_idle(p->unstalled, !READ_ONCE(p->stall));
	ibmf_qp_free(xchg(&p->doomed_qp, NULL));
	if (p->try_unregister)
		WRITE_ONCE(p->callback_error, ibmf_unregister(client));
	if (p->try_wait)
		blocking_echo(p, client);
}

static void check_client(struct puppet *p, struct ibmf_client *client)
{
	struct ibmf_client *own = READ_ONCE(p->callback_client);

	WARN(!IS_ERR(own) && client != own, "puppet %s: another client's callback\n", p->name);
}

static void callback_ends(struct puppet *p)
{
	atomic_dec(&p->in_callback);
}

static void complete_send(struct send *send, struct ibmf_msg *reply, int status)
{
	struct ibmf_msg *msg = send->call.msg;
	struct puppet *p = send->puppet;
	bool bad = reply && send->check && !ibmf_msg_hdr(reply)->status && !echoes(msg, reply);

	WARN(!reply == (!status && send->call.op == IBMF_OP_REQUEST),
	     "puppet %s: a reply that does not go with status %d\n", p->name, status);
	mutex_lock(&p->book_lock);
	list_del(&send->node);
	p->completed++;
	p->outcomes[-status % PUPPET_ERRNOS]++;
	p->bad += bad;
	p->rmpp_status = ibmf_msg_rmpp_status(msg);
	if (reply)
		remember(p, reply);
	puppet_log(p, "done n=%u errno=%d tid=%#x", send->number, -status,
		   (u32)be64_to_cpu(ibmf_msg_hdr(msg)->tid));
	mutex_unlock(&p->book_lock);
	ibmf_msg_free(reply);
	ibmf_msg_free(msg);
	kfree(send);
}

static void send_done(struct ibmf_msg *msg, struct ibmf_msg *reply, int status, void *context)
{
	struct send *send = context;
	struct puppet *p = send->puppet;

	callback_begins(p);
	complete_send(send, reply, status);
	callback_ends(p);
}

/* Before it is sent, since it may complete at once. */
static struct send *book(struct puppet *p, const struct ibmf_send_attr *attr, enum ibmf_op op)
{
	struct send *send = kzalloc(sizeof(*send), GFP_KERNEL | __GFP_NOFAIL);

	send->puppet = p;
	send->attr = *attr;
	send->attr.done = send_done;
	send->attr.context = send;
	send->call.op = op;
	send->call.attr = &send->attr;
	mutex_lock(&p->book_lock);
	send->number = p->next_number++;
	p->accepted++;
	list_add_tail(&send->node, &p->sends);
	mutex_unlock(&p->book_lock);
	return send;
}

static void unbook(struct send *send)
{
	struct puppet *p = send->puppet;

	mutex_lock(&p->book_lock);
	list_del(&send->node);
	p->accepted--;
	mutex_unlock(&p->book_lock);
	ibmf_msg_free(send->call.msg);
	kfree(send);
}

static int answer(struct puppet *p, struct ibmf_msg *request, bool wait)
{
	struct ibmf_send_attr attr = { .flags = p->reply_flags, .timeout_ms = 30000 };
	struct ibmf_msg *msg = request;
	struct send *send;
	int err;

	if (p->reply_size) {
		msg = ibmf_msg_alloc_reply(request, p->reply_size +
					   ib_get_mad_data_offset(ibmf_msg_hdr(msg)->mgmt_class));
		if (!IS_ERR(msg))
			fill(msg, 0);
	}
	send = book(p, &attr, IBMF_OP_REPLY);
	WRITE_ONCE(send->call.msg, msg);
	err = wait ? ibmf_reply_wait(request, msg, &attr) : ibmf_reply(request, msg, &send->attr);
	if (msg != request)
		ibmf_msg_free(request);
	if (wait && !IS_ERR(msg)) {
		complete_send(send, NULL, err);
	} else if (err) {
		unbook(send);
		mutex_lock(&p->book_lock);
		p->replies_refused++;
		p->callback_error = err;
		mutex_unlock(&p->book_lock);
	}
	return err;
}

void puppet_recv(struct ibmf_msg *msg, void *context)
{
	const struct ibmf_addr *from = ibmf_msg_source(msg);
	struct ib_mad_hdr *hdr = ibmf_msg_hdr(msg);
	struct puppet *p = context;
	bool keep;

	check_client(p, ibmf_msg_client(msg));
	callback_begins(p);
	mutex_lock(&p->book_lock);
	p->received++;
	remember(p, msg);
	puppet_log(p, "recv method=%#x tid=%#x len=%zu lid=%u gid=%pI6c qpn=%u pkey_index=%u sl=%u",
		   hdr->method, (u32)be64_to_cpu(hdr->tid), ibmf_msg_len(msg), from->lid,
		   from->gid.raw, from->qpn, from->pkey_index, from->sl);
	keep = p->keep;
	if (keep)
		puppet_hold(&p->msgs, msg);
	mutex_unlock(&p->book_lock);
	if (!keep && p->silent)
		ibmf_msg_free(msg);
	else if (!keep)
		answer(p, msg, false);
	callback_ends(p);
}

void puppet_event(struct ibmf_client *client, enum ibmf_event event, void *context)
{
	static const char * const names[] = {
		"up", "down", "lid", "gid", "pkey", "sm", "reregister", "removed",
	};
	struct puppet *p = context;

	check_client(p, client);
	callback_begins(p);
	mutex_lock(&p->book_lock);
	puppet_log(p, "event %s", names[event]);
	mutex_unlock(&p->book_lock);
	callback_ends(p);
}

int puppet_set(struct puppet *p, struct args *args)
{
	p->keep = arg(args, "keep", p->keep);
	p->silent = arg(args, "silent", p->silent);
	p->reply_size = arg(args, "reply_size", p->reply_size);
	p->reply_flags = arg(args, "reply_flags", p->reply_flags);
	p->try_unregister = arg(args, "try_unregister", p->try_unregister);
	p->try_wait = arg(args, "try_wait", p->try_wait);
	WRITE_ONCE(p->stall, arg(args, "stall", p->stall));
	wake_up_all(&p->unstalled);
	return args_check(args);
}

int puppet_answer(struct puppet *p, struct args *args)
{
	bool wait = arg(args, "wait", 0);
	int err = args_check(args);
	struct held *held, *next;
	LIST_HEAD(msgs);

	mutex_lock(&p->book_lock);
	list_splice_init(&p->msgs, &msgs);
	mutex_unlock(&p->book_lock);
	list_for_each_entry_safe(held, next, &msgs, node) {
		err = answer(p, held->handle, wait) ?: err;
		kfree(held);
	}
	return err;
}

int puppet_cancel(struct puppet *p, struct args *args)
{
	u32 number = arg(args, "n", U32_MAX);
	int err = -ESRCH;
	struct send *send;

	if (args_check(args))
		return -EILSEQ;
	mutex_lock(&p->book_lock);
	list_for_each_entry(send, &p->sends, node) {
		struct ibmf_msg *msg = READ_ONCE(send->call.msg);

		if (!IS_ERR_OR_NULL(msg) && (number == U32_MAX || number == send->number))
			err = ibmf_cancel(msg);
	}
	mutex_unlock(&p->book_lock);
	return number == U32_MAX ? 0 : err;
}

static struct ibmf_msg *compose(struct puppet *p, struct args *args, u32 number, u32 index)
{
	const char *hex = arg_text(args, "mad") ?: "";
	u32 len = arg(args, "len", 0), size = arg(args, "size", U32_MAX);
	struct ib_mad_hdr *hdr;
	struct ibmf_msg *msg;

	msg = ibmf_msg_alloc(p->client, size == U32_MAX ? len : IB_MGMT_VENDOR_HDR + size);
	if (IS_ERR(msg))
		return msg;
	hdr = ibmf_msg_hdr(msg);
	hdr->base_version = arg(args, "base_version", hdr->base_version);
	hdr->mgmt_class = arg(args, "class", hdr->mgmt_class);
	hdr->class_version = arg(args, "version", hdr->class_version);
	hdr->method = arg(args, "method", IB_MGMT_METHOD_GET);
	hdr->attr_id = cpu_to_be16(arg(args, "attr", ATTR_ECHO));
	hdr->tid = cpu_to_be64(arg(args, "tid", 0) + index);
	if (ib_is_mad_class_rmpp(hdr->mgmt_class))
		fill(msg, number);
	if (strlen(hex) > 2 * IB_MGMT_MAD_SIZE || hex2bin((u8 *)hdr, hex, strlen(hex) / 2))
		args->bad = true;
	return msg;
}

/* Books a send, and makes its message and its destination. */
static struct send *prepare(struct puppet *p, struct args *args, enum ibmf_op op, u32 index)
{
	struct ibmf_send_attr attr = {
		.flags = arg(args, "flags", 0) | (arg_text(args, "tid") ? IBMF_SEND_OWN_TID : 0),
		.timeout_ms = arg(args, "timeout", 60000),
		.max_timeout_ms = arg(args, "max_timeout", 0),
		.rmpp_timeout_ms = arg(args, "rmpp_timeout", 0),
		.retries = arg(args, "retries", 0),
		.qp = arg_text(args, "qp") ? p->qps[arg(args, "qp", 0) % PUPPET_SLOTS] : NULL,
	};
	u32 spread = arg(args, "spread", 1) ?: 1;
	struct send *send = book(p, &attr, op);
	struct ibmf_msg *msg = compose(p, args, send->number, index);
	bool careless = arg(args, "careless", 0);
	void *made = msg;

	if (careless && arg_text(args, "qp") && !attr.qp)
		send->attr.qp = ERR_PTR(-ENXIO);
	WRITE_ONCE(send->call.msg, msg);
	if (!IS_ERR(msg)) {
		send->check = arg(args, "check",
				  ib_is_mad_class_rmpp(ibmf_msg_hdr(msg)->mgmt_class));
		send->call.dest = puppet_get_dest(p, args, index % spread);
		made = send->call.dest;
	}
	if (!IS_ERR(made) || careless)
		return send;
	unbook(send);
	return made;
}

static int send_blocking(struct send *send)
{
	struct puppet *p = send->puppet;
	struct ibmf_msg *reply = NULL;
	int err;

	/* So that another command can unregister or cancel meanwhile. */
	mutex_unlock(&p->lock);
	if (send->call.op == IBMF_OP_REQUEST) {
		reply = ibmf_request_wait(send->call.dest, send->call.msg, &send->attr);
		err = PTR_ERR_OR_ZERO(reply);
	} else {
		err = ibmf_send_wait(send->call.dest, send->call.msg, &send->attr);
	}
	complete_send(send, err ? NULL : reply, err);
	mutex_lock(&p->lock);
	return err ?: p->client ? 0 : -ENOTCONN;
}

static int send_singly(struct puppet *p, struct args *args, enum ibmf_op op, u32 count)
{
	bool wait = arg(args, "wait", 0), twice = arg(args, "twice", 0);
	typeof(ibmf_send) *call = op == IBMF_OP_REQUEST ? ibmf_request : ibmf_send;
	int err = 0;

	for (u32 i = 0; !err && i < count; i++) {
		struct send *send = prepare(p, args, op, i);
		struct ibmf_dest *dest;

		if (IS_ERR(send))
			return PTR_ERR(send);
		dest = send->call.dest;
		err = wait ? send_blocking(send) : call(dest, send->call.msg, &send->attr);
		if (err && !wait)
			unbook(send);
		else if (twice)
			err = call(dest, send->call.msg, &send->attr);
		ibmf_dest_put(dest);
		cond_resched();
	}
	return err;
}

static int send_batch(struct puppet *p, struct args *args, enum ibmf_op op, u32 count)
{
	struct ibmf_batch_entry *calls = kvcalloc(count, sizeof(*calls), GFP_KERNEL);
	struct ibmf_client *client = arg(args, "no_client", 0) ? ERR_PTR(-ESRCH) : p->client;
	bool uncounted = IS_ERR(client) && arg(args, "no_accepted", 0);
	unsigned int ready, accepted = 0;
	int err = 0;

	if (!calls)
		return -ENOMEM;
	for (ready = 0; ready < count; ready++) {
		struct send *send = prepare(p, args, op, ready);

		err = PTR_ERR_OR_ZERO(send);
		if (err)
			break;
		calls[ready] = send->call;
	}
	err = err ?: ibmf_send_batch(client, calls, count, uncounted ? NULL : &accepted);
	for (unsigned int i = 0; i < ready; i++) {
		ibmf_dest_put(calls[i].dest);
		if (i >= accepted)
			unbook(calls[i].attr->context);
	}
	kvfree(calls);
	return err;
}

static int send_many(struct puppet *p, struct args *args, enum ibmf_op op)
{
	u32 count = arg(args, "count", 1);

	return (arg(args, "batch", 0) ? send_batch : send_singly)(p, args, op, count);
}

int puppet_request(struct puppet *p, struct args *args)
{
	return send_many(p, args, IBMF_OP_REQUEST);
}

int puppet_send(struct puppet *p, struct args *args)
{
	return send_many(p, args, IBMF_OP_SEND);
}
