/* SPDX-License-Identifier: GPL-2.0-only */
/* The ports and the owners that the user has asked about. */
#ifndef SELECTION_H
#define SELECTION_H

#include "ibmfctl.h"

struct patterns {
	char **items;
	size_t count;
};

void patterns_add(struct patterns *patterns, char *pattern);
/* An empty list matches everything. */
bool patterns_match(const struct patterns *patterns, const char *text);

/* While it is all zeroes, everything is selected. */
struct selection {
	struct patterns ports;
	unsigned int port_options;	/* how often --port was given */
	const char *device;		/* -C */
	const char *number;		/* -P, in decimal */
	struct patterns names;
};

/* These parse --port, -C and -P, and --name. The input of both is a struct selection. */
extern const struct argp port_argp, name_argp;

/* @port is named as in /sys/class/ibmf. */
bool selection_has_port(const struct selection *selection, const char *port);
bool selection_has_name(const struct selection *selection, const char *name);

#endif
