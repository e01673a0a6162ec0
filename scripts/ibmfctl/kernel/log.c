// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/log.h"

static const struct field fields[] = {
	{ IBMF_A_PID, MNL_TYPE_U32, FIELD_LABEL, IN_LOG_ENTRY(pid) },
	{ IBMF_A_EVENT, MNL_TYPE_U8, FIELD_LABEL, IN_LOG_ENTRY(event) },
	{ IBMF_A_DETAIL, MNL_TYPE_U32, FIELD_LABEL, IN_LOG_ENTRY(detail) },
	{ IBMF_A_COUNT, MNL_TYPE_U64, FIELD_TOTAL, IN_LOG_ENTRY(count) },
	{ IBMF_A_ID, MNL_TYPE_U64, FIELD_VALUE, IN_LOG_ENTRY(id) },
	{ IBMF_A_SEQUENCE, MNL_TYPE_U64, FIELD_VALUE, IN_LOG_ENTRY(sequence) },
	{ IBMF_A_TIME, MNL_TYPE_U64, FIELD_VALUE, IN_LOG_ENTRY(time_ns) },
	{ IBMF_A_LAST_TIME, MNL_TYPE_U64, FIELD_VALUE, IN_LOG_ENTRY(last_ns) },
	{}
};

static void complete(void *row)
{
	struct log_entry *entry = row;

	entry->key.peer_is_port_gid = entry->event == IBMF_LOG_GID_IN_SERVICE ||
				      entry->event == IBMF_LOG_GID_OUT_OF_SERVICE;
}

const struct kernel_table log_table = {
	IBMF_CMD_GET_LOG, sizeof(struct log_entry), fields, complete
};
