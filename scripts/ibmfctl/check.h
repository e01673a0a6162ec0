/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The parts of ibmfctl check. Each looks at one side of the host, and reports findings. People
 * paste those into bug reports, so they hold no key, GUID or network address.
 */
#ifndef CHECK_H
#define CHECK_H

#include "host.h"
#include "local_ports.h"
#include "port_name.h"

/* check_report.c */

enum level {
	LEVEL_OK,
	LEVEL_NOTE,	/* worth knowing, but ibmf does its job */
	LEVEL_FAULT,
	LEVELS
};

void findings_begin(bool json);
/*
 * Prints a finding. Scripts rely on @code, and Documentation/check.rst lists them. @fix is a
 * command for root's shell, or NULL.
 */
void finding(enum level level, const char *subject, const char *code, const char *fix,
	     const char *template, ...) __attribute__((format(printf, 5, 6)));
/* Returns the number of faults. */
unsigned int findings_end(void);

/* check_fixes.c: commands for findings. */

/* Installs the modules for the running kernel. With @again, it builds them afresh. */
const char *fix_install(bool again);
const char *fix_reload(void);
const char *fix_sign(const char *module_path);
const char *fix_enrol(void);
const char *fix_install_ib_core(void);

/* check_system.c */

bool module_is_loaded(const char *name);
bool modules_must_be_signed(void);
void check_system(void);

/* check_modules.c */

/* Why the tap last gave up, from the kernel's log; or NULL. */
const char *tap_refusal(void);
void check_modules(bool needs_umad);

/* check_ports.c */

struct checked_port {
	const char *name;
	char device[DEVICE_NAME_SIZE];
	int number;
	const char *dir;	/* ib_core's */
	const char *ibmf_dir;
	const char *umad;	/* its device node, or NULL */
	bool infiniband;
	bool active;
	bool watched;		/* by ibmf_tap */
	uint64_t lost;		/* by the tap, when it was first looked at */
};

void checked_port_init(struct checked_port *port, const struct local_port *local);
/* These read a file below @dir. */
const char *port_text(const struct checked_port *port, const char *file);
uint64_t port_number(const struct checked_port *port, const char *file);
void check_ports(const struct checked_port *ports, size_t count);
/* Comes last, to see what has been lost since @began, on the monotonic clock. */
void check_losses(const struct checked_port *ports, size_t count, double began);

/* check_traffic.c */

/* Returns false if the user may not send on the port. */
bool check_traffic(const struct checked_port *port, int timeout_ms);

#endif
