// SPDX-License-Identifier: GPL-2.0-only
/* Replaces a file in one step, so that a scrape never sees half of it. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ibmfctl.h"

static char *target;
static char *draft;

static void discard(void)
{
	if (draft)
		unlink(draft);
}

static void discard_and_die(int signal_number)
{
	discard();
	signal(signal_number, SIG_DFL);
	raise(signal_number);
}

static void discard_on_exit(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };

	atexit(discard);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct sigaction old;

		if (!sigaction(signals[i], NULL, &old) && old.sa_handler == SIG_DFL)
			signal(signals[i], discard_and_die);
	}
}

static void fail(int cause)
{
	error(STATUS_FAILED, cause, "cannot write %s", text_for_terminal(target));
}

FILE *output_open(const char *path, const char *name)
{
	struct stat info;
	char *template;
	int fd;

	if (!path || !strcmp(path, "-"))
		return stdout;
	if (!stat(path, &info) && S_ISDIR(info.st_mode))
		target = format("%s/%s", path, name);
	else
		target = must(strdup(path));
	/* Renaming would replace a link such as /dev/stdout, or a device such as /dev/null. */
	if (!lstat(target, &info) && !S_ISREG(info.st_mode))
		error(STATUS_FAILED, 0, "will not replace %s, which is not a regular file",
		      text_for_terminal(target));

	/* node_exporter reads only names that end in .prom, and does so as a user of its own. */
	template = format("%s.XXXXXX", target);
	discard_on_exit();
	fd = mkstemp(template);
	if (fd < 0)
		fail(errno);
	draft = template;
	if (fchmod(fd, 0644))
		fail(errno);
	return must(fdopen(fd, "w"));
}

void output_commit(FILE *out)
{
	if (out == stdout)
		return;
	errno = EIO;
	if (fflush(out) || ferror(out) || fsync(fileno(out)) || fclose(out) ||
	    rename(draft, target))
		fail(errno);
	draft = NULL;
}
