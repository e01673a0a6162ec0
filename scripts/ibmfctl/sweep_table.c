// SPDX-License-Identifier: GPL-2.0-only
/* A sweep for people to read. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sweep.h"

#define USUAL_COLUMNS	80
#define INDENT		4
#define GAP		3
#define ARROW		" <-> "

/* A line that is being printed, and that folds at blanks. */
struct page {
	int columns;
	int indent;
	int column;
};

static int terminal_columns(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_col)
		return USUAL_COLUMNS;
	return size.ws_col;
}

static void print_word(struct page *page, const char *word)
{
	int width = text_width(word);

	if (page->column > page->indent && width >= page->columns - page->column) {
		putchar('\n');
		page->column = 0;
	}
	if (page->column < page->indent)
		page->column += printf("%*s", page->indent - page->column, "");
	else if (page->column > page->indent)
		page->column += printf(" ");
	fputs(word, stdout);
	page->column += width;
}

/* Frees @text. */
static void print_words(struct page *page, char *text)
{
	for (char *rest = text; rest;)
		print_word(page, strsep(&rest, " "));
	free(text);
}

static void end_line(struct page *page)
{
	putchar('\n');
	page->column = 0;
}

static void print_heading(struct page *page, const struct fabric_port *port)
{
	const struct topo_port *end = port->end;

	page->indent = 0;
	print_words(page, sweep_port_label(port));
	if (end && end->peer) {
		print_word(page, "<->");
		print_words(page, sweep_end_label(end->peer));
	}
	end_line(page);

	page->indent = INDENT;
	if (end && end->link.state)
		print_word(page, link_states[end->link.state]);
	if (end && end->link.width)
		print_word(page, link_widths[end->link.width]);
	if (end && end->link.speed)
		print_word(page, link_speeds[end->link.speed]);
	if (port->address.lid)
		print_words(page, format("lid=%u", port->address.lid));
	if (port->address.guid)
		print_words(page, format("guid=0x%016" PRIx64, port->address.guid));
}

static void print_details(const struct fabric_port *port, int columns)
{
	struct page page = { .columns = columns };
	const struct ibmf_pm_counters *counters;

	print_heading(&page, port);
	if (!fabric_ok(port)) {
		print_words(&page, fabric_failure(port));
		end_line(&page);
		return;
	}
	counters = &port->result->counters;
	for (int i = 0; i < FABRIC_COUNTERS; i++) {
		const struct fabric_counter *counter = &fabric_counters[i];
		uint64_t value = counters->value[i];

		if (counters->present & IBMF_PM_BIT(i))
			print_words(&page, format("%s=%" PRIu64 "%s",
						  counter->in_bytes ?: counter->name,
						  counter->in_bytes ? fabric_bytes(value) : value,
						  counters->saturated & IBMF_PM_BIT(i) ?
						  "(saturated)" : ""));
	}
	end_line(&page);
}

static char *subject_of(const struct sweep_row *row, int near_width)
{
	if (!row->far)
		return format("%s", row->near);
	return format("%s%*s" ARROW "%s", row->near, near_width - text_width(row->near), "",
		      row->far);
}

static int wider(int width, const char *text)
{
	return text_width(text) > width ? text_width(text) : width;
}

static void print_rows(struct sweep_row *rows, size_t count, int columns)
{
	char **subjects = must(calloc(count + 1, sizeof(*subjects)));
	int near_width = 0, width = 0;

	for (size_t i = 0; i < count; i++)
		if (rows[i].far)
			near_width = wider(near_width, rows[i].near);
	for (size_t i = 0; i < count; i++) {
		subjects[i] = subject_of(&rows[i], near_width);
		width = wider(width, subjects[i]);
	}

	for (size_t i = 0; i < count; i++) {
		struct page page = { .columns = columns, .indent = width + GAP };

		if (width <= columns / 2) {
			fputs(subjects[i], stdout);
			page.column = text_width(subjects[i]);
		} else {
			/* Long names get a line to themselves. */
			page.indent = 0;
			print_words(&page, subject_of(&rows[i], text_width(rows[i].near)));
			end_line(&page);
			page.indent = INDENT;
		}
		print_words(&page, rows[i].text);
		end_line(&page);
		free(subjects[i]);
		free(rows[i].near);
		free(rows[i].far);
	}
	free(subjects);
}

void sweep_table(const struct sweep *sweep)
{
	const struct fabric *fabric = &sweep->fabric;
	int columns = terminal_columns();
	struct sweep_row *rows;
	size_t count = sweep_rows(sweep, &rows);

	for (size_t i = 0; sweep->verbose && i < fabric->count; i++)
		print_details(&fabric->ports[i], columns);
	if (sweep->verbose)
		putchar('\n');
	/* In a pipe a row stays on one line, for grep. */
	print_rows(rows, count, sweep->verbose || isatty(STDOUT_FILENO) ? columns : INT_MAX);
	free(rows);
	printf("%zu port%s in %.2f s: %zu clean, %zu with findings, %zu failed\n", sweep->ports,
	       fabric_plural(sweep->ports), sweep->seconds,
	       sweep->ports - sweep->faulty - sweep->failed, sweep->faulty, sweep->failed);
}
