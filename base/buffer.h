/**
 * @file
 * Bytes or text under construction. A zeroed buffer is empty.
 */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"

struct buffer {
	uint8_t *data;
	size_t size;
	size_t capacity;
};

/** Returns room for `size` more bytes, which the caller may fill and then add to `size`. */
static inline uint8_t *buffer_reserve(struct buffer *b, size_t size)
{
	if (unlikely(size >= b->capacity - b->size))
		b->data = vector_grow(b->data, &b->capacity, b->size + size + 1, 1);
	return b->data + b->size;
}

/** Adds the reserved room up to `end`, which the caller has filled. */
static inline void buffer_end_at(struct buffer *b, const uint8_t *end)
{
	b->size = end - b->data;
}

/** Adds `size` bytes for the caller to fill. */
static inline uint8_t *buffer_extend(struct buffer *b, size_t size)
{
	uint8_t *room = buffer_reserve(b, size);
	b->size += size;
	return room;
}

static inline void buffer_add(struct buffer *b, const void *data, size_t size)
{
	if (size)
		memcpy(buffer_extend(b, size), data, size);
}

static inline void buffer_add_byte(struct buffer *b, uint8_t byte)
{
	*buffer_extend(b, 1) = byte;
}

static inline void buffer_add_span(struct buffer *b, struct span span)
{
	buffer_add(b, span.data, span.size);
}

/** Adds text without its NUL. */
static inline void buffer_add_text(struct buffer *b, const char *text)
{
	buffer_add(b, text, strlen(text));
}

static inline void buffer_add_repeated(struct buffer *b, uint8_t byte, size_t count)
{
	memset(buffer_extend(b, count), byte, count);
}

static inline void buffer_add_u16(struct buffer *b, uint16_t value, bool big_endian)
{
	store_u16(buffer_extend(b, 2), value, big_endian);
}

static inline void buffer_add_u32(struct buffer *b, uint32_t value, bool big_endian)
{
	store_u32(buffer_extend(b, 4), value, big_endian);
}

static inline void buffer_add_u64(struct buffer *b, uint64_t value, bool big_endian)
{
	store_u64(buffer_extend(b, 8), value, big_endian);
}

/** Unsigned LEB128. */
static inline void buffer_add_varint(struct buffer *b, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_add_byte(b, value | 0x80);
	buffer_add_byte(b, value);
}

/*
 * Numbers as text, for paths where printf is too slow. The padded forms fill to `width` with `pad`
 * on the left. Hex is lower case and has no prefix.
 */
void buffer_add_decimal(struct buffer *b, uint64_t value);
void buffer_add_signed(struct buffer *b, int64_t value);
void buffer_add_hex(struct buffer *b, uint64_t value);
void buffer_add_padded_decimal(struct buffer *b, uint64_t value, unsigned width, char pad);
void buffer_add_padded_hex(struct buffer *b, uint64_t value, unsigned width, char pad);

/** Two hex digits for each byte. */
void buffer_add_hex_bytes(struct buffer *b, const void *data, size_t size);

void buffer_printf(struct buffer *b, const char *format, ...) PRINTF(2);

static inline struct span buffer_span(const struct buffer *b)
{
	return (struct span){ b->data, b->size };
}

/** The contents with a NUL after them, until the buffer next changes. */
static inline char *buffer_text(struct buffer *b)
{
	*buffer_reserve(b, 0) = 0;
	return (char *)b->data;
}

/** The contents as a string that the caller frees. The buffer is left empty. */
char *buffer_take_text(struct buffer *b);

void buffer_deinit(struct buffer *b);

#define AUTO_BUFFER CLEANUP(buffer_deinit) struct buffer
