// SPDX-License-Identifier: GPL-2.0-only
/* Any file of targets, names, keys or thresholds: entries are valid, and errors quote the file. */
#include "scripts/ibmfctl/fabric_input.c"
#include "scripts/ibmfctl/fabric_settings.c"
#include "scripts/ibmfctl/fabric_span.c"
#include "fuzz.h"

static bool is_inside(struct span part, const struct span *file)
{
	return part.start >= file->start && part.start + part.len <= file->start + file->len;
}

static void check_target(const struct target *target, struct span name, size_t line, void *file)
{
	REQUIRE(!!target->guid + !!target->lid + !!name.len == 1);
	REQUIRE(target->lid <= MAX_UNICAST_LID && (!name.len || is_inside(name, file)));
	REQUIRE(target->port >= EVERY_LINKED_PORT && target->port <= IBMF_PM_ALL_PORTS);
}

static void check_name(uint64_t guid, struct span name, void *file)
{
	REQUIRE(name.len && is_inside(name, file) && !memchr(name.start, '\n', name.len));
}

static void check_key(const struct key_entry *entry, void *file)
{
	REQUIRE(entry->kind == KEY_NEIGHBOR ? entry->guid && entry->value : !entry->port);
	REQUIRE(entry->kind != KEY_SA || !entry->guid);
}

static void check_threshold(struct span name, uint64_t value, size_t line, void *file)
{
	check_name(0, name, file);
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
	if (!parse_thresholds(file, check_threshold, &file, &error))
		REQUIRE(error.line && error.problem && is_inside(error.text, &file));
	/* Except that no key is ever quoted. */
	if (!parse_keys(file, check_key, &file, &error))
		REQUIRE(error.line && error.problem && !error.text.len);
}
