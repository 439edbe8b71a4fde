/**
 * @file
 * As much of Thrift's compact protocol as it takes to write Parquet's headers and footer.
 *
 * A field's number is stored as the step from the one before it in its struct, so fields must come
 * in ascending order. An element of a list, and the outermost struct, are given THRIFT_ELEMENT for
 * a number. A writer holds nothing to release: `struct thrift t = { &buffer }`.
 */
#pragma once

#include <assert.h>

#include "base/buffer.h"

enum thrift_type {
	THRIFT_I32 = 5,
	THRIFT_I64 = 6,
	THRIFT_BINARY = 8,
	THRIFT_LIST = 9,
	THRIFT_STRUCT = 12,
};

enum {
	THRIFT_ELEMENT = 0
};

struct thrift {
	struct buffer *out;
	unsigned depth;
	uint8_t last_field[8]; // of each open struct
};

static inline uint64_t zigzag(int64_t value)
{
	return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline void thrift_field(struct thrift *t, unsigned field, enum thrift_type type)
{
	if (field == THRIFT_ELEMENT)
		return;
	unsigned step = field - t->last_field[t->depth];
	assert(step >= 1 && step <= 15);
	buffer_add_byte(t->out, step << 4 | type);
	t->last_field[t->depth] = field;
}

static inline void thrift_i32(struct thrift *t, unsigned field, int32_t value)
{
	thrift_field(t, field, THRIFT_I32);
	buffer_add_varint(t->out, zigzag(value));
}

static inline void thrift_i64(struct thrift *t, unsigned field, int64_t value)
{
	thrift_field(t, field, THRIFT_I64);
	buffer_add_varint(t->out, zigzag(value));
}

static inline void thrift_binary(struct thrift *t, unsigned field, const void *data, size_t size)
{
	thrift_field(t, field, THRIFT_BINARY);
	buffer_add_varint(t->out, size);
	buffer_add(t->out, data, size);
}

static inline void thrift_string(struct thrift *t, unsigned field, const char *text)
{
	thrift_binary(t, field, text, strlen(text));
}

/** Its elements follow, and nothing ends it. */
static inline void thrift_list(struct thrift *t, unsigned field, enum thrift_type type,
			       size_t count)
{
	thrift_field(t, field, THRIFT_LIST);
	buffer_add_byte(t->out, MIN(count, 15) << 4 | type);
	if (count >= 15)
		buffer_add_varint(t->out, count);
}

static inline void thrift_begin(struct thrift *t, unsigned field)
{
	thrift_field(t, field, THRIFT_STRUCT);
	assert(t->depth + 1 < ARRAY_SIZE(t->last_field));
	t->last_field[++t->depth] = 0;
}

static inline void thrift_end(struct thrift *t)
{
	buffer_add_byte(t->out, 0);
	t->depth--;
}

/** A union whose chosen member is an empty struct. */
static inline void thrift_choice(struct thrift *t, unsigned field, unsigned member)
{
	thrift_begin(t, field);
	thrift_begin(t, member);
	thrift_end(t);
	thrift_end(t);
}
