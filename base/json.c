#include "base/json.h"

#include <json-c/json_object.h>

enum {
	REMEMBERED_BYTES = 16 << 20
};

static void add_quoted(struct buffer *out, const char *text, size_t size)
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

void json_add_string(struct buffer *out, const char *text)
{
	if (text)
		add_quoted(out, text, strlen(text));
	else
		buffer_add_text(out, "null");
}

void json_add_member(struct buffer *out, const char *key, const char *text)
{
	buffer_printf(out, "\"%s\":", key);
	json_add_string(out, text);
	buffer_add_byte(out, ',');
}

void json_strings_add(struct json_strings *strings, struct buffer *out, const char *text,
		      size_t size)
{
	if (strings->arena.size > REMEMBERED_BYTES)
		json_strings_deinit(strings);
	struct hash_key key = hash_key_of(text, size);
	uint32_t *id = hash_map_slot(&strings->ids, key.wide, key.narrow);
	if (*id) {
		buffer_add_span(out, strings->quoted.items[*id - 1]);
		return;
	}
	size_t start = out->size;
	add_quoted(out, text, size);
	size_t length = out->size - start;
	vector_push(
		&strings->quoted,
		(struct span){ arena_copy(&strings->arena, out->data + start, length), length });
	*id = strings->quoted.count;
}

void json_strings_deinit(struct json_strings *strings)
{
	hash_map_deinit(&strings->ids);
	arena_deinit(&strings->arena);
	vector_deinit(&strings->quoted);
}
