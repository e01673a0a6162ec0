// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl top: one table, kept up to date on the whole screen. */
#include <curses.h>
#include <math.h>
#include <unistd.h>

#include "cli/cli.h"
#include "view/view.h"

/* The summary, a blank line and the heading come above the rows, and the keys below. */
#define HEADING_LINE	2
#define OTHER_LINES	4
/* How long to wait for the first rates. */
#define FIRST_DELAY	0.25

static const struct view {
	const char *name;
	char key;
	const struct layout *layout;
	/* Of its columns. For flows, these are also the keys by which they are summed. */
	unsigned int groups;
} views[] = {
	{ "ports", 'p', &counter_layout, ROWS_OF_PORTS },
	{ "owners", 'o', &counter_layout, ROWS_OF_OWNERS },
	{ "clients", 'c', &counter_layout, ROWS_OF_CLIENTS },
	{ "peers", 'n', &flow_layout, KEY_PORT | KEY_DIRECTION | KEY_PEER },
	{ "attributes", 'a', &flow_layout, KEY_PORT | KEY_DIRECTION | KEY_CLASS | KEY_ATTR },
	{ "users", 'u', &flow_layout, KEY_UID | KEY_OWNER | KEY_CGROUP },
};

#define DEFAULT_VIEW (&views[1])

static struct {
	bool batch;
	uint64_t count;
	const struct view *view;
	const char *sort;
	bool reverse;
	bool totals;
	bool paused;
	double delay;
	double due;
	long first_row;
	struct snapshot *now;
	struct snapshot *before;
	/* In a view of flows: those at the times of @now and @before, or the errno of a refusal. */
	struct rows flows;
	struct rows flows_before;
	int refusal;
} top = { .view = DEFAULT_VIEW, .delay = 1 };

static bool shows_flows(const struct view *view)
{
	return view->layout == &flow_layout;
}

/* Moves the sort by @step columns. If the view lacks its column, it takes a default, and fails. */
static bool step_sort(int step)
{
	struct table *table = table_new(top.view->layout, top.view->groups, 0);
	int index = top.sort ? table_find(table, top.sort) : -1, count = table->column_count;

	if (index >= 0)
		top.sort = table->columns[(index + count + step) % count]->name;
	else
		top.sort = shows_flows(top.view) ? "requests" : "sent";
	table_free(table);
	return index >= 0;
}

static void parse_view(char *word)
{
	for (top.view = views; top.view < views + ARRAY_SIZE(views); top.view++)
		if (arg_abbreviates(word, top.view->name))
			return;
	usage_error("can show ports, owners, clients, peers, attributes or users, not '%s'",
		    printable(word));
}

static void set_delay(char *text)
{
	top.delay = arg_seconds("the delay", text);
}

static void set_sort(char *word)
{
	top.sort = arg_column(word);
}

static const struct cli_option options[] = {
	{ "delay", 'd', "SECONDS", "Between updates; 1 by default", .parse = set_delay },
	{ "show", 's', "WHAT", "ports, owners (default), clients, peers, attributes or users",
	  .parse = parse_view },
	{ "batch", 'b', NULL, "Print each update in turn, with no terminal", .flag = &top.batch },
	{ "count", 'c', "N", "In a batch, stop after N updates",
	  .number = &top.count, 1, UINT32_MAX },
	{ "sort", 'S', "COLUMN", "Sort by this column", .parse = set_sort },
	{ .include = filter_options },
	{ .include = mad_options },
	{}
};

static void sample(void)
{
	bool of_flows = shows_flows(top.view);

	snapshot_free(top.before);
	top.before = top.now;
	top.now = snapshot_take(&chosen.selection,
				of_flows ? PART_NAMES_ONLY : counter_parts(top.view->groups));
	rows_free(&top.flows_before);
	top.flows_before = top.flows;
	top.flows = (struct rows) { &flow_table };
	top.refusal = of_flows ? filter_try_fetch(&chosen, top.now, &top.flows) : 0;
	rows_sum(&top.flows, top.view->groups);
	top.due = monotonic_seconds() + (top.before ? top.delay : fmin(top.delay, FIRST_DELAY));
}

static struct table *build_flow_table(void)
{
	static const struct rows none;
	struct rows rises = rows_rise(&top.flows, top.totals ? &none : &top.flows_before);
	double seconds = top.totals ? 0 : top.now->time - top.before->time;
	struct table *table = table_new(&flow_layout, top.view->groups, seconds);

	rows_rank(&rises, IN_FLOW(requests));
	for (size_t i = 0; i < rises.count; i++)
		table_add(table, rows_at(&rises, i));
	rows_free(&rises);
	return table;
}

static struct table *build_table(void)
{
	struct table *table;

	if (shows_flows(top.view))
		table = build_flow_table();
	else
		table = counter_table(top.view->groups, top.now, top.totals ? NULL : top.before);
	table_sort(table, top.sort, top.reverse);
	return table;
}

static void print_update(void)
{
	struct table *table;

	if (output_is_json && !shows_flows(top.view)) {
		mirror_print_json(top.now, top.before);
		return;
	}
	table = build_table();
	if (!output_is_json) {
		print_time_stamp();
		table_print(table, top.sort);
		putchar('\n');
	}
	table_free(table);
}

