// SPDX-License-Identifier: GPL-2.0-only
/* A snapshot as JSON. It mirrors sysfs, so counters that we have never heard of are there too. */
#include <stdlib.h>
#include <string.h>

#include "catalog.h"
#include "report.h"

/* Directories of things that come and go are arrays, since their names are data. */
static bool is_list(const struct node *dir)
{
	return !strcmp(dir->name, "owners") || !strcmp(dir->name, "clients") ||
	       !strcmp(dir->name, "up_channels");
}

/* These stay strings even for a program called "7". */
static bool is_text(const struct node *file)
{
	return !file->is_number || !strcmp(file->name, "name") || !strcmp(file->name, "ibdev") ||
	       !strcmp(file->name, "hw_chip");
}

static void add_words(struct json_object *array, const char *text)
{
	char *copy = must(strdup(text)), *rest;

	for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
		json_append_text(array, word);
	free(copy);
}

static void add_rates(struct json_object *object, const struct node *now,
		      const struct node *before, double seconds)
{
	struct json_object *rates = json_add_object(object, "rates");

	for (const struct node *set = node_first(now); set; set = set->next)
		for (const struct node *file = node_first(set); file; file = file->next)
			if (file->is_number && catalog_is_total(&owner_metrics, file->name))
				json_add_real(rates, file->name,
					      node_growth(set, node_find(before, set->name),
							  file->name) / seconds);
}

static void add_dir(struct json_object *object, const struct node *dir, const struct node *before,
		    double seconds);

static void add_list(struct json_object *array, const struct node *list, const struct node *before,
		     double seconds)
{
	for (const struct node *dir = node_first(list); dir; dir = dir->next) {
		struct json_object *object = json_append_object(array);

		if (!strcmp(list->name, "owners"))
			json_add_text(object, "name", dir->name);
		else
			json_add_u64(object, "id", strtoull(dir->name, NULL, 10));
		add_dir(object, dir, node_find(before, dir->name), seconds);
	}
}

static void add_dir(struct json_object *object, const struct node *dir, const struct node *before,
		    double seconds)
{
	for (const struct node *child = node_first(dir); child; child = child->next) {
		const struct node *old = node_find(before, child->name);
		char *key = text_as_utf8(child->name, "");

		if (child->is_dir && is_list(child))
			add_list(json_add_array(object, key), child, old, seconds);
		else if (child->is_dir)
			add_dir(json_add_object(object, key), child, old, seconds);
		else if (!is_text(child))
			json_add_u64(object, key, child->value);
		else if (child->text && !strcmp(child->name, "hw_saturated"))
			add_words(json_add_array(object, key), child->text);
		else if (child->text)
			json_add_text(object, key, child->text);
		free(key);
	}
	if (seconds && node_find(dir, "traffic"))
		add_rates(object, dir, before, seconds);
}

void report_json(const struct snapshot *now, const struct snapshot *before)
{
	double seconds = before ? now->time - before->time : 0;
	struct json_object *report = json_new(), *ports;

	json_add_real(report, "time", epoch_seconds());
	if (before)
		json_add_real(report, "interval", seconds);
	ports = json_add_array(report, "ports");
	for (const struct port *port = now->ports; port; port = port->next) {
		struct json_object *object = json_append_object(ports);
		const struct node *old = snapshot_find(before, port);

		json_add_text(object, "name", port->dir.name);
		add_dir(object, &port->dir, old, old ? seconds : 0);
	}
	if (now->umad.count)
		add_dir(json_add_object(report, "umad"), &now->umad, NULL, 0);
	json_print(stdout, report);
}
