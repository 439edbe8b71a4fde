#include "base/json.h"

#include <json-c/json_object.h>
#include <math.h>

static void add_escaped(struct buffer *out, const char *text, size_t size)
{
	json_object *string = mem_check(json_object_new_string_len(text, size));
	size_t length = 0;
	const char *quoted =
		json_object_to_json_string_length(string, JSON_C_TO_STRING_NOSLASHESCAPE, &length);
	// json-c drops what it cannot allocate room for, and reports nothing.
	if (!quoted || length < size + 2)
		mem_exhausted();
	// JSON allows the control characters U+0080 to U+009F as they are, but a terminal obeys
	// them.
	const uint8_t *done = (const uint8_t *)quoted, *end = done + length;
	for (const uint8_t *at = done; (at = memchr(at, 0xc2, end - at)); at++) {
		if (at[1] < 0x80 || at[1] >= 0xa0)
			continue;
		buffer_add(out, done, at - done);
		buffer_printf(out, "\\u%04x", at[1]);
		done = at + 2;
	}
	buffer_add(out, done, end - done);
	json_object_put(string);
}

/** Most text is, and that is far quicker to find out than to have json-c copy it. */
static bool is_plain(const uint8_t *text, size_t size)
{
	bool plain = true;
	for (size_t i = 0; i < size; i++)
		plain &=
			(text[i] >= ' ') & (text[i] != '"') & (text[i] != '\\') & (text[i] != 0xc2);
	return plain;
}

void json_text(struct json *j, const char *key, const char *text, size_t size)
{
	uint8_t *at = json_put_start(j, key, size + 2);
	if (is_plain((const uint8_t *)text, size)) {
		buffer_end_at(j->out, JSON_PUT(mempcpy(JSON_PUT(at, "\""), text, size), "\""));
	} else {
		buffer_end_at(j->out, at);
		add_escaped(j->out, text, size);
	}
}

void json_string(struct json *j, const char *key, const char *text)
{
	if (text)
		json_text(j, key, text, strlen(text));
	else
		json_null(j, key);
}

void json_key(struct json *j, const char *key)
{
	json_text(j, NULL, key, strlen(key));
	buffer_add_byte(j->out, ':');
	j->needs_comma = false;
}

void json_real(struct json *j, const char *key, double value)
{
	if (!isfinite(value)) {
		json_null(j, key);
		return;
	}
	buffer_end_at(j->out, json_put_start(j, key, 0));
	buffer_printf(j->out, "%.17g", value);
}

void json_hex_bytes(struct json *j, const char *key, const void *data, size_t size)
{
	buffer_end_at(j->out, JSON_PUT(json_put_start(j, key, 1), "\""));
	buffer_add_hex_bytes(j->out, data, size);
	buffer_add_byte(j->out, '"');
}
