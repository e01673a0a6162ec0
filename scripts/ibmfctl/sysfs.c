// SPDX-License-Identifier: GPL-2.0-only
/* Copies directories that change while they are read. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "histogram.h"
#include "ibmfctl.h"
#include "sysfs.h"

static int compare_nodes(const void *a, const void *b)
{
	return strverscmp(((const struct node *)a)->name, ((const struct node *)b)->name);
}

struct node *node_first(const struct node *dir)
{
	return dir && dir->count ? dir->children : NULL;
}

struct node *node_find(const struct node *dir, const char *name)
{
	struct node key = { .name = (char *)name };

	if (!dir || !dir->count)
		return NULL;
	return bsearch(&key, dir->children, dir->count, sizeof(key), compare_nodes);
}

struct node *node_find_number(const struct node *dir, const char *name)
{
	struct node *file = node_find(dir, name);

	return file && file->is_number ? file : NULL;
}

uint64_t node_value(const struct node *dir, const char *name)
{
	const struct node *file = node_find_number(dir, name);

	return file ? file->value : 0;
}

const char *node_text(const struct node *dir, const char *name)
{
	const struct node *file = node_find(dir, name);

	return file && file->text ? file->text : "";
}

uint64_t node_growth(const struct node *dir, const struct node *before, const char *name)
{
	uint64_t now = node_value(dir, name), then = node_value(before, name);

	return now > then ? now - then : 0;
}

void node_clear(struct node *node)
{
	for (size_t i = 0; i < node->count; i++)
		node_clear(&node->children[i]);
	free(node->children);
	free(node->text);
	free(node->name);
	*node = (struct node) {};
}

void node_prune(struct node *dir, bool (*keep)(const struct node *child, const void *context),
		const void *context)
{
	size_t kept = 0;

	if (!dir)
		return;
	for (size_t i = 0; i < dir->count; i++) {
		struct node *child = &dir->children[i];

		if (keep(child, context))
			dir->children[kept++] = *child;
		else
			node_clear(child);
	}
	dir->count = kept;
	for (size_t i = 0; i < kept; i++)
		dir->children[i].next = i + 1 < kept ? &dir->children[i + 1] : NULL;
}

static bool still_there(const struct node *node, const void *context)
{
	return node->name;
}

/* A file that went while it was open gives ENODEV. Files for root alone are not counters. */
static void note_failure(struct sysfs_reader *reader, struct node *node, int cause)
{
	if (cause == ENOENT || cause == ENODEV || cause == EACCES) {
		node_clear(node);
	} else if (!reader->error) {
		reader->error = cause;
		reader->failed = must(strdup(node->name));
	}
}

static void read_file(struct sysfs_reader *reader, int dir_fd, struct node *file)
{
	int fd = openat(dir_fd, file->name, O_RDONLY);
	char text[4096], *end;
	ssize_t len = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);
	int cause = errno;

	if (fd >= 0)
		close(fd);
	if (len < 0) {
		note_failure(reader, file, cause);
		return;
	}
	if (len && text[len - 1] == '\n')
		len--;
	text[len] = '\0';
	file->text = must(strdup(text));
	errno = 0;
	file->value = strtoull(text, &end, 0);
	file->is_number = isdigit((unsigned char)*text) && !*end && !errno;
}

static void list_entries(struct sysfs_reader *reader, DIR *stream, struct node *dir, int depth)
{
	const struct dirent *entry;
	size_t room = 0;

	while ((entry = readdir(stream))) {
		bool is_dir = entry->d_type == DT_DIR;

		if (*entry->d_name == '.' || (!is_dir && entry->d_type != DT_REG))
			continue;
		if (reader->wants &&
		    !reader->wants(dir, entry->d_name, is_dir, depth, reader->context))
			continue;
		if (dir->count == room) {
			room = room ? 2 * room : 8;
			dir->children = must(reallocarray(dir->children, room, sizeof(*dir)));
		}
		dir->children[dir->count++] = (struct node) {
			.name = must(strdup(entry->d_name)),
			.is_dir = is_dir,
		};
	}
	if (dir->count)
		qsort(dir->children, dir->count, sizeof(*dir), compare_nodes);
}

static void read_dir(struct sysfs_reader *reader, int fd, struct node *dir, int depth)
{
	DIR *stream = must(fdopendir(fd));
	struct node *first;

	dir->is_dir = true;
	list_entries(reader, stream, dir, depth);

	/* A histogram is read from the top down: its count, then ever smaller buckets. */
	first = node_find(dir, HISTOGRAM_COUNT);
	if (first && first->is_dir)
		first = NULL;
	if (first)
		read_file(reader, fd, first);
	for (size_t i = dir->count; i--; ) {
		struct node *child = &dir->children[i];

		if (child->is_dir) {
			int child_fd = openat(fd, child->name, O_RDONLY | O_DIRECTORY);

			if (child_fd < 0)
				note_failure(reader, child, errno);
			else
				read_dir(reader, child_fd, child, depth + 1);
		} else if (child != first) {
			read_file(reader, fd, child);
		}
	}
	closedir(stream);
	node_prune(dir, still_there, NULL);
}

void sysfs_read(struct sysfs_reader *reader, int fd, struct node *dir)
{
	read_dir(reader, fd, dir, 0);
}
