// SPDX-License-Identifier: GPL-2.0-only
/* The way into the fabric: a local port, and the character device. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "fabric.h"

/* Three times a full subnet's NodeRecords. Only the pages that are filled cost anything. */
#define TABLE_BYTES	(16 << 20)
#define REDRAW_NS	100000000
#define NS_PER_SECOND	1000000000

struct call {
	int fd;
	unsigned long request;
	struct ibmf_pm_ioc_list *list;
	int error;
};

/* Not by link_layer, in which Omni-Path says "InfiniBand" too. */
static bool is_infiniband(const char *device, const char *number)
{
	char *path = format(CLASS_DIR "/%s-%s/pm", device, number);
	bool served = !access(path, F_OK);

	free(path);
	return served;
}

static bool is_active(const char *device, const char *number)
{
	char *path = format("/sys/class/infiniband/%s/ports/%s/state", device, number);
	FILE *in = fopen(path, "r");
	char line[32];
	bool active = in && fgets(line, sizeof(line), in) && strstr(line, "ACTIVE");

	if (in)
		fclose(in);
	free(path);
	return active;
}

/* Other tools write a port as mlx5_0:1 or mlx5_0/1. */
static bool is_wanted(const char *wanted, const char *device, const char *number)
{
	size_t len = strlen(device);

	if (!wanted || !strcmp(wanted, device))
		return true;
	return !strncmp(wanted, device, len) && strchr("-:/", wanted[len]) &&
	       !strcmp(wanted + len + 1, number);
}

static void choose_port(struct fabric *fabric)
{
	const char *wanted = fabric->wanted_port;
	bool matched = false, infiniband = false;
	struct dirent **entries = NULL;
	int count = scandir(CLASS_DIR, &entries, NULL, versionsort);

	if (count < 0)
		error(STATUS_FAILED, errno, "cannot read " CLASS_DIR);
	for (int i = 0; i < count; free(entries[i++])) {
		char *device = entries[i]->d_name, *number = strrchr(device, '-');

		if (fabric->via || !number)
			continue;
		*number++ = '\0';
		if (!is_wanted(wanted, device, number))
			continue;
		matched = true;
		if (!is_infiniband(device, number))
			continue;
		infiniband = true;
		if (!is_active(device, number))
			continue;
		fabric->via = format("%s-%s", device, number);
		fabric->bind.port = atoi(number);
		snprintf(fabric->bind.device, sizeof(fabric->bind.device), "%.63s", device);
	}
	free(entries);

	if (fabric->via)
		return;
	if (!wanted)
		error(STATUS_UNAVAILABLE, 0, infiniband ?
		      "no InfiniBand port is active: check the cable and the subnet manager" :
		      "there is no InfiniBand port, and other kinds have no fabric counters");
	if (!matched)
		error(STATUS_NO_MATCH, 0, "there is no port %s in " CLASS_DIR,
		      text_for_terminal(wanted));
	error(STATUS_UNAVAILABLE, 0, "%s is not %s", text_for_terminal(wanted),
	      infiniband ? "active: check the cable and the subnet manager" : "InfiniBand");
}

void fabric_open(struct fabric *fabric, int flags)
{
	fabric->fd = open(IBMF_PM_DEVICE, flags | O_CLOEXEC);
	if (fabric->fd < 0 && (errno == ENOENT || errno == ENODEV))
		error(STATUS_UNAVAILABLE, 0, "there is no %s: run 'modprobe ibmf_pm'",
		      IBMF_PM_DEVICE);
	if (fabric->fd < 0)
		error(STATUS_FAILED, errno, "cannot open %s%s", IBMF_PM_DEVICE,
		      errno == EACCES || errno == EPERM ? ", which is for root" : "");
	choose_port(fabric);
	if (!ioctl(fabric->fd, IBMF_PM_IOC_BIND, &fabric->bind))
		return;
	if (errno == EOPNOTSUPP)
		error(STATUS_UNAVAILABLE, 0,
		      "%s cannot send by LID alone: use a physical function's port",
		      text_for_terminal(fabric->via));
	error(STATUS_FAILED, errno, "cannot use %s", text_for_terminal(fabric->via));
}

int fabric_fetch(const struct fabric *fabric, uint16_t attr_id, struct ibmf_pm_ioc_table *table)
{
	void *records = must(malloc(TABLE_BYTES));
	int cause;

	*table = (struct ibmf_pm_ioc_table) {
		.records = (uintptr_t)records,
		.size = TABLE_BYTES,
		.attr_id = attr_id,
	};
	cause = ioctl(fabric->fd, IBMF_PM_IOC_TABLE, table) ? errno : 0;
	if (cause)
		free(records);
	return cause;
}

static void *make_call(void *context)
{
	struct call *call = context;

	call->error = ioctl(call->fd, call->request, call->list) ? errno : 0;
	return NULL;
}

static void show_progress(const struct call *call, pthread_t thread)
{
	struct timespec until;
	int width;

	do {
		struct ibmf_pm_ioc_progress progress = {};

		ioctl(call->fd, IBMF_PM_IOC_PROGRESS, &progress);
		width = fprintf(stderr, "\r%u of %u ports", progress.done, call->list->count);
		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_nsec += REDRAW_NS;
		until.tv_sec += until.tv_nsec / NS_PER_SECOND;
		until.tv_nsec %= NS_PER_SECOND;
	} while (pthread_timedjoin_np(thread, NULL, &until));
	fprintf(stderr, "\r%*s\r", width, "");
}

void fabric_call(const struct fabric *fabric, unsigned long request, struct ibmf_pm_ioc_list *list)
{
	struct call call = { .fd = fabric->fd, .request = request, .list = list };
	pthread_t thread;

	if (isatty(STDERR_FILENO) && !pthread_create(&thread, NULL, make_call, &call))
		show_progress(&call, thread);
	else
		make_call(&call);
	if (call.error)
		error(STATUS_FAILED, call.error, "cannot reach the fabric through %s",
		      text_for_terminal(fabric->via));
}
