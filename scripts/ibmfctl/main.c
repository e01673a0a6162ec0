// SPDX-License-Identifier: GPL-2.0-only
/* Finds the command that the user named, and runs it. */
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ibmfctl.h"

static const struct command * const commands[] = {
	&stat_command, &top_command, &flows_command, &cm_command, &log_command, &capture_command,
	&events_command, &export_command, &sweep_command, &clear_command, &check_command,
};

struct invocation {
	const struct command *command;
	int first;
};

const char *argp_program_version = "ibmfctl " IBMF_VERSION;

static const struct argp_option help_options[] = {
	{ .key = 'h', .doc = "Give this help list", .group = -1 },
	{}
};

static error_t parse_help(int key, char *arg, struct argp_state *state)
{
	if (key != 'h')
		return ARGP_ERR_UNKNOWN;
	argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
	return 0;
}

static const struct argp help_argp = { .options = help_options, .parser = parse_help };

static error_t hand_out_inputs(int key, char *arg, struct argp_state *state)
{
	const struct command *command = state->input;

	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	for (size_t i = 0; i < MAX_OPTION_GROUPS && command->groups[i].argp; i++)
		state->child_inputs[i + 1] = command->groups[i].input;
	return 0;
}

static int run_command(const struct command *command, int argc, char **argv)
{
	struct argp_child children[MAX_OPTION_GROUPS + 2] = { { .argp = &help_argp } };
	char *doc = format("%s.\v%s", command->summary, command->details);
	const struct argp argp = {
		.parser = hand_out_inputs,
		.args_doc = command->arguments,
		.doc = doc,
		.children = children,
	};
	static char name[32];

	for (size_t i = 0; i < MAX_OPTION_GROUPS; i++)
		children[i + 1].argp = command->groups[i].argp;
	snprintf(name, sizeof(name), "ibmfctl %s", command->name);
	argv[0] = name;
	argp_parse(&argp, argc, argv, 0, NULL, (void *)command);
	free(doc);
	return command->run();
}

static error_t parse_command(int key, char *arg, struct argp_state *state)
{
	struct invocation *invocation = state->input;

	switch (key) {
	case ARGP_KEY_ARG:
		for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
			if (!strcmp(commands[i]->name, arg))
				invocation->command = commands[i];
		if (!invocation->command)
			argp_error(state, "there is no command '%s'", text_for_terminal(arg));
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
	struct argp_option help[ARRAY_SIZE(commands) + 3] = { { .doc = "Commands:" } };
	struct argp_option *line = help + 1;
	const struct argp argp = {
		.options = help,
		.parser = parse_command,
		.children = (const struct argp_child[]) { { .argp = &help_argp }, {} },
		.args_doc = "COMMAND [ARGUMENT...]",
		.doc = "Watch InfiniBand management datagrams (MADs) as ibmf counts them.\v"
		       "Each command has its own --help. The manual is ibmfctl(8).",
	};
	struct invocation invocation = {};

	/* Only the character set: numbers are written the same way everywhere. */
	setlocale(LC_CTYPE, "");
	program_invocation_name = program_invocation_short_name;
	argp_err_exit_status = STATUS_USAGE;
	atexit(check_stdout);

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		*line++ = (struct argp_option) {
			.name = commands[i]->name,
			.flags = OPTION_DOC | OPTION_NO_USAGE,
			.doc = commands[i]->summary,
		};
	*line = (struct argp_option) { .doc = "Options:", .group = -1 };
	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &invocation);
	return run_command(invocation.command, argc - invocation.first, argv + invocation.first);
}
