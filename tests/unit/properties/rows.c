// SPDX-License-Identifier: GPL-2.0-only
/* Whatever keys a sum keeps, no request is lost; and a rise is exactly what was added. */
#include "kernel/flows.h"
#include "property.h"

/* Returns how many requests it has added to @first and to @second, which may be NULL. */
static uint64_t add_flows(struct rows *first, struct rows *second)
{
	uint64_t added = 0;

	for (unsigned int left = pick(30); left; left--) {
		struct flow flow = { .requests = 1 + pick(1000) };

		flow.key.port = phrase("lab%u-1", pick(2));
		flow.key.owner = pick(4) ? phrase("job%u", 8 + pick(3)) : NULL;
		flow.key.peer = phrase("%u", 9 + pick(3));
		flow.key.uid = (int)pick(3) - 1;
		flow.key.attr = pick(2);
		rows_add(first, &flow);
		if (second)
			rows_add(second, &flow);
		added += flow.requests;
	}
	return added;
}

static uint64_t total(const struct rows *rows)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < rows->count; i++)
		sum += row_number(rows_at(rows, i), IN_FLOW(requests));
	return sum;
}

void try_rows(void)
{
	struct rows before = { &flow_table }, now = { &flow_table }, rises;
	uint64_t old = add_flows(&before, &now), added = add_flows(&now, NULL);
	unsigned int keys = pick(KEY_SERVICE);
	const struct flow *flows;

	rows_sum(&before, keys);
	rows_sum(&now, keys);
	REQUIRE(total(&before) == old && total(&now) == old + added);
	for (size_t i = 1; i < now.count; i++)
		REQUIRE(row_key_compare(rows_at(&now, i - 1), rows_at(&now, i)) < 0);

	rises = rows_rise(&now, &before);
	REQUIRE(total(&rises) == added);
	rows_rank(&rises, IN_FLOW(requests));
	flows = rises.items;
	for (size_t i = 0; i < rises.count; i++)
		REQUIRE(flows[i].requests && (!i || flows[i - 1].requests >= flows[i].requests));
	rows_free(&rises);

	/* Totals fall when the kernel evicts rows, and that is no rise. */
	rises = rows_rise(&before, &now);
	REQUIRE(!rises.count);
	rows_free(&rises);
	rows_free(&before);
	rows_free(&now);
}
