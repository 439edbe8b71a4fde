/**
 * @file
 * Writes JSON a value at a time, and puts in the commas, colons and closing brackets.
 *
 * Each value comes with its key, which must need no escaping, or with NULL: in an array, at the
 * top, or after json_key(). Text is valid UTF-8. The writer never looks back at its buffer, which
 * may be drained at any time, and holds nothing to release: `struct json j = { &buffer }`.
 *
 *	json_begin_object(&j, NULL);
 *	json_int(&j, "pid", 7);			{"pid":7,"stack":["main"]}
 *	json_begin_array(&j, "stack");
 *	json_string(&j, NULL, "main");
 *	json_end(&j);
 *	json_end(&j);
 *
 * What recurs can be made once. Several members or elements written at the top of another writer
 * are a *piece*, which json_piece() copies in.
 */
#pragma once

#include <assert.h>

#include "base/buffer.h"
#include "base/digits.h"

struct json {
	struct buffer *out;
	uint64_t is_array; // a bit for each open object or array, the innermost lowest
	unsigned depth;
	bool needs_comma, needs_break;
};

/* For this module's own use. These return the end of what they wrote. */

// Inlined, a literal key is copied by a store or two, without a call to measure it.
#define JSON_INLINE static inline __attribute__((always_inline))

#define JSON_PUT(at, literal) ((uint8_t *)mempcpy(at, literal, sizeof(literal) - 1))

/** Writes what comes before a value, and leaves room for `size` bytes. */
JSON_INLINE uint8_t *json_put_start(struct json *j, const char *key, size_t size)
{
	size_t key_size = key ? strlen(key) : 0;
	bool comma = j->needs_comma, line = j->needs_break;
	j->needs_comma = true;
	j->needs_break = false;
	uint8_t *at = buffer_reserve(j->out, sizeof(",\n\"\":") + key_size + size);
	*at = ',';
	at += comma;
	*at = '\n';
	at += line;
	return key ? JSON_PUT(mempcpy(JSON_PUT(at, "\""), key, key_size), "\":") : at;
}

JSON_INLINE uint8_t *json_put_hex(uint8_t *at, uint64_t value)
{
	return JSON_PUT(digits_put_hex(JSON_PUT(at, "\"0x"), value), "\"");
}

JSON_INLINE void json_open(struct json *j, const char *key, bool is_array)
{
	assert(j->depth < 64);
	uint8_t *at = json_put_start(j, key, 1);
	j->is_array = j->is_array << 1 | is_array;
	j->depth++;
	j->needs_comma = false;
	*at = is_array ? '[' : '{';
	buffer_end_at(j->out, at + 1);
}

/* Structure. */

JSON_INLINE void json_begin_object(struct json *j, const char *key)
{
	json_open(j, key, false);
}

JSON_INLINE void json_begin_array(struct json *j, const char *key)
{
	json_open(j, key, true);
}

/** Closes the innermost object or array. */
JSON_INLINE void json_end(struct json *j)
{
	assert(j->depth);
	uint8_t bracket = j->is_array & 1 ? ']' : '}';
	j->is_array >>= 1;
	j->depth--;
	j->needs_comma = false;
	uint8_t *at = json_put_start(j, NULL, 1);
	*at = bracket;
	buffer_end_at(j->out, at + 1);
}

/** The next value, key or closing bracket starts a line. */
JSON_INLINE void json_break(struct json *j)
{
	j->needs_break = true;
}

/** Ends a whole document with a newline. Another may follow, as in JSON Lines. */
JSON_INLINE void json_finish(struct json *j)
{
	assert(!j->depth);
	*j = (struct json){ j->out };
	buffer_add_byte(j->out, '\n');
}

/** Any text as the key of the next value. */
void json_key(struct json *j, const char *key);

/* Values. */

/** A value that is JSON already. */
JSON_INLINE void json_verbatim(struct json *j, const char *key, const void *text, size_t size)
{
	uint8_t *at = json_put_start(j, key, size);
	buffer_end_at(j->out, at + size);
	memcpy(at, text, size);
}

JSON_INLINE void json_piece(struct json *j, struct span piece)
{
	if (piece.size)
		json_verbatim(j, NULL, piece.data, piece.size);
}

JSON_INLINE void json_null(struct json *j, const char *key)
{
	json_verbatim(j, key, "null", 4);
}

JSON_INLINE void json_boolean(struct json *j, const char *key, bool value)
{
	json_verbatim(j, key, value ? "true" : "false", value ? 4 : 5);
}

JSON_INLINE void json_int(struct json *j, const char *key, int64_t value)
{
	buffer_end_at(j->out, digits_put_signed(json_put_start(j, key, DIGITS_ROOM), value));
}

JSON_INLINE void json_uint(struct json *j, const char *key, uint64_t value)
{
	buffer_end_at(j->out, digits_put_decimal(json_put_start(j, key, DIGITS_ROOM), value));
}

JSON_INLINE void json_int_or_null(struct json *j, const char *key, bool is_known, int64_t value)
{
	if (is_known)
		json_int(j, key, value);
	else
		json_null(j, key);
}

/** Exactly `value / scale`, for a scale that is a power of ten up to 10^8. */
JSON_INLINE void json_fixed(struct json *j, const char *key, uint64_t value, uint32_t scale)
{
	uint8_t *at = digits_put_decimal(json_put_start(j, key, 2 * DIGITS_ROOM), value / scale);
	if (value % scale) {
		uint64_t digits = eight_digits(value % scale * (100000000 / scale));
		*at++ = '.';
		store_u64(at, digits | EACH_BYTE('0'), false);
		at += 8 - __builtin_clzll(digits) / 8; // without the zeros at the end
	}
	buffer_end_at(j->out, at);
}

/** `null` if it is not finite. */
void json_real(struct json *j, const char *key, double value);

/** A string such as "0x1f", for an address, which a reader's double could not hold. */
JSON_INLINE void json_hex(struct json *j, const char *key, uint64_t value)
{
	buffer_end_at(j->out, json_put_hex(json_put_start(j, key, DIGITS_ROOM), value));
}

/** A string of two hex digits for each byte. */
void json_hex_bytes(struct json *j, const char *key, const void *data, size_t size);

/** A string of `size` bytes. A slash is left as it is. */
void json_text(struct json *j, const char *key, const char *text, size_t size);

/** The same up to a NUL, or `null` for NULL. */
void json_string(struct json *j, const char *key, const char *text);
