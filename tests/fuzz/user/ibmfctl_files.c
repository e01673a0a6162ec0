// SPDX-License-Identifier: GPL-2.0-only
/* Any file of targets or of node names: entries are valid, and errors quote the file. */
#include "scripts/ibmfctl/fabric_input.c"
#include "fuzz.h"

static bool is_inside(struct span part, const struct span *file)
{
	return part.start >= file->start && part.start + part.len <= file->start + file->len;
}

static void check_target(const struct target *target, void *context)
{
	REQUIRE(!target->guid != !target->lid && target->lid <= MAX_UNICAST_LID);
	REQUIRE(target->port >= EVERY_LINKED_PORT && target->port <= IBMF_PM_ALL_PORTS);
}

static void check_name(uint64_t guid, struct span name, void *file)
{
	REQUIRE(name.len && is_inside(name, file) && !memchr(name.start, '\n', name.len));
}

void fuzz(struct input *input)
{
	struct span file = { .len = input->len };
	struct input_error error;

	file.start = fuzz_bytes(input, file.len);
	if (!parse_targets(file, check_target, &file, &error))
		REQUIRE(error.line && error.problem && is_inside(error.text, &file));
	if (!parse_node_names(file, check_name, &file, &error))
		REQUIRE(error.line && error.problem && is_inside(error.text, &file));
}
