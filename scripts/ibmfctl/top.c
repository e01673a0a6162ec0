// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl top: one table, kept up to date on the whole screen. */
#include <curses.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "record_table.h"
#include "report.h"
#include "view.h"

/* The summary, a blank line and the heading come above the rows, and the keys below. */
#define HEADING_LINE	2
#define OTHER_LINES	4
/* How long to wait for the first rates. */
#define FIRST_DELAY	0.25

struct top {
	struct query query;
	bool batch;
	uint64_t count;
	enum view view;
	enum column sort;
	bool reverse;
	bool totals;
	bool paused;
	double delay;
	double due;
	long first_row;
	struct snapshot *now;
	struct snapshot *before;
	struct records flows;		/* in a view of flows, as of those two */
	struct records flows_before;
	int refusal;			/* the errno, if they could not be had */
};

static struct top top = { .view = VIEW_OWNERS, .sort = COLUMN_COUNT, .delay = 1 };

static const struct argp_option options[] = {
	{ .name = "delay", .key = 'd', .arg = "SECONDS", .doc = "Between updates; 1 by default" },
	{ .name = "show", .key = 's', .arg = "WHAT",
	  .doc = "ports, owners (default), clients, peers, attributes or users" },
	{ .name = "batch", .key = 'b', .doc = "Print each update in turn, with no terminal" },
	{ .name = "count", .key = 'c', .arg = "N", .doc = "In a batch, stop after N updates" },
	{ .name = "sort", .key = 'S', .arg = "COLUMN", .doc = "Sort by this column" },
	{}
};

static enum column busiest(enum view view)
{
	return view_keys(view) ? COLUMN_REQUESTS : COLUMN_SENT;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct top *top = state->input;

