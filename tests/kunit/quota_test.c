// SPDX-License-Identifier: GPL-2.0-only
/* The rule for shared resources, when a rival acts between a client's look and its taking. */
#include <kunit/test.h>
#include <linux/atomic.h>
#include <linux/module.h>

static long rival_takes;

static long read_before_rival(atomic_long_t *free)
{
	long seen = atomic_long_read(free);

	atomic_long_sub(rival_takes, free);
	rival_takes = 0;
	return seen;
}

#define atomic_long_read read_before_rival
#include "../../drivers/core/quota.h"
#undef atomic_long_read

/* The client asks for 10 of 100. */
static void race(struct kunit *test, long rival, bool granted)
{
	struct ibmf_quota quota;
	struct ibmf_share share = { .quota = &quota };

	ibmf_quota_init(&quota, 100);
	rival_takes = rival;
	KUNIT_EXPECT_EQ(test, ibmf_share_take(&share, 10, 0), granted);
	KUNIT_EXPECT_EQ(test, share.held, granted ? 10 : 0);
	KUNIT_EXPECT_EQ(test, atomic_long_read(&quota.free), 100 - rival - share.held);
}

static void a_lost_race_is_judged_afresh(struct kunit *test)
{
	race(test, 80, true);
	race(test, 81, false);
	race(test, -5, true);
}

struct party {
	struct work_struct work;
	struct ibmf_share share;
	atomic_t *running;
	long amount;
	unsigned int granted, refused;
};

/* Each goes on until both have had their turns, so that they overlap. */
static void take_and_give(struct work_struct *work)
{
	struct party *party = container_of(work, struct party, work);

	do {
		if (ibmf_share_take(&party->share, party->amount, 0)) {
			party->granted++;
			ibmf_share_give(&party->share, party->amount);
		} else {
			party->refused++;
		}
		if (party->granted + party->refused == 20000)
			atomic_dec(party->running);
		cond_resched();
	} while (atomic_read(party->running));
}

static void run_two(struct kunit *test, long modest, long other, bool other_fits)
{
	atomic_t running = ATOMIC_INIT(2);
	struct ibmf_quota quota;
	struct party parties[2] = {
		{ .share.quota = &quota, .running = &running, .amount = modest },
		{ .share.quota = &quota, .running = &running, .amount = other },
	};

	KUNIT_ASSERT_TRUE(test, cpu_online(0) && cpu_online(1));
	ibmf_quota_init(&quota, 100);
	for (int cpu = 0; cpu < 2; cpu++) {
		INIT_WORK_ONSTACK(&parties[cpu].work, take_and_give);
		queue_work_on(cpu, system_long_wq, &parties[cpu].work);
	}
	for (int cpu = 0; cpu < 2; cpu++) {
		flush_work(&parties[cpu].work);
		destroy_work_on_stack(&parties[cpu].work);
	}
	KUNIT_EXPECT_EQ(test, parties[0].refused, 0);
	KUNIT_EXPECT_EQ(test, other_fits ? parties[1].refused : parties[1].granted, 0);
	KUNIT_EXPECT_EQ(test, atomic_long_read(&quota.free), 100);
}

static void two_cpus_lose_nothing(struct kunit *test)
{
	run_two(test, 1, 2, true);
}

static void a_refused_client_causes_no_other_refusal(struct kunit *test)
{
	run_two(test, 1, 100, false);
}

static struct kunit_case quota_cases[] = {
	KUNIT_CASE(a_lost_race_is_judged_afresh),
	KUNIT_CASE(two_cpus_lose_nothing),
	KUNIT_CASE(a_refused_client_causes_no_other_refusal),
	{}
};

static struct kunit_suite quota_suite = { .name = "quota", .test_cases = quota_cases };

kunit_test_suite(quota_suite);

MODULE_DESCRIPTION("KUnit tests of ibmf's quotas");
MODULE_LICENSE("GPL");
