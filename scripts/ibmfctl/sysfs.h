/* SPDX-License-Identifier: GPL-2.0-only */
/* A copy in memory of part of sysfs. */
#ifndef SYSFS_H
#define SYSFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A directory, or a file and its contents. */
struct node {
	char *name;
	bool is_dir;
	bool is_number;
	uint64_t value;
	char *text;		/* NULL if the file could not be read */
	struct node *children;	/* in the order of strverscmp() */
	size_t count;
	struct node *next;	/* in the same directory */
};

/* These take NULL for @dir, and then find nothing. */
struct node *node_first(const struct node *dir);
struct node *node_find(const struct node *dir, const char *name);
/* NULL unless the file holds a number. */
struct node *node_find_number(const struct node *dir, const char *name);
/* 0 and "" for a file that is missing. */
uint64_t node_value(const struct node *dir, const char *name);
const char *node_text(const struct node *dir, const char *name);
/* How much a total has risen since the copy @before, or since 0 if there is none. */
uint64_t node_growth(const struct node *dir, const struct node *before, const char *name);

/* Frees what @node holds. */
void node_clear(struct node *node);
/* Removes the children for which @keep is false. */
void node_prune(struct node *dir, bool (*keep)(const struct node *child, const void *context),
		const void *context);

struct sysfs_reader {
	/* Whether to read an entry that lies @depth levels below the top, counting from 0. */
	bool (*wants)(const struct node *dir, const char *name, bool is_dir, int depth,
		      const void *context);
	const void *context;
	/* The first failure that was more than something going away. The name is to free(). */
	int error;
	char *failed;
};

/*
 * Copies the directory @fd into @dir, and closes it. Links are left out, and so is whatever goes
 * away meanwhile.
 */
void sysfs_read(struct sysfs_reader *reader, int fd, struct node *dir);

#endif
