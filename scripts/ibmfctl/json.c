// SPDX-License-Identifier: GPL-2.0-only
/* json-c, with failures made fatal and text made valid. */
#include <stdlib.h>

#include "ibmfctl.h"

static struct json_object *add(struct json_object *parent, const char *key,
			       struct json_object *value)
{
	return must(json_object_object_add(parent, key, must(value)) ? NULL : value);
}

static struct json_object *append(struct json_object *array, struct json_object *value)
{
	return must(json_object_array_add(array, must(value)) ? NULL : value);
}

static struct json_object *new_text(const char *raw)
{
	char *text = text_as_utf8(raw, "\t\n\r");
	struct json_object *value = json_object_new_string(text);

	free(text);
	return value;
}

struct json_object *json_new(void)
{
	return must(json_object_new_object());
}

struct json_object *json_add_object(struct json_object *parent, const char *key)
{
	return add(parent, key, json_object_new_object());
}

struct json_object *json_add_array(struct json_object *parent, const char *key)
{
	return add(parent, key, json_object_new_array());
}

struct json_object *json_add_text(struct json_object *parent, const char *key, const char *raw)
{
	return add(parent, key, new_text(raw));
}

struct json_object *json_add_u64(struct json_object *parent, const char *key, uint64_t value)
{
	return add(parent, key, json_object_new_uint64(value));
}

struct json_object *json_add_real(struct json_object *parent, const char *key, double value)
{
	struct json_object *real = add(parent, key, json_object_new_double(value));

	json_object_set_serializer(real, json_object_double_to_json_string, "%.6f", NULL);
	return real;
}

void json_add_bool(struct json_object *parent, const char *key, bool value)
{
	add(parent, key, json_object_new_boolean(value));
}

void json_add_null(struct json_object *parent, const char *key)
{
	must(json_object_object_add(parent, key, NULL) ? NULL : parent);
}

struct json_object *json_append_object(struct json_object *array)
{
	return append(array, json_object_new_object());
}

struct json_object *json_append_text(struct json_object *array, const char *raw)
{
	return append(array, new_text(raw));
}

void json_print(FILE *out, struct json_object *object)
{
	int flags = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;

	fputs(must((void *)json_object_to_json_string_ext(object, flags)), out);
	fputc('\n', out);
	json_object_put(object);
}
