// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl top: one table, kept up to date on the whole screen. */
#include <curses.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "table.h"

/* The summary, a blank line and the heading come above the rows, and the keys below. */
#define HEADING_LINE	2
#define OTHER_LINES	4
/* How long to wait for the first rates. */
#define FIRST_DELAY	0.25

struct top {
	struct selection selection;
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
};

static struct top top = { .view = VIEW_OWNERS, .sort = COLUMN_SENT, .delay = 1 };

static const struct argp_option options[] = {
	{ .name = "delay", .key = 'd', .arg = "SECONDS", .doc = "Between updates; 1 by default" },
	{ .name = "show", .key = 's', .arg = "WHAT", .doc = "ports, owners (default) or clients" },
	{ .name = "sort", .key = 'S', .arg = "COLUMN", .doc = "Sort by this; 'sent' by default" },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct top *top = state->input;

	switch (key) {
	case 'd':
		top->delay = arg_seconds(state, "the delay", arg);
		break;
	case 's':
		top->view = view_parse(state, arg);
		break;
	case 'S':
		top->sort = column_parse(state, arg);
		break;
	case ARGP_KEY_END:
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
	top->now = snapshot_take(&top->selection, view_parts(top->view));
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
	struct table *table = table_build(top->view, top->now, top->totals ? NULL : top->before);
	long room = LINES - OTHER_LINES, count = table->count;

	table_sort(table, top->sort, top->reverse);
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
	else if (top->before || top->totals)
		draw_table(top);
	else
		mvaddstr(0, 0, "measuring...");
	if (top->now->warning)
		draw_line(1, A_NORMAL, format("%s", top->now->warning));
	if (LINES >= OTHER_LINES)
		draw_line(LINES - 1, A_DIM,
			  format("q quit  p/o/c ports/owners/clients  </> sort  r reverse  %s  %s",
				 top->totals ? "t rates" : "t totals", "space pause"));
	refresh();
}

static void set_view(struct top *top, enum view view)
{
	if (view == top->view)
		return;
	top->view = view;
	top->first_row = 0;
	if (!view_has_column(view, top->sort))
		top->sort = COLUMN_SENT;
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
	switch (key) {
	case 'p':
		set_view(top, VIEW_PORTS);
		break;
	case 'o':
		set_view(top, VIEW_OWNERS);
		break;
	case 'c':
		set_view(top, VIEW_CLIENTS);
		break;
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
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		error(STATUS_USAGE, 0, "top needs a terminal; 'ibmfctl stat 1' prints rates");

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
	.details = "Keys: p, o and c show ports, owners and clients; < and > choose the column to "
		   "sort by, and r reverses it; t switches between rates and totals; space pauses; "
		   "the arrows scroll; q quits.",
	.groups = {
		{ OPTIONS(options, parse_option), &top },
		{ &port_argp, &top.selection },
		{ &name_argp, &top.selection },
	},
	.run = run,
};
