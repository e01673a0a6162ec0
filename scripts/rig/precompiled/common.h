/* SPDX-License-Identifier: GPL-2.0-only */
/* What nearly every file includes. Parsing it is most of a compilation, so it is done once. */
#include <linux/kconfig.h>
#include <linux/compiler_types.h>
#include <rdma/ib_mad.h>

/* Kbuild includes that header again after this one, and it refuses to be seen twice. */
#undef __LINUX_COMPILER_VERSION_H
