// SPDX-License-Identifier: GPL-2.0-only
/* Finds the command that the user named, and runs it. */
#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ibmfctl.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "stat", stat_main, "Show the counters of ports, owners and clients" },
	{ "top", top_main, "Show who is sending, live" },
	{ "export", export_main, "Write the counters as Prometheus metrics" },
	{ "sweep", sweep_main, "Read the counters of the fabric's ports" },
	{ "clear", clear_main, "Clear the counters of the fabric's ports" },
	{}
};

struct invocation {
	const struct command *command;
	int first;
};

const char *argp_program_version = "ibmfctl " IBMF_VERSION;

void *must(void *pointer)
{
	if (!pointer)
		error(STATUS_FAILED, 0, "out of memory");
	return pointer;
}

char *format(const char *template, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, template);
	len = vasprintf(&text, template, args);
	va_end(args);
	return must(len < 0 ? NULL : text);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct invocation *invocation = state->input;
	const struct command *command = commands;

	switch (key) {
	case ARGP_KEY_ARG:
		while (command->name && strcmp(command->name, arg))
			command++;
		if (!command->name)
			argp_error(state, "there is no command '%s'", text_for_terminal(arg));
		invocation->command = command;
		invocation->first = state->next - 1;
		state->next = state->argc;
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_state_help(state, stderr, ARGP_HELP_STD_HELP & ~ARGP_HELP_EXIT_OK);
		exit(STATUS_USAGE);
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

/* A full disk must not pass for success, whichever way the program ends. */
static void check_stdout(void)
{
	int cause = fflush(stdout) ? errno : 0;

	if (ferror(stdout)) {
		error(0, cause, "cannot write to standard output");
		_exit(STATUS_FAILED);
	}
}

int main(int argc, char **argv)
{
	struct argp_option help[ARRAY_SIZE(commands) + 2] = { { .doc = "Commands:" } };
	struct argp_option *line = help + 1;
	const struct argp argp = {
		.options = help,
		.parser = parse_option,
		.args_doc = "COMMAND [ARGUMENT...]",
		.doc = "Watch InfiniBand management datagrams (MADs) as ibmf counts them.\v"
		       "Each command has its own --help. The manual is ibmfctl(8).",
	};
	struct invocation invocation = {};
	static char name[32];

	/* Only the character set: numbers are written the same way everywhere. */
	setlocale(LC_CTYPE, "");
	program_invocation_name = program_invocation_short_name;
	argp_err_exit_status = STATUS_USAGE;
	atexit(check_stdout);

	for (const struct command *command = commands; command->name; command++)
		*line++ = (struct argp_option) {
			.name = command->name,
			.flags = OPTION_DOC | OPTION_NO_USAGE,
			.doc = command->summary,
		};
	*line = (struct argp_option) { .doc = "Options:", .group = -1 };
	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &invocation);

	snprintf(name, sizeof(name), "ibmfctl %s", invocation.command->name);
	argv[invocation.first] = name;
	return invocation.command->run(argc - invocation.first, argv + invocation.first);
}
