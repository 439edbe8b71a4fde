/**
 * @file
 * The two kinds of field that it takes to write protocol buffers of integers and strings.
 */
#pragma once

#include "base/buffer.h"

enum protobuf_wire_type {
	PROTOBUF_VARINT = 0,
	PROTOBUF_BYTES = 2,
};

/** An integer or a bool. Zero is the default, and is left out. */
static inline void protobuf_add_integer(struct buffer *out, unsigned field, uint64_t value)
{
	if (!value)
		return;
	buffer_add_varint(out, field << 3 | PROTOBUF_VARINT);
	buffer_add_varint(out, value);
}

static inline void protobuf_add_bytes(struct buffer *out, unsigned field, struct span bytes)
{
	buffer_add_varint(out, field << 3 | PROTOBUF_BYTES);
	buffer_add_varint(out, bytes.size);
	buffer_add_span(out, bytes);
}

/** Moves an inner message, or packed varints, into a field. `inner` is left empty. */
static inline void protobuf_move(struct buffer *out, unsigned field, struct buffer *inner)
{
	protobuf_add_bytes(out, field, buffer_span(inner));
	inner->size = 0;
}
