/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading sysfs: single files, and copies in memory of directories that change meanwhile. */
#ifndef KERNEL_SYSFS_H
#define KERNEL_SYSFS_H

#include "util/util.h"

#define CLASS_DIR	"/sys/class/ibmf"
/* Unlike CLASS_DIR, this is also seen from a network namespace that only shares the device. */
#define DEVICES_DIR	"/sys/class/infiniband"

/* It goes before every path. It is "" unless a test has a tree of its own. */
extern const char *sysfs_root;

/* These take a path that begins with /sys. The strings that they return are interned. */
const char *sysfs_path(const char *path);
bool sysfs_has(const char *path);
/* The file's contents without their last newline, or "" if it cannot be read. */
const char *sysfs_text(const char *path);
/* The number that the file begins with, or 0. */
uint64_t sysfs_number(const char *path);

/* The interned names in a directory, in the order of strverscmp(). The caller frees @names. */
struct sysfs_listing {
	const char **names;
	size_t count;
	int error;
};

struct sysfs_listing sysfs_list(const char *path);

/* A copy of a directory, or of a file and its contents. */
struct sysfs_node {
	char *name;
	bool is_dir;
	bool is_number;
	uint64_t value;
	char *text;			/* NULL if the file could not be read */
	struct sysfs_node *children;	/* in the order of strverscmp() */
	size_t count;
	struct sysfs_node *next;	/* in the same directory */
};

struct sysfs_reader {
	/* Whether to read an entry that lies @depth levels below the top, counting from 0. */
	bool (*wants)(const struct sysfs_node *dir, const char *name, bool is_dir, int depth,
		      const void *context);
	const void *context;
	/* In each directory, this file is read first, and then the others in falling order. */
	const char *read_first;
	/* The first failure that was more than something going away, and the entry's name. */
	int error;
	const char *failed;
};

/*
 * Copies the directory @fd into @dir, and closes it. Links are left out, and so is whatever goes
 * away meanwhile.
 */
void sysfs_read(struct sysfs_reader *reader, int fd, struct sysfs_node *dir);
/* Frees what @node holds. */
void sysfs_clear(struct sysfs_node *node);
/* Removes the children for which @keep is false. */
void sysfs_prune(struct sysfs_node *dir,
		 bool (*keep)(const struct sysfs_node *child, const void *context),
		 const void *context);

/* These take NULL for @dir, and then find nothing. */
struct sysfs_node *sysfs_first(const struct sysfs_node *dir);
struct sysfs_node *sysfs_find(const struct sysfs_node *dir, const char *name);
/* Returns NULL unless the file holds a number. */
struct sysfs_node *sysfs_find_number(const struct sysfs_node *dir, const char *name);
/* These return 0 and "" for a file that is missing. */
uint64_t sysfs_find_value(const struct sysfs_node *dir, const char *name);
const char *sysfs_find_text(const struct sysfs_node *dir, const char *name);
/* How much a total has risen since the copy @before, or since 0 if there is none. */
uint64_t sysfs_rise(const struct sysfs_node *dir, const struct sysfs_node *before,
		    const char *name);

#endif
