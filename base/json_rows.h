/**
 * @file
 * The fast way to write many objects that have the same keys. Room for a whole row is reserved at
 * once, and the position stays in a register, as `at`:
 *
 *	uint8_t *at = json_row_begin(j, shape);
 *	at = json_row_int(json_row_key(at, &shape->keys.items[0]), 7);
 *	json_row_pause(j, json_row_key(at, &shape->keys.items[1]));
 *	json_string(j, NULL, "a value of any size");
 *	json_row_end(j, json_row_resume(j, shape));
 */
#pragma once

#include "base/json.h"

enum {
	JSON_SHORT_KEY = 32
};

/** The keys of a row, in order. Zeroed, it has none. */
struct json_shape {
	// Each has its punctuation, and room to read a short one's worth.
	VECTOR(struct buffer) keys;
	size_t room; // for the keys, and an integer for each
};

void json_shape_add_key(struct json_shape *shape, const char *key);
void json_shape_deinit(struct json_shape *shape);

/** Starts an object on a line of its own. */
static inline uint8_t *json_row_begin(struct json *j, const struct json_shape *shape)
{
	json_break(j);
	return JSON_PUT(json_put_start(j, NULL, shape->room + 2), "{");
}

static inline uint8_t *json_row_key(uint8_t *at, const struct buffer *key)
{
	size_t size = key->size;
	if (unlikely(size > JSON_SHORT_KEY))
		return mempcpy(at, key->data, size);
	// A copy of a fixed size is two instructions, and one of any size is a call.
	return (uint8_t *)memcpy(at, key->data, JSON_SHORT_KEY) + size;
}

static inline uint8_t *json_row_int(uint8_t *at, int64_t value)
{
	return digits_put_signed(at, value);
}

static inline uint8_t *json_row_hex(uint8_t *at, uint64_t value)
{
	return json_put_hex(at, value);
}

static inline uint8_t *json_row_null(uint8_t *at)
{
	return JSON_PUT(at, "null");
}

/** After a key: lets the writer itself give the value. */
static inline void json_row_pause(struct json *j, const uint8_t *at)
{
	buffer_end_at(j->out, at);
	j->needs_comma = false;
}

static inline uint8_t *json_row_resume(struct json *j, const struct json_shape *shape)
{
	return buffer_reserve(j->out, shape->room + 1);
}

static inline void json_row_end(struct json *j, uint8_t *at)
{
	buffer_end_at(j->out, JSON_PUT(at, "}"));
}
