// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "port_name.h"

const char *port_name_split(const char *name, char device[DEVICE_NAME_SIZE])
{
	/* The device's own name may have dashes too. */
	const char *end = strrchr(name, '-') ?: name + strlen(name);

	snprintf(device, DEVICE_NAME_SIZE, "%.*s", (int)(end - name), name);
	return *end ? end + 1 : end;
}