	switch (key) {
	case 'd':
		top->delay = arg_seconds(state, "the delay", arg);
		break;
	case 's':
		top->view = view_parse(state, arg, VIEW_COUNT);
		break;
	case 'b':
		top->batch = true;
		break;
	case 'c':
		top->count = arg_number(state, "--count", arg, 1, UINT32_MAX);
		break;
	case 'S':
		top->sort = column_parse(state, arg);
		break;
	case ARGP_KEY_END:
		top->batch |= top->query.json || top->count;
		if (top->sort == COLUMN_COUNT)
			top->sort = busiest(top->view);
		if (!view_has_column(top->view, top->sort))
			argp_error(state, "%s have no column '%s'", view_name(top->view),
				   column_name(top->sort));
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void sample(struct top *top)
{
	snapshot_free(top->before);
	top->before = top->now;
	top->now = snapshot_take(&top->query.selection, view_parts(top->view));
	records_free(&top->flows_before);
	top->flows_before = top->flows;
	top->flows = (struct records) {};
	top->refusal = 0;
	if (view_keys(top->view))
		top->refusal = query_try_fetch(&top->query, top->now, IBMF_CMD_GET_FLOWS,
					       &top->flows);
	records_sum(&top->flows, view_keys(top->view));
	top->due = monotonic_seconds() + (top->before ? top->delay : fmin(top->delay, FIRST_DELAY));
}

/* Only what is on show is read, so a new view has no past to compare with. */
static void restart(struct top *top)
{
	snapshot_free(top->now);
	top->now = NULL;
	top->paused = false;
	sample(top);
}

static struct records shown_flows(const struct top *top, double *seconds)
{
	static const struct records none;
	struct records flows = records_rise(&top->flows, top->totals ? &none : &top->flows_before);

	*seconds = top->totals ? 0 : top->now->time - top->before->time;
	records_rank(&flows, FIGURE_COUNT);
	return flows;
}

static struct table *build_table(struct top *top)
{
	struct records flows;
	struct table *table;
	double seconds;

	if (view_keys(top->view)) {
		flows = shown_flows(top, &seconds);
		table = flow_table(&top->query, &flows, flows.count, view_keys(top->view), seconds);
		records_free(&flows);
	} else {
		table = counter_table(top->view, top->now, top->totals ? NULL : top->before);
	}
	table_sort(table, top->sort, top->reverse);
	return table;
}

static void print_json(struct top *top)
{
	struct records flows;
	double seconds;

	if (!view_keys(top->view)) {
		report_json(top->now, top->before);
		return;
	}
	flows = shown_flows(top, &seconds);
	flows_print_json(&top->query, &flows, flows.count, view_keys(top->view), seconds);
	records_free(&flows);
}

static void print_table(struct top *top)
{
	struct table *table = build_table(top);

	print_time_stamp();
	table_print(table, top->sort);
	putchar('\n');
	table_free(table);
}

static enum status run_batch(struct top *top)
{
	enum status status = STATUS_OK;
	double due = top->now->time;

	if (!top->query.json)
		snapshot_warn_if_blind(top->now);
	for (uint64_t done = 0; (!top->count || done < top->count) && !fflush(stdout); done++) {
		due = sleep_after(due, top->delay);
		sample(top);
		status = snapshot_complain(top->now);
		(top->query.json ? print_json : print_table)(top);
	}
	return status;
}

/* Inserting, unlike adding, cuts off what does not fit instead of wrapping it. */
static void draw_line(int line, attr_t style, char *text)
{
	attrset(style);
	mvinsstr(line, 0, text);
	attrset(A_NORMAL);
	free(text);
}

static void draw_row(const struct top *top, const struct table *table, const struct row *row,
		     int line)
{
	attr_t style = row == &table->heading ? A_REVERSE : A_NORMAL;
	int x = 0;

	for (enum column column = 0; column < COLUMN_COUNT && x < COLS; column++) {
		char *cell = table_cell(table, row, column);

		attrset(column == top->sort ? style | A_BOLD : style);
		mvinsstr(line, x, cell);
		x += text_width(cell);
		free(cell);
	}
	attrset(A_NORMAL);
}

static void draw_table(struct top *top)
{
	struct table *table = build_table(top);
	long room = LINES - OTHER_LINES, count = table->count;

	table_fit(table, COLS, top->sort);
	if (top->first_row > count - room)
		top->first_row = count - room;
	if (top->first_row < 0)
		top->first_row = 0;

	draw_line(0, A_BOLD, format("ibmf %s: %ld, by %s%s, %s%s", view_name(top->view), count,
				    column_name(top->sort), top->reverse ? " (reversed)" : "",
				    top->totals ? "totals" : "rates",
				    top->paused ? ", paused" : ""));
	draw_row(top, table, &table->heading, HEADING_LINE);
	for (long i = 0; i < room && top->first_row + i < count; i++)
		draw_row(top, table, &table->rows[top->first_row + i], HEADING_LINE + 1 + i);
	table_free(table);
}

static void draw(struct top *top)
{
	const char *advice;

	erase();
	if (snapshot_check(top->now, &advice))
		mvaddstr(0, 0, advice);
	else if (top->refusal)
		mvaddstr(0, 0, netlink_complaint(top->refusal));
	else if (top->before || top->totals)
		draw_table(top);
	else
		mvaddstr(0, 0, "measuring...");
	advice = top->now->warning ?: snapshot_blindness(top->now);
	if (advice)
		draw_line(1, A_NORMAL, format("%s", advice));
	if (LINES >= OTHER_LINES)
		draw_line(LINES - 1, A_DIM,
			  format("q quit  p/o/c/n/a/u port/owner/client/peer/attr/user  "
				 "</> sort  t %s",
				 top->totals ? "rates" : "totals"));
	refresh();
}

static void set_view(struct top *top, enum view view)
{
	if (view == top->view)
		return;
	top->view = view;
	top->first_row = 0;
	if (!view_has_column(view, top->sort))
		top->sort = busiest(view);
	restart(top);
}

static void step_sort(struct top *top, int step)
{
	do {
		top->sort = (top->sort + COLUMN_COUNT + step) % COLUMN_COUNT;
	} while (!view_has_column(top->view, top->sort));
}

static void handle_key(struct top *top, int key)
{
	static const char view_letters[VIEW_COUNT] = { 'p', 'o', 'c', 'n', 'a', 'u' };

	for (enum view view = 0; view < VIEW_COUNT; view++)
		if (key == view_letters[view])
			set_view(top, view);
	switch (key) {
	case '<':
	case KEY_LEFT:
		step_sort(top, -1);
		break;
	case '>':
	case KEY_RIGHT:
		step_sort(top, 1);
		break;
	case 'r':
		top->reverse = !top->reverse;
		break;
	case 't':
		top->totals = !top->totals;
		break;
	case ' ':
		top->paused = !top->paused;
		break;
	case KEY_UP:
		top->first_row--;
		break;
	case KEY_DOWN:
		top->first_row++;
		break;
	case KEY_PPAGE:
		top->first_row -= LINES - OTHER_LINES;
		break;
	case KEY_NPAGE:
		top->first_row += LINES - OTHER_LINES;
		break;
	case KEY_HOME:
		top->first_row = 0;
		break;
	case KEY_END:
		top->first_row = INT32_MAX;
		break;
	}
}

static void close_screen(void)
{
	endwin();
}

static void open_screen(void)
{
	if (!newterm(NULL, stdout, stdin))
		error(STATUS_FAILED, 0, "this terminal's type is unknown; set TERM, as to xterm");
	atexit(close_screen);
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
}

static int run(void)
{
	enum status status;

	sample(&top);
	status = snapshot_complain(top.now);
	if (status)
		return status;
	if (top.refusal)
		netlink_fail(top.refusal);
	if (top.batch)
		return run_batch(&top);
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		error(STATUS_USAGE, 0, "top needs a terminal; --batch prints without one");

	open_screen();
	/* A terminal that has hung up stops being one, and reading it no longer waits. */
	while (isatty(STDIN_FILENO)) {
		int key;

		draw(&top);
		timeout(top.paused ? -1 : (int)ceil(fmax(top.due - monotonic_seconds(), 0) * 1000));
		key = getch();
		if (key == 'q' || key == 'Q')
			break;
		handle_key(&top, key);
		if (!top.paused && monotonic_seconds() >= top.due)
			sample(&top);
	}
	snapshot_free(top.now);
	snapshot_free(top.before);
	return STATUS_OK;
}

const struct command top_command = {
	.name = "top",
	.summary = "Show who is sending, live",
	.details = "Keys: p, o and c show ports, owners and clients; n, a and u show requests by "
		   "peer, attribute and user; < and > choose the column to sort by, and r reverses "
		   "it; t switches between rates and totals; space pauses; the arrows scroll; q "
		   "quits.",
	.groups = {
		{ OPTIONS(options, parse_option), &top },
		{ &query_argp, &top.query },
		{ &subject_argp, &top.query },
	},
	.run = run,
};
