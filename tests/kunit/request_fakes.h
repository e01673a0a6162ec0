/* SPDX-License-Identifier: GPL-2.0-only */
/* One client's request and transfer layers, over a fake wire that loops back and a fake clock. */
#ifndef REQUEST_FAKES_H
#define REQUEST_FAKES_H

#include <linux/prandom.h>

#include "../../drivers/core/request/request.h"
#include "../../drivers/core/wire/destination.h"

struct fake_packet {
	struct list_head node;
	u8 bytes[IB_MGMT_MAD_SIZE] __aligned(8);
};

struct fake_wqe {
	struct list_head node;
	struct ibmf_wqe wqe;
	bool listens;
};

struct fake_world {
	struct ibmf_port port;
	struct ibmf_client client;
	struct ibmf_requests requests;
	struct ibmf_transfers transfers;
	struct ibmf_wire wire;
	struct ibmf_qp qp;
	struct ibmf_dest dest;

	struct rnd_state random;
	unsigned int trouble;		/* the percentage of posts that park; a few also fail */
	ktime_t now;
	struct list_head packets;	/* posted, and not yet delivered */
	struct list_head wqes;
	struct list_head timers;
	int exchanges;			/* reported as begun, and not as ended */
};

extern struct fake_world *world;

static inline u32 fake_below(u32 limit)
{
	return prandom_u32_state(&world->random) % limit;
}

int fake_world_open(const struct ibmf_request_ops *ops, u64 seed);
void fake_world_close(void);

/* Each of these returns false if there was nothing to do. */
bool fake_deliver(unsigned int skip, unsigned int copies);
bool fake_garble(void);
bool fake_complete(int status);
bool fake_resume(int error);
bool fake_fire_timer(void);

#endif
