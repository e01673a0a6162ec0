// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>

#include <rdma/ibmf_user_sa.h>

#include "subnet_event.h"

/* Scripts rely on these names. */
static const struct {
	const char *name;
	int trap;
} kinds[] = {
	[IBMF_SA_EVENT_GID_IN_SERVICE] = { "gid_in_service", IBMF_SA_TRAP_GID_IN_SERVICE },
	[IBMF_SA_EVENT_GID_OUT_OF_SERVICE] = { "gid_out_of_service",
					       IBMF_SA_TRAP_GID_OUT_OF_SERVICE },
	[IBMF_SA_EVENT_GROUP_CREATED] = { "group_created", IBMF_SA_TRAP_GROUP_CREATED },
	[IBMF_SA_EVENT_GROUP_DELETED] = { "group_deleted", IBMF_SA_TRAP_GROUP_DELETED },
	[IBMF_SA_EVENT_CAPABILITIES] = { "capabilities", IBMF_SA_TRAP_CAPABILITIES },
	[IBMF_SA_EVENT_SYSTEM_IMAGE] = { "system_image", IBMF_SA_TRAP_SYSTEM_IMAGE },
	[IBMF_SA_EVENT_TRAP] = { "trap", -1 },
	[IBMF_SA_EVENT_SUBSCRIBED] = { "subscribed", -1 },
	[IBMF_SA_EVENT_SUBSCRIPTION_LOST] = { "subscription_lost", -1 },
};

const char *subnet_event_name(const struct record *entry)
{
	size_t type = entry->event - IBMF_LOG_GID_IN_SERVICE;

	return type < ARRAY_SIZE(kinds) ? kinds[type].name : NULL;
}

int subnet_trap_called(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcasecmp(kinds[i].name, name))
			return kinds[i].trap;
	return -1;
}

const char *subscription_problem(int cause)
{
	switch (cause) {
	case ENETDOWN:
		return "the port is not active";
	case ENXIO:
		return "the port knows of no subnet manager";
	case ECONNRESET:
		return "the SA has moved, or may have forgotten the port";
	case EINPROGRESS:
		return "the SA has yet to answer";
	case ETIMEDOUT:
		return "the SA does not answer";
	case EBUSY:
		return "the SA is busy, or has no room";
	case EBADR:
	case EACCES:
	case EOPNOTSUPP:
	case EREMOTEIO:
		return "the SA refuses";
	case ENODEV:
		return "the port has gone";
	default:
		return strerror(cause);
	}
}

static const char *trap_meaning(int trap)
{
	switch (trap) {
	case 128:
		return "a link of the switch has changed state";
	case 129:
		return "link integrity errors";
	case 130:
		return "buffer overruns";
	case 131:
		return "flow control has stalled";
	case 256:
		return "a wrong M_Key";
	case 257:
	case 259:
		return "a wrong P_Key";
	case 258:
		return "a wrong Q_Key";
	default:
		return NULL;
	}
}

/* An entry without a detail stands for those that the log had no room to tell apart. */
void subnet_event_print(struct query *query, const struct record *entry)
{
	if (entry->event == IBMF_LOG_SUBSCRIBED)
		return;
	if (entry->detail == ABSENT) {
		fputs(", with too many to list", stdout);
	} else if (entry->event == IBMF_LOG_SUBSCRIPTION_LOST) {
		printf(": %s", subscription_problem(entry->detail));
	} else if (entry->event == IBMF_LOG_TRAP) {
		printf(" %d", entry->detail);
		query_print_node(query, entry);
		if (trap_meaning(entry->detail))
			printf(": %s", trap_meaning(entry->detail));
	} else {
		query_print_node(query, entry);
	}
}

void subnet_event_json(struct json_object *object, const struct record *entry)
{
	if (entry->detail == ABSENT || entry->event == IBMF_LOG_SUBSCRIBED)
		return;
	if (entry->event == IBMF_LOG_SUBSCRIPTION_LOST) {
		json_add_u64(object, "code", entry->detail);
		json_add_text(object, "reason", subscription_problem(entry->detail));
	} else {
		json_add_u64(object, "trap", entry->detail);
	}
}
