// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads /sys/class/ibmf. Ports, owners and clients come and go meanwhile, and one that is caught
 * half built or half gone is left out.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "histogram.h"
#include "snapshot.h"

#define TAP_DIR		"/sys/module/ibmf_tap"
#define UMAD_DIR	"/sys/kernel/ibmf_umad"

struct request {
	const struct selection *selection;
	unsigned int parts;
};

static bool wants_from_port(const char *name, bool is_dir, unsigned int parts)
{
	if (!is_dir)
		return !strcmp(name, "ibdev") || !strcmp(name, "port") ||
		       (!strncmp(name, "hw_", strlen("hw_")) && (parts & PART_SETS));
	if (!strcmp(name, "counters") || !strcmp(name, "totals"))
		return true;
	if (!strcmp(name, "owners"))
		return parts & PART_OWNERS;
	if (!strcmp(name, "clients"))
		return parts & PART_CLIENTS;
	if (!strcmp(name, "up_channels"))
		return parts & PART_CHANNELS;
	return strcmp(name, "power") && (parts & PART_SETS);
}

static bool wants(const struct node *dir, const char *name, bool is_dir, int depth,
		  const void *context)
{
	const struct request *request = context;

	if (depth == 0)
		return wants_from_port(name, is_dir, request->parts);
	if (depth == 1 && !strcmp(dir->name, "owners"))
		return selection_has_name(request->selection, name);
	return true;
}

static bool has_selected_name(const struct node *dir, const void *selection)
{
	return node_find(dir, "name") && node_find(dir, "pid") &&
	       selection_has_name(selection, node_text(dir, "name"));
}

static size_t entries(const struct node *dir, const char *name)
{
	const struct node *child = node_find(dir, name);

	return child ? child->count : 0;
}

/* An owner or a client has the files that the port's totals have, whatever this release's are. */
static bool is_whole(const struct node *dir, const void *totals)
{
	return entries(dir, "counters") >= entries(totals, "counters") &&
	       entries(dir, "traffic") >= entries(totals, "traffic");
}

static void tidy_list(struct node *list, const struct node *totals)
{
	node_prune(list, is_whole, totals);
	for (const struct node *dir = node_first(list); dir; dir = dir->next)
		histogram_settle(node_find(dir, "traffic"));
}

static bool tidy_port(struct node *dir, const struct selection *selection)
{
	struct node *totals = node_find(dir, "totals");

	if (!node_find(dir, "ibdev") || !node_find(dir, "port") || !entries(dir, "counters") ||
	    !entries(totals, "counters") || !entries(totals, "traffic"))
		return false;
	histogram_settle(node_find(totals, "traffic"));
	node_prune(node_find(dir, "clients"), has_selected_name, selection);
	node_prune(node_find(dir, "up_channels"), has_selected_name, selection);
	tidy_list(node_find(dir, "clients"), totals);
	tidy_list(node_find(dir, "owners"), totals);
	return true;
}

static void read_top(struct snapshot *snapshot, struct sysfs_reader *reader, int fd,
		     struct node *dir)
{
	sysfs_read(reader, fd, dir);
	if (reader->error && !snapshot->warning) {
		char *raw = format("cannot read %s under %s: %s", reader->failed, dir->name,
				   strerror(reader->error));

		snapshot->warning = text_for_terminal(raw);
		free(raw);
	}
	free(reader->failed);
}

static void free_port(struct port *port)
{
	node_clear(&port->dir);
	free(port);
}

