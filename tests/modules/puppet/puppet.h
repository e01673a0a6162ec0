/* SPDX-License-Identifier: GPL-2.0-only */
/* A kernel client of ibmf that scenarios work from the shell. puppet.sh lists its commands. */
#ifndef PUPPET_H
#define PUPPET_H

#include <linux/seq_buf.h>
#include <rdma/ibmf.h>

#define PUPPET_SLOTS 4
#define PUPPET_ERRNOS 256

/* A command's KEY=VALUE words. */
struct args {
	int count;
	char **words;
	unsigned long used;
	bool bad;
};

struct puppet_filter {
	struct puppet *puppet;
	struct ibmf_filter *filter;
	bool keep;
	struct list_head kept;
};

struct puppet {
	struct list_head node;
	char name[IBMF_NAME_MAX];

	struct mutex lock;		/* the handles, against other commands */
	struct ibmf_port *port;
	struct ibmf_client *client;
	struct ibmf_qp *qps[PUPPET_SLOTS];
	struct puppet_filter filters[PUPPET_SLOTS];
	struct ibmf_counters *counters;
	struct list_head dests;
	struct list_head crowd;

	/* How callbacks behave. */
	u32 keep, silent, reply_size, reply_flags, stall, try_unregister, try_wait;
	struct ibmf_client *callback_client;	/* NULL once it has unregistered */
	struct ibmf_qp *doomed_qp;		/* the next callback frees it */
	wait_queue_head_t unstalled;
	atomic_t in_callback;

	struct mutex book_lock;		/* the rest; callbacks take it */
	struct list_head sends;
	struct list_head msgs;
	u32 next_number;
	u32 accepted, completed, outcomes[PUPPET_ERRNOS];
	u32 bad, received, replies_refused, copies, rmpp_status;
	int callback_error;
	u8 last[IB_MGMT_MAD_SIZE];
	size_t last_len;
	struct seq_buf log;
	char log_text[SZ_64K];
};

/* A handle that a puppet holds. */
struct held {
	struct list_head node;
	void *handle;
};

/* main.c */
const char *arg_text(struct args *args, const char *key);
u32 arg(struct args *args, const char *key, u32 fallback);
int args_check(struct args *args);
int puppet_hold(struct list_head *list, void *handle);
__printf(2, 3) void puppet_log(struct puppet *p, const char *format, ...);

/* objects.c */
struct ibmf_dest *puppet_get_dest(struct puppet *p, struct args *args, u32 lid_offset);
int puppet_register(struct puppet *p, struct args *args);
int puppet_unregister(struct puppet *p, struct args *args);
int puppet_dest(struct puppet *p, struct args *args);
int puppet_hog(struct puppet *p, struct args *args);
int puppet_crowd(struct puppet *p, struct args *args);
int puppet_alloc(struct puppet *p, struct args *args);
int puppet_free(struct puppet *p, struct args *args);
int puppet_qp_alloc(struct puppet *p, struct args *args);
int puppet_qp_modify(struct puppet *p, struct args *args);
int puppet_qp_free(struct puppet *p, struct args *args);
int puppet_filter(struct puppet *p, struct args *args);
int puppet_unfilter(struct puppet *p, struct args *args);
int puppet_counters(struct puppet *p, struct args *args);
void puppet_release(struct puppet *p);

/* traffic.c */
void puppet_recv(struct ibmf_msg *msg, void *context);
void puppet_event(struct ibmf_client *client, enum ibmf_event event, void *context);
int puppet_set(struct puppet *p, struct args *args);
int puppet_request(struct puppet *p, struct args *args);
int puppet_send(struct puppet *p, struct args *args);
int puppet_cancel(struct puppet *p, struct args *args);
int puppet_answer(struct puppet *p, struct args *args);

#endif
