/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of ibmfctl sweep share. */
#ifndef SWEEP_H
#define SWEEP_H

#include "fabric.h"

/* In the table's order. */
enum finding {
	FINDING_DOWN,
	FINDING_ERRORS,
	FINDING_WIDTH,
	FINDING_SPEED,
	FINDING_MISSING,
	FINDING_UNREACHABLE,
	FINDING_MOVED,
	FINDING_CONGESTED,
	FINDINGS
};

#define FOUND(name) (1U << FINDING_##name)

struct sweep {
	struct fabric fabric;
	const char *output;
	bool prometheus;
	bool verbose;
	bool check;
	/* A counter that is past its threshold is a finding. */
	uint64_t thresholds[FABRIC_COUNTERS];
	/* 0 for the best that both ends have enabled. */
	uint8_t width;
	uint8_t speed;

	double seconds;
	/* Without the empty sockets: all ports, those not read, and the others with a finding. */
	size_t ports;
	size_t failed;
	size_t faulty;
};

/* sweep_findings.c */

extern const char *const finding_names[FINDINGS];

/* Adds the ports that have gone, and sets every port's findings. */
void sweep_judge(struct sweep *sweep);
bool sweep_is_empty_socket(const struct fabric_port *port);
/* Returns false if either sweep lacks the port's counters. */
bool sweep_rise(const struct fabric_port *port, struct ibmf_pm_counters *rise);
/* The width and the speed below which the port's link is a finding. */
struct link sweep_expected(const struct sweep *sweep, const struct fabric_port *port);
/* Whether its link is up, but a walk got no answer from the far end. */
bool sweep_is_dead_end(const struct sweep *sweep, const struct fabric_port *port);

/* sweep_rows.c */

/* A finding about a link or a node. The text is fit for the terminal. */
struct sweep_row {
	enum finding worst;
	/* Among rows of one kind, the heavier go first. */
	uint64_t weight;
	size_t order;
	char *near;
	/* NULL unless it is about a link whose far end is known. */
	char *far;
	char *text;
};

/* Returns how many @rows there are, worst first. They and their strings are to free(). */
size_t sweep_rows(const struct sweep *sweep, struct sweep_row **rows);

/* sweep_phrases.c: text for the terminal, to free(). */

/* As in "leaf1/20". */
char *sweep_port_label(const struct fabric_port *port);
char *sweep_end_label(const struct topo_port *end);
/* What is wrong with a link. @far may be NULL. */
char *sweep_link_phrase(const struct sweep *sweep, const struct fabric_port *near,
			const struct fabric_port *far);

/* sweep_table.c, sweep_json.c and sweep_metrics.c */

void sweep_table(const struct sweep *sweep);
void sweep_json(const struct sweep *sweep);
void sweep_metrics(FILE *out, const struct sweep *sweep);

#endif
