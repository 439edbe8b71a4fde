/**
 * @file
 * The checked reader that all input goes through.
 *
 * Failure is sticky: a read past the end yields zero and sets `overrun`, so a decoder reads like
 * its specification and checks once, before a decoded value sizes or indexes anything.
 */
#pragma once

#include <string.h>

#include "base/compiler.h"

struct cursor {
	const uint8_t *at;
	size_t left;
	bool big_endian;
	bool overrun;
};

#define DEFINE_BYTE_ACCESS(bits)                                                             \
	static inline uint##bits##_t load_u##bits(const void *at, bool big_endian)           \
	{                                                                                    \
		uint##bits##_t value;                                                        \
		memcpy(&value, at, sizeof(value));                                           \
		return likely(big_endian == HOST_BIG_ENDIAN) ? value                         \
							     : __builtin_bswap##bits(value); \
	}                                                                                    \
	static inline void store_u##bits(void *at, uint##bits##_t value, bool big_endian)    \
	{                                                                                    \
		value = load_u##bits(&value, big_endian);                                    \
		memcpy(at, &value, sizeof(value));                                           \
	}

/* load_u16, store_u16 and so on: unaligned access to bytes whose bounds are already checked. */
DEFINE_BYTE_ACCESS(16)
DEFINE_BYTE_ACCESS(32)
DEFINE_BYTE_ACCESS(64)

static inline struct cursor cursor_of(const void *data, size_t size, bool big_endian)
{
	return (struct cursor){ .at = data, .left = size, .big_endian = big_endian };
}

static inline void cursor_fail(struct cursor *c)
{
	c->overrun = true;
	c->left = 0;
}

/** Takes `size` bytes, or fails and returns NULL. */
static inline const uint8_t *cursor_bytes(struct cursor *c, uint64_t size)
{
	if (unlikely(size > c->left)) {
		cursor_fail(c);
		return NULL;
	}
	const uint8_t *bytes = c->at;
	if (size)
		c->at += size;
	c->left -= size;
	return bytes;
}

/** Takes `count` items of `size` bytes each, without overflow. The span is empty on failure. */
static inline struct span cursor_span(struct cursor *c, uint64_t count, size_t size)
{
	uint64_t total;
	if (__builtin_mul_overflow(count, size, &total))
		total = UINT64_MAX;
	const uint8_t *bytes = cursor_bytes(c, total);
	return (struct span){ bytes, bytes ? total : 0 };
}

/** Takes `size` bytes as a cursor of their own, which inherits a failure. */
static inline struct cursor cursor_slice(struct cursor *c, uint64_t size)
{
	struct span span = cursor_span(c, size, 1);
	return (struct cursor){ span.data, span.size, c->big_endian, c->overrun };
}

static inline uint8_t cursor_u8(struct cursor *c)
{
	const uint8_t *at = cursor_bytes(c, 1);
	return likely(at) ? *at : 0;
}

static inline uint16_t cursor_u16(struct cursor *c)
{
	const uint8_t *at = cursor_bytes(c, 2);
	return likely(at) ? load_u16(at, c->big_endian) : 0;
}

static inline uint32_t cursor_u32(struct cursor *c)
{
	const uint8_t *at = cursor_bytes(c, 4);
	return likely(at) ? load_u32(at, c->big_endian) : 0;
}

static inline uint64_t cursor_u64(struct cursor *c)
{
	const uint8_t *at = cursor_bytes(c, 8);
	return likely(at) ? load_u64(at, c->big_endian) : 0;
}

/** Eight bytes if it is wide, or else four. */
static inline uint64_t cursor_word(struct cursor *c, bool is_wide)
{
	return is_wide ? cursor_u64(c) : cursor_u32(c);
}

/** Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *c)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(c);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor_fail(c);
	return 0;
}

/** Takes text up to and including its NUL. Without a NUL it fails and returns "". */
static inline const char *cursor_string(struct cursor *c)
{
	const uint8_t *end = c->left ? memchr(c->at, 0, c->left) : NULL;
	if (!end) {
		cursor_fail(c);
		return "";
	}
	return (const char *)cursor_bytes(c, end - c->at + 1);
}
