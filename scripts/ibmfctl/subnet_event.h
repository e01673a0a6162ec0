/* SPDX-License-Identifier: GPL-2.0-only */
/* The subnet's events, as log and events both show them. Each is a record in the log's form. */
#ifndef SUBNET_EVENT_H
#define SUBNET_EVENT_H

#include "query.h"

/* NULL for any other record. */
const char *subnet_event_name(const struct record *entry);
/* The number of the trap whose event has this name, or -1. */
int subnet_trap_called(const char *name);
/* Why there is no subscription, for an errno. */
const char *subscription_problem(int cause);

/* These add what follows the event's name. */
void subnet_event_print(struct query *query, const struct record *entry);
void subnet_event_json(struct json_object *object, const struct record *entry);

#endif
