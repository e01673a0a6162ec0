// SPDX-License-Identifier: GPL-2.0-only
/* Files of thresholds, in the format of ibqueryerrors. */
#include "fabric/sweep.h"

static void set_threshold(const struct text_input *input, uint64_t *thresholds, struct span name,
			  uint64_t value)
{
	for (int i = 0; i < PM_COUNTERS; i++) {
		const char *field = pm_counters[i].field;

		if (field && (span_is(name, field) || span_is(name, pm_counters[i].name))) {
			thresholds[i] = value;
			return;
		}
	}
	/* ibqueryerrors passes over an unknown name, so that is only worth a warning. */
	error(0, 0, "%s%s", input_place(input),
	      input_describe(name, "is no counter that a sweep judges, and is ignored"));
}

bool parse_thresholds(struct text_input *input, void *thresholds)
{
	for (struct span line; input_line(input, &line);) {
		struct span rest = line, name = span_setting(&rest), number = span_word(&rest);
		uint64_t value;

		if (!name.len && !number.len)
			continue;
		if (!name.len || !span_is_number(number, &value) || span_word(&rest).len)
			return input_reject(input, line,
					    "needs a counter and a whole number: PortRcvErrors=10");
		set_threshold(input, thresholds, name, value);
	}
	return true;
}
