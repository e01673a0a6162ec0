// SPDX-License-Identifier: GPL-2.0-only
/* Any Report: its event has only the fields of its type, and it is a repeat when it comes again. */
#include "drivers/sa/history.c"
#include "drivers/sa/notice.c"
#include "fuzz.h"

/* It carries over, so that the ring fills and wraps. */
static struct sa_history history;
static u64 now;

void fuzz(struct input *input)
{
	struct sa_sighting sighting = { .sm_lid = fuzz_number(input, 1) };
	bool sound = fuzz_number(input, 1) & 1;
	size_t len = sound ? sizeof(struct ib_sa_mad) : fuzz_number(input, 2) % 512;
	u64 since = now - fuzz_number(input, 1);
	struct ibmf_sa_event event;
	struct ib_sa_mad *mad;

	now += fuzz_number(input, 1);
	mad = fuzz_bytes(input, len);
	/* Half of the inputs are helped past the header. */
	if (sound) {
		mad->mad_hdr.method = IB_MGMT_METHOD_REPORT;
		mad->mad_hdr.attr_id = cpu_to_be16(IB_SA_ATTR_NOTICE);
		mad->data[4] &= 1;
	}
	if (sa_parse_report(mad, len, &event))
		return;
	REQUIRE(len == IB_MGMT_MAD_SIZE && event.type <= IBMF_SA_EVENT_TRAP);
	REQUIRE(sa_trap_is_paired(event.trap) == (event.type <= IBMF_SA_EVENT_GROUP_DELETED));
	REQUIRE(!event.gid.global.interface_id || sa_trap_is_paired(event.trap));
	REQUIRE(!event.capabilities || event.type == IBMF_SA_EVENT_CAPABILITIES);
	REQUIRE(!event.system_image_guid || event.type == IBMF_SA_EVENT_SYSTEM_IMAGE);

	sighting.gid = event.gid;
	sighting.tid = mad->mad_hdr.tid;
	sighting.when = now;
	sighting.trap = event.trap;
	sa_history_repeats(&history, &sighting, since);
	REQUIRE(sa_history_repeats(&history, &sighting, since));
}
