// SPDX-License-Identifier: GPL-2.0-only
/* ibmfctl: runs the command that the user named. Each is a file in cmd/. */
#include <errno.h>
#include <locale.h>
#include <unistd.h>

#include "cli/cli.h"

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
	/* Only the character set is taken: numbers are written the same way everywhere. */
	setlocale(LC_CTYPE, "");
	program_invocation_name = program_invocation_short_name;
	atexit(check_stdout);
	return command_parse(argc, argv)->run();
}
