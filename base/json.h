/**
 * @file
 * JSON strings for outputs that are streamed and not built as a tree.
 */
#pragma once

#include "base/buffer.h"
#include "base/string_pool.h"

/** Adds valid UTF-8 as a quoted string, or `null` for NULL. A slash is left as it is. */
void json_add_string(struct buffer *out, const char *text);

/** Adds `"key":"text",`: a member that another must follow. The key needs no escaping. */
void json_add_member(struct buffer *out, const char *key, const char *text);

/** Remembers quoted strings, so that one that recurs is escaped once. Zeroed, it is empty. */
struct json_strings {
	struct hash_map ids;
	struct arena arena;
	VECTOR(struct span) quoted; // by id - 1
};

/** As json_add_string(), for `size` bytes. */
void json_strings_add(struct json_strings *strings, struct buffer *out, const char *text,
		      size_t size);

void json_strings_deinit(struct json_strings *strings);