/* Puts the port at the head of the list, unless it has gone. */
static bool read_port(struct snapshot *snapshot, const char *name, const struct request *request)
{
	struct sysfs_reader reader = { .wants = wants, .context = request };
	char *path = format(CLASS_DIR "/%s", name);
	int fd = open(path, O_RDONLY | O_DIRECTORY);
	struct port *port;
	struct stat info;

	if (fd < 0 && errno != ENOENT && errno != ENODEV && errno != ENOTDIR)
		error(STATUS_FAILED, errno, "cannot read %s", text_for_terminal(path));
	free(path);
	if (fd < 0)
		return false;
	port = must(calloc(1, sizeof(*port)));
	port->inode = fstat(fd, &info) ? 0 : info.st_ino;
	port->dir.name = must(strdup(name));
	port->watched = !faccessat(fd, "tap", F_OK, 0);
	if (request->parts & PART_NAMES_ONLY) {
		close(fd);
	} else {
		read_top(snapshot, &reader, fd, &port->dir);
		if (!tidy_port(&port->dir, request->selection)) {
			free_port(port);
			return false;
		}
	}
	port->next = snapshot->ports;
	snapshot->ports = port;
	return true;
}

static void read_umad(struct snapshot *snapshot)
{
	int fd = open(UMAD_DIR, O_RDONLY | O_DIRECTORY);
	struct sysfs_reader reader = {};

	if (fd < 0)
		return;
	snapshot->umad.name = must(strdup(UMAD_DIR));
	read_top(snapshot, &reader, fd, &snapshot->umad);
}

static int is_entry(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..");
}

struct snapshot *snapshot_take(const struct selection *selection, unsigned int parts)
{
	struct snapshot *snapshot = must(calloc(1, sizeof(*snapshot)));
	const struct request request = { .selection = selection, .parts = parts };
	struct dirent **names = NULL;
	int count = scandir(CLASS_DIR, &names, is_entry, versionsort);

	if (count < 0 && errno != ENOENT)
		error(STATUS_FAILED, errno, "cannot read " CLASS_DIR);
	snapshot->time = monotonic_seconds();
	snapshot->loaded = count >= 0;
	for (int i = count - 1; i >= 0; i--) {
		const char *name = names[i]->d_name;

		if (!selection_has_port(selection, name) || read_port(snapshot, name, &request))
			snapshot->present++;
		free(names[i]);
	}
	free(names);
	if (parts & PART_SETS)
		read_umad(snapshot);
	return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	for (struct port *port = snapshot->ports, *next; port; port = next) {
		next = port->next;
		free_port(port);
	}
	node_clear(&snapshot->umad);
	free(snapshot->warning);
	free(snapshot);
}

const struct node *snapshot_find(const struct snapshot *before, const struct port *port)
{
	if (!before)
		return NULL;
	for (const struct port *old = before->ports; old; old = old->next)
		if (old->inode == port->inode)
			return &old->dir;
	return NULL;
}

enum status snapshot_check(const struct snapshot *snapshot, const char **advice)
{
	if (snapshot->ports)
		return STATUS_OK;
	if (snapshot->present) {
		*advice = "no port matches; 'ibmfctl stat' lists them";
		return STATUS_NO_MATCH;
	}
	if (snapshot->loaded)
		*advice = "ibmf has no ports: load the HCA's driver, or add a soft-RoCE device\n"
			  "with 'rdma link add rxe0 type rxe netdev INTERFACE'";
	else
		*advice = "the ibmf module is not loaded; as root, run 'modprobe ibmf' and "
			  "'modprobe ibmf_tap'";
	return STATUS_UNAVAILABLE;
}

enum status snapshot_complain(const struct snapshot *snapshot)
{
	const char *advice = NULL;
	enum status status = snapshot_check(snapshot, &advice);

	if (snapshot->warning)
		error(0, 0, "%s", snapshot->warning);
	if (advice)
		error(0, 0, "%s", advice);
	return status;
}

const char *snapshot_blindness(const struct snapshot *snapshot)
{
	const struct port *port = snapshot->ports;

	while (port && port->watched)
		port = port->next;
	if (!port)
		return NULL;
	if (!access(TAP_DIR, F_OK))
		return "ibmf_tap cannot watch every port, so traffic is missing: see 'dmesg'";
	return "only ibmf's own clients are seen; as root, run 'modprobe ibmf_tap'";
}

void snapshot_warn_if_blind(const struct snapshot *snapshot)
{
	const char *advice = snapshot_blindness(snapshot);

	if (advice)
		error(0, 0, "%s", advice);
}
