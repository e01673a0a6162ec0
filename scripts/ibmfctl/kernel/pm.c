// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>

#include "kernel/pm.h"
#include "kernel/ports.h"
#include "output/output.h"

#define REDRAW_SECONDS		0.1
/* Only the pages that are filled cost anything. */
#define FIRST_TABLE_SIZE	(16 << 20)

struct visit {
	int fd;
	unsigned long request;
	struct ibmf_pm_ioc_list *list;
	int error;
};

int device_open(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC);

	/* Each device has the name of its module. */
	if (fd < 0 && (errno == ENOENT || errno == ENODEV))
		error(STATUS_UNAVAILABLE, 0, "there is no %s: run 'modprobe %s'", path,
		      basename(path));
	if (fd < 0)
		error(STATUS_FAILED, errno, "cannot open %s%s", path,
		      errno == EACCES || errno == EPERM ? ", which is for root" : "");
	return fd;
}

int pm_bind(int fd, const char *port, struct ibmf_pm_ioc_bind *bind)
{
	bind->port = atoi(port_name_split(port, bind->device));
	return ioctl(fd, IBMF_PM_IOC_BIND, bind) ? errno : 0;
}

int pm_set_key(int fd, uint16_t lid, uint64_t key)
{
	struct ibmf_pm_ioc_key arg = { .key = key, .lid = lid };

	return ioctl(fd, IBMF_PM_IOC_KEY, &arg) ? errno : 0;
}

static void *run_visit(void *context)
{
	struct visit *visit = context;

	visit->error = ioctl(visit->fd, visit->request, visit->list) ? errno : 0;
	return NULL;
}

static void show_progress(const struct visit *visit, pthread_t thread)
{
	struct timespec until;

	do {
		struct ibmf_pm_ioc_progress progress = {};

		ioctl(visit->fd, IBMF_PM_IOC_PROGRESS, &progress);
		progress_show("%u of %u ports", progress.done, visit->list->count);
		until = as_timespec(epoch_seconds() + REDRAW_SECONDS);
	} while (pthread_timedjoin_np(thread, NULL, &until));
	progress_clear();
}

int pm_visit(int fd, unsigned long request, struct ibmf_pm_ioc_list *list)
{
	struct visit visit = { .fd = fd, .request = request, .list = list };
	pthread_t thread;

	if (progress_is_shown() && !pthread_create(&thread, NULL, run_visit, &visit))
		show_progress(&visit, thread);
	else
		run_visit(&visit);
	return visit.error;
}

int pm_read_table(int fd, uint16_t attr_id, record_fn *add, void *context)
{
	struct ibmf_pm_ioc_table table = { .attr_id = attr_id, .size = FIRST_TABLE_SIZE };
	uint8_t *records = NULL;
	int cause = ENOSPC;

	for (int tries = 0; cause == ENOSPC && tries < 2; tries++) {
		if (tries)
			table.size = 2 * table.count * table.record_size;
		records = must(realloc(records, table.size));
		table.records = (uintptr_t)records;
		cause = ioctl(fd, IBMF_PM_IOC_TABLE, &table) ? errno : 0;
	}
	for (size_t i = 0; !cause && i < table.count; i++)
		if (!add(records + i * table.record_size, table.record_size, context))
			cause = EBADMSG;
	free(records);
	return cause;
}
