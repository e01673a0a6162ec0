/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADPEER_H
#define MADPEER_H

#include <infiniband/umad.h>

#include "peer.h"

struct message {
	struct ib_user_mad *umad;
	size_t len, room;	/* of the MAD, which follows the umad header */
};

/* madpeer.c */
extern int port_fd;
void make_room(struct message *msg, size_t room);
void address_to_peer(struct message *msg);
void address_to_sender(struct message *msg);
int send_message(struct message *msg, int timeout_ms);
int receive_message(struct message *msg, int wait_ms);

int run_requester(void);
int run_responder(void);
int run_raw(char **steps);

#endif
