// SPDX-License-Identifier: GPL-2.0-only
/* Lists of records: summing, comparing and ranking them. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "record.h"

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

const char *intern(const char *text)
{
	static void *texts;
	const char **found = tfind(text, &texts, compare_texts);

	if (!found)
		found = must(tsearch(must(strdup(text)), &texts, compare_texts));
	return *found;
}

void records_add(struct records *records, const struct record *record)
{
	records->items = grow_array(records->items, records->count, sizeof(*record));
	records->items[records->count++] = *record;
}

void records_free(struct records *records)
{
	free(records->items);
	*records = (struct records) {};
}

static int compare_names(const char *a, const char *b)
{
	return a == b ? 0 : a && b ? strverscmp(a, b) : !b - !a;
}

int record_compare(const void *first, const void *second)
{
	const struct record *a = first, *b = second;

	return compare_names(a->port, b->port) ?: compare_signed(a->other, b->other) ?:
	       compare_names(a->owner, b->owner) ?: compare_signed(a->uid, b->uid) ?:
	       compare_names(a->cgroup, b->cgroup) ?: compare_signed(a->inbound, b->inbound) ?:
	       compare_names(a->peer, b->peer) ?: compare_signed(a->mgmt_class, b->mgmt_class) ?:
	       compare_signed(a->attr, b->attr) ?: compare_signed(a->method, b->method) ?:
	       compare_unsigned(a->service, b->service) ?: compare_signed(a->detail, b->detail);
}

static void keep_only(struct record *record, unsigned int keys)
{
	record->port = keys & KEY_PORT ? record->port : NULL;
	record->owner = keys & KEY_OWNER ? record->owner : NULL;
	record->uid = keys & KEY_UID ? record->uid : ABSENT;
	record->cgroup = keys & KEY_CGROUP ? record->cgroup : NULL;
	record->inbound = keys & KEY_DIRECTION ? record->inbound : ABSENT;
	record->peer = keys & KEY_PEER ? record->peer : NULL;
	record->mgmt_class = keys & KEY_CLASS ? record->mgmt_class : ABSENT;
	record->method = keys & KEY_METHOD ? record->method : ABSENT;
	record->attr = keys & KEY_ATTR ? record->attr : ABSENT;
	record->service = keys & KEY_SERVICE ? record->service : 0;
	record->detail = keys & KEY_DETAIL ? record->detail : ABSENT;
}

void records_sum(struct records *records, unsigned int keys)
{
	struct record *last = records->items;

	if (!records->count)
		return;
	for (size_t i = 0; i < records->count; i++)
		keep_only(&records->items[i], keys);
	qsort(records->items, records->count, sizeof(*last), record_compare);
	for (size_t i = 1; i < records->count; i++) {
		const struct record *record = &records->items[i];

		if (record_compare(last, record)) {
			*++last = *record;
			continue;
		}
		for (enum figure figure = 0; figure < FIGURES; figure++)
			last->figure[figure] += record->figure[figure];
		/* A LID means something only on its own port. */
		if (last->via != record->via)
			last->via = NULL;
	}
	records->count = last - records->items + 1;
}

struct records records_rise(const struct records *now, const struct records *before)
{
	struct records rises = {};

	for (size_t i = 0; i < now->count; i++) {
		struct record rise = now->items[i];
		const struct record *old = NULL;
		bool moved = false;

		if (before->count)
			old = bsearch(&rise, before->items, before->count, sizeof(rise),
				      record_compare);
		/* A figure falls if the kernel has evicted a flow that was part of it. */
		for (enum figure figure = 0; figure < FIGURE_RECENT_COUNT; figure++) {
			uint64_t then = old ? old->figure[figure] : 0;

			rise.figure[figure] -= MIN(then, rise.figure[figure]);
			moved |= rise.figure[figure] != 0;
		}
		if (moved)
			records_add(&rises, &rise);
	}
	return rises;
}

static int compare_ranks(const void *first, const void *second, void *context)
{
	const struct record *a = first, *b = second;
	enum figure figure = *(enum figure *)context;

	return compare_signed(a->other, b->other) ?:
	       compare_unsigned(b->figure[figure], a->figure[figure]) ?:
	       record_compare(a, b);
}

void records_rank(struct records *records, enum figure figure)
{
	if (records->count)
		qsort_r(records->items, records->count, sizeof(*records->items), compare_ranks,
			&figure);
}

unsigned int keys_parse(const struct argp_state *state, char *list, unsigned int allowed)
{
	static const struct {
		const char *name, *alias;
		enum key key;
	} words[] = {
		{ "port", "port", KEY_PORT }, { "owner", "name", KEY_OWNER },
		{ "uid", "user", KEY_UID }, { "cgroup", "job", KEY_CGROUP },
		{ "direction", "dir", KEY_DIRECTION }, { "peer", "node", KEY_PEER },
		{ "class", "class", KEY_CLASS }, { "method", "method", KEY_METHOD },
		{ "attr", "attribute", KEY_ATTR }, { "service", "service", KEY_SERVICE },
	};
	unsigned int keys = 0;

	while (list) {
		const char *word = strsep(&list, ",");
		unsigned int key = 0;
		char choices[128] = "";

		for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
			if (!(words[i].key & allowed))
				continue;
			strcat(strcat(choices, " "), words[i].name);
			if (!strcasecmp(word, words[i].name) || !strcasecmp(word, words[i].alias))
				key = words[i].key;
		}
		if (!key)
			argp_error(state, "there is no key '%s'; choose from:%s",
				   text_for_terminal(word), choices);
		keys |= key;
	}
	return keys;
}
