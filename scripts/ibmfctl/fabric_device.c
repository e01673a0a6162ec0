// SPDX-License-Identifier: GPL-2.0-only
/* The way into the fabric: a local port, and the character device. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "fabric.h"
#include "fabric_progress.h"
#include "local_ports.h"
#include "port_name.h"

#define REDRAW_NS	100000000
#define NS_PER_SECOND	1000000000

struct call {
	int fd;
	unsigned long request;
	struct ibmf_pm_ioc_list *list;
	int error;
};

static int by_preference(const void *left, const void *right)
{
	const struct local_port *a = left, *b = right;

	return b->state - a->state ?: strverscmp(a->name, b->name);
}

/* Returns false if the port is not InfiniBand. Its link_layer would not tell it from Omni-Path. */
static bool bind_port(struct fabric *fabric, const char *name)
{
	struct ibmf_pm_ioc_bind *bind = &fabric->bind;

	bind->port = atoi(port_name_split(name, bind->device));
	if (!ioctl(fabric->fd, IBMF_PM_IOC_BIND, bind))
		return true;
	/* A module from before the flags can do without them. */
	if (errno == E2BIG && bind->flags) {
		bind->flags = 0;
		return bind_port(fabric, name);
	}
	if (errno == EPROTONOSUPPORT || (errno == ENODEV && !fabric->via))
		return false;
	if (errno == EOPNOTSUPP)
		error(STATUS_UNAVAILABLE, 0,
		      "%s cannot send by LID alone: use a physical function's port",
		      text_for_terminal(name));
	if (errno == E2BIG)
		error(STATUS_UNAVAILABLE, 0, "the ibmf_pm that is loaded is too old to send keys");
	error(STATUS_FAILED, errno, "cannot use %s", text_for_terminal(name));
	return false;
}

static void refuse_port(const struct selection *selection, bool exists, bool infiniband)
{
	const char *wanted = selection->ports.count ? selection->ports.items[0] :
			     selection->device ?: selection->number;

	if (!wanted)
		error(STATUS_UNAVAILABLE, 0, infiniband ?
		      "no InfiniBand port is active: check the cable and the subnet manager" :
		      "there is no InfiniBand port, and other kinds have no fabric counters");
	if (!exists)
		error(STATUS_NO_MATCH, 0, "no port in " DEVICES_DIR " matches %s",
		      text_for_terminal(wanted));
	error(STATUS_UNAVAILABLE, 0, "%s is not %s", text_for_terminal(wanted),
	      infiniband ? "active: check the cable and the subnet manager" : "InfiniBand");
}

static void choose_port(struct fabric *fabric)
{
	/* Directed routes need only a cable. */
	int least = fabric->discovery == DISCOVER_SA ? STATE_ACTIVE : STATE_INIT;
	struct local_port *ports;
	size_t count = local_ports_list(&fabric->local, &ports), i = 0;

	if (count)
		qsort(ports, count, sizeof(*ports), by_preference);
	while (i < count && !bind_port(fabric, ports[i].name))
		i++;
	if (i == count || ports[i].state < least)
		refuse_port(&fabric->local, count, i < count);
	fabric->via = format("%s", ports[i].name);
	local_ports_free(ports, count);
}

void fabric_open(struct fabric *fabric, int flags)
{
	int old = fabric->fd;

	fabric->fd = open(IBMF_PM_DEVICE, flags | O_CLOEXEC);
	if (fabric->fd < 0 && (errno == ENOENT || errno == ENODEV))
		error(STATUS_UNAVAILABLE, 0, "there is no %s: run 'modprobe ibmf_pm'",
		      IBMF_PM_DEVICE);
	if (fabric->fd < 0)
		error(STATUS_FAILED, errno, "cannot open %s%s", IBMF_PM_DEVICE,
		      errno == EACCES || errno == EPERM ? ", which is for root" : "");
	if (!fabric->via) {
		choose_port(fabric);
		return;
	}
	close(old);
	bind_port(fabric, fabric->via);
}

void fabric_set_key(const struct fabric *fabric, uint16_t lid, uint64_t key)
{
	struct ibmf_pm_ioc_key arg = { .key = key, .lid = lid };

	/* A LID that is not unicast fails again, and by itself, when it is visited. */
	if (ioctl(fabric->fd, IBMF_PM_IOC_KEY, &arg) && errno != EINVAL)
		error(STATUS_FAILED, errno, "cannot set the PM_Key of LID %u", lid);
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

	do {
		struct ibmf_pm_ioc_progress progress = {};

		ioctl(call->fd, IBMF_PM_IOC_PROGRESS, &progress);
		progress_show("%u of %u ports", progress.done, call->list->count);
		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_nsec += REDRAW_NS;
		until.tv_sec += until.tv_nsec / NS_PER_SECOND;
		until.tv_nsec %= NS_PER_SECOND;
	} while (pthread_timedjoin_np(thread, NULL, &until));
	progress_clear();
}

void fabric_call(const struct fabric *fabric, unsigned long request, struct ibmf_pm_ioc_list *list)
{
	struct call call = { .fd = fabric->fd, .request = request, .list = list };
	pthread_t thread;

	if (progress_is_shown() && !pthread_create(&thread, NULL, make_call, &call))
		show_progress(&call, thread);
	else
		make_call(&call);
	if (call.error)
		error(STATUS_FAILED, call.error, "cannot reach the fabric through %s",
		      text_for_terminal(fabric->via));
}
