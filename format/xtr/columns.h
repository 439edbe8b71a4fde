/**
 * @file
 * A block's payload: like values side by side in planes of bytes, which compress well.
 *
 * A column of numbers takes three planes, for the first, the second and the other bytes of each
 * varint, since the three have very different statistics. All blocks of a segment are pieces of one
 * zstd frame, so a small block profits from those before it.
 */
#pragma once

#include <zstd.h>

#include "format/xtr/block.h"

enum {
	NUMBER_PLANES = 3,
	MAX_PLANES = 48,
};

/** What differs between the types of block. */
struct column_layout {
	unsigned planes;
	int zstd_level;
	// A payload is padded until it unpacks to at most this many times its size, so that readers
	// can refuse a small file that would inflate enormously.
	unsigned max_inflation;
	unsigned optional_planes; // the last so many may be absent, and are then empty
};

struct column_writer {
	const struct column_layout *layout;
	struct buffer planes[MAX_PLANES];
	ZSTD_CCtx *zstd;
	uint64_t segment_size; // unpacked bytes in the blocks of this segment so far
	uint64_t least_size;   // if set, the next payload is padded to this as well
};

static inline void columns_put(struct column_writer *w, unsigned column, uint64_t value)
{
	struct buffer *plane = &w->planes[column];
	for (unsigned i = 0; i < NUMBER_PLANES - 1; i++, plane++, value >>= 7) {
		if (value < 0x80) {
			buffer_add_byte(plane, value);
			return;
		}
		buffer_add_byte(plane, value | 0x80);
	}
	buffer_add_varint(plane, value);
}

/** Puts the change from `*last`, small in either direction, and updates `*last`. */
static inline void columns_put_change(struct column_writer *w, unsigned column, uint64_t value,
				      uint64_t *last)
{
	uint64_t change = value - *last;
	columns_put(w, column, change << 1 ^ -(change >> 63));
	*last = value;
}

size_t columns_pending_size(const struct column_writer *w);

/** Appends the planes as a payload, and empties them. */
void columns_pack(struct column_writer *w, struct buffer *out);

/** The next block will start a segment. */
void columns_end_segment(struct column_writer *w);

void column_writer_deinit(struct column_writer *w);

struct column_reader {
	const struct column_layout *layout;
	struct cursor planes[MAX_PLANES];
	struct buffer unpacked;
	ZSTD_DCtx *zstd;
};

/** Blocks of a segment must come in order. Returns false for a malformed one. */
bool columns_unpack(struct column_reader *r, const struct block *block);

static inline uint64_t columns_get(struct column_reader *r, unsigned column)
{
	struct cursor *plane = &r->planes[column];
	uint64_t first = cursor_u8(plane);
	if (first < 0x80)
		return first;
	uint64_t second = cursor_u8(plane + 1);
	uint64_t low = (first & 0x7f) | (second & 0x7f) << 7;
	return second < 0x80 ? low : low | cursor_varint(plane + 2) << 14;
}

static inline uint64_t columns_get_change(struct column_reader *r, unsigned column, uint64_t *last)
{
	uint64_t coded = columns_get(r, column);
	return *last += coded >> 1 ^ -(coded & 1);
}

/** Whether any plane was read past its end. */
bool columns_overrun(const struct column_reader *r);

void column_reader_deinit(struct column_reader *r);