static enum status run_batch(void)
{
	enum status status = STATUS_OK;
	double due = top.now->time;

	if (!output_is_json)
		snapshot_warn_if_blind(top.now);
	for (uint64_t done = 0; (!top.count || done < top.count) && !fflush(stdout); done++) {
		due = sleep_after(due, top.delay);
		sample();
		status = snapshot_complain(top.now);
		print_update();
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

static void draw_row(const struct table *table, const struct table_line *row, int line)
{
	attr_t style = row == table->heading ? A_REVERSE : A_NORMAL;
	int x = 0;

	for (size_t i = 0; i < table->column_count && x < COLS; i++) {
		char *cell = table_cell(table, row, i);

		attrset(strcmp(table->columns[i]->name, top.sort) ? style : style | A_BOLD);
		mvinsstr(line, x, cell);
		x += text_width(cell);
		free(cell);
	}
	attrset(A_NORMAL);
}

static void draw_table(void)
{
	struct table *table = build_table();
	long room = LINES - OTHER_LINES, count = table->count;

	table_fit(table, COLS, top.sort);
	if (top.first_row > count - room)
		top.first_row = count - room;
	if (top.first_row < 0)
		top.first_row = 0;

	draw_line(0, A_BOLD, format("ibmf %s: %ld, by %s%s, %s%s", top.view->name, count,
				    top.sort, top.reverse ? " (reversed)" : "",
				    top.totals ? "totals" : "rates",
				    top.paused ? ", paused" : ""));
	draw_row(table, table->heading, HEADING_LINE);
	for (long i = 0; i < room && top.first_row + i < count; i++)
		draw_row(table, table->lines[top.first_row + i], HEADING_LINE + 1 + i);
	table_free(table);
}

static void draw(void)
{
	const char *advice;

	erase();
	if (snapshot_check(top.now, &advice))
		mvaddstr(0, 0, advice);
	else if (top.refusal)
		mvaddstr(0, 0, netlink_complaint(top.refusal));
	else if (top.before || top.totals)
		draw_table();
	else
		mvaddstr(0, 0, "measuring...");
	advice = top.now->warning ?: snapshot_blindness(top.now);
	if (advice)
		draw_line(1, A_NORMAL, format("%s", advice));
	if (LINES >= OTHER_LINES)
		draw_line(LINES - 1, A_DIM,
			  format("q quit  p/o/c/n/a/u port/owner/client/peer/attr/user  "
				 "</> sort  t %s",
				 top.totals ? "rates" : "totals"));
	refresh();
}

static void set_view(const struct view *view)
{
	if (view == top.view)
		return;
	top.view = view;
	top.first_row = 0;
	top.paused = false;
	step_sort(0);
	/* Only what is on show is read, so the new view has no past to compare with. */
	snapshot_free(top.now);
	top.now = NULL;
	sample();
}

static void handle_key(int key)
{
	for (size_t i = 0; i < ARRAY_SIZE(views); i++)
		if (key == views[i].key)
			set_view(&views[i]);
	switch (key) {
	case '<':
	case KEY_LEFT:
		step_sort(-1);
		break;
	case '>':
	case KEY_RIGHT:
		step_sort(1);
		break;
	case 'r':
		top.reverse = !top.reverse;
		break;
	case 't':
		top.totals = !top.totals;
		break;
	case ' ':
		top.paused = !top.paused;
		break;
	case KEY_UP:
		top.first_row--;
		break;
	case KEY_DOWN:
		top.first_row++;
		break;
	case KEY_PPAGE:
		top.first_row -= LINES - OTHER_LINES;
		break;
	case KEY_NPAGE:
		top.first_row += LINES - OTHER_LINES;
		break;
	case KEY_HOME:
		top.first_row = 0;
		break;
	case KEY_END:
		top.first_row = INT32_MAX;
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
	const char *wanted = top.sort;
	enum status status;

	if (!step_sort(0) && wanted)
		usage_error("%s have no column '%s'", top.view->name, wanted);
	sample();
	status = snapshot_complain(top.now);
	if (status)
		return status;
	if (top.refusal)
		netlink_fail(top.refusal);
	if (top.batch || top.count || output_is_json)
		return run_batch();
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		error(STATUS_USAGE, 0, "top needs a terminal; --batch prints without one");

	open_screen();
	/* A terminal that has hung up stops being one, and reading it no longer waits. */
	while (isatty(STDIN_FILENO)) {
		int key;

		draw();
		timeout(top.paused ? -1 : (int)ceil(fmax(top.due - monotonic_seconds(), 0) * 1000));
		key = getch();
		if (key == 'q' || key == 'Q')
			break;
		handle_key(key);
		if (!top.paused && monotonic_seconds() >= top.due)
			sample();
	}
	snapshot_free(top.now);
	snapshot_free(top.before);
	return STATUS_OK;
}

static const struct command command = {
	.name = "top",
	.summary = "Show who is sending, live",
	.details = "Keys: p, o and c show ports, owners and clients; n, a and u show requests by "
		   "peer, attribute and user; < and > choose the column to sort by, and r reverses "
		   "it; t switches between rates and totals; space pauses; the arrows scroll; q "
		   "quits.",
	.options = options,
	.layouts = { &counter_layout, &flow_layout },
	.run = run,
};

REGISTER_COMMAND(command);
