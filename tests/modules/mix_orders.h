/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What mixpeer and the mix_agent module ask of "mixpeer serve". A request is an
 * SA Get, the class for which ib_mad has its smallest window, and its attribute
 * modifier tells the server what to do with it.
 */
#ifndef MIX_ORDERS_H
#define MIX_ORDERS_H

enum mix_order {
	MIX_ANSWER,
	MIX_IGNORE,
	MIX_ANSWER_RETRY,		/* ignore the first try */
	MIX_ANSWER_SLOWLY,		/* once, after the first try has run out */
	MIX_ANSWER_LATE,		/* once, after every try has run out */
	MIX_ANSWER_ERROR,
	MIX_ANSWER_RMPP,
	MIX_ORDERS,
};

enum {
	MIX_ATTR = 0x0035,		/* PathRecord */
	MIX_TIMEOUT_MS = 100,
	/* With a timeout of up to 2 s, ib_mad may wait for ever for an RMPP ACK that is lost. */
	MIX_RMPP_TIMEOUT_MS = 2100,
	MIX_MAX_RETRIES = 2,
	MIX_SLOW_MS = 150,
	MIX_LATE_MS = 600,
	MIX_NEVER_MS = 600000,		/* a timeout that no test reaches */
	MIX_RMPP_BYTES = 700,
};

#endif
