// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/connections.h"

static const struct field connection_fields[] = {
	{ IBMF_A_COUNT, MNL_TYPE_U64, FIELD_TOTAL, IN_CONNECTION(attempts) },
	{ IBMF_A_UNDERCOUNT, MNL_TYPE_U64, FIELD_TOTAL, IN_CONNECTION(undercount) },
	{ IBMF_A_ESTABLISHED, MNL_TYPE_U64, FIELD_TOTAL, IN_CONNECTION(established) },
	{ IBMF_A_UNANSWERED, MNL_TYPE_U64, FIELD_TOTAL, IN_CONNECTION(unanswered) },
	{ IBMF_A_RETRIES, MNL_TYPE_U64, FIELD_TOTAL, IN_CONNECTION(retries) },
	{ IBMF_A_DISCONNECTS, MNL_TYPE_U64, FIELD_TOTAL, IN_CONNECTION(disconnects) },
	{ IBMF_A_TIME_SUM_US, MNL_TYPE_U64, FIELD_TOTAL, IN_CONNECTION(setup_sum_us) },
	{}
};

const struct kernel_table connection_table = {
	IBMF_CMD_GET_CONNECTIONS, sizeof(struct connection), connection_fields
};

static const struct field rejection_fields[] = {
	{ IBMF_A_DETAIL, MNL_TYPE_U32, FIELD_LABEL, IN_REJECTION(reason) },
	{ IBMF_A_COUNT, MNL_TYPE_U64, FIELD_TOTAL, IN_REJECTION(count) },
	{}
};

const struct kernel_table rejection_table = {
	IBMF_CMD_GET_REJECTIONS, sizeof(struct rejection), rejection_fields
};
