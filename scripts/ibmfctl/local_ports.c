// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>
#include <string.h>

#include "local_ports.h"

static int read_state(const char *path)
{
	FILE *in = fopen(path, "r");
	char line[32];
	int state = in && fgets(line, sizeof(line), in) ? atoi(line) : 0;

	if (in)
		fclose(in);
	return state;
}

static int by_name(const void *left, const void *right)
{
	const struct local_port *a = left, *b = right;

	return strverscmp(a->name, b->name);
}

size_t local_ports_list(const struct selection *selection, struct local_port **ports)
{
	size_t count = 0;
	glob_t paths = {};

	*ports = NULL;
	glob(DEVICES_DIR "/*/ports/*/state", GLOB_NOSORT, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		const char *device = paths.gl_pathv[i] + sizeof(DEVICES_DIR);
		const char *end = strchr(device, '/');
		char *name = format("%.*s-%d", (int)(end - device), device,
				    atoi(end + strlen("/ports/")));

		if (!selection_has_port(selection, name)) {
			free(name);
			continue;
		}
		*ports = grow_array(*ports, count, sizeof(**ports));
		(*ports)[count++] = (struct local_port) { name, read_state(paths.gl_pathv[i]) };
	}
	globfree(&paths);
	if (count)
		qsort(*ports, count, sizeof(**ports), by_name);
	return count;
}

void local_ports_free(struct local_port *ports, size_t count)
{
	while (count--)
		free(ports[count].name);
	free(ports);
}
