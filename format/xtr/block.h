/**
 * @file
 * The container of a .xtr file: a header, then blocks that each check themselves.
 *
 * docs/format.md is the specification.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define XTR_MAGIC "\x89XTR\r\n\x1a\n"

enum {
	XTR_FIRST_FORMAT_VERSION = 1,
	XTR_FORMAT_VERSION = 2, // only for a file that a reader of the first would misread
	XTR_HEADER_SIZE = 16,
	BLOCK_HEADER_SIZE = 64,
	MAX_BLOCK_SIZE = 256 << 20, // of a payload, and of its columns once unpacked
};

/** As in PNG, a reader must understand a type in upper case, and may skip one in lower case. */
enum block_type {
	BLOCK_DESCRIPTORS = 'D',
	BLOCK_NAMES = 'N',
	BLOCK_SIDEBAND = 'B',
	BLOCK_SAMPLES = 'S',
	BLOCK_END = 'E',
};

/** How much a file holds up to some point. It tells a reader exactly what is missing. */
struct block_tally {
	uint32_t name_blocks;
	uint32_t sideband_blocks;
	uint64_t samples;
};

struct block {
	uint8_t type;
	bool starts_segment;
	uint32_t count; // of its records, or of its groups of names
	struct block_tally before;
	uint64_t min_time, max_time; // of its samples

	// Set by block_read().
	uint64_t offset; // of its header in the file
	uint64_t checksum;
	struct span payload;
};

/** Adds the block to the tally. */
void block_tally_add(struct block_tally *tally, const struct block *block);

void xtr_header_add(struct buffer *out, uint32_t version);
MUST_CHECK struct error *xtr_header_check(struct span file);

/** Leaves room for a header, after which the caller appends the payload. Returns where it is. */
size_t block_start(struct buffer *out);

/** Fills in the header. */
void block_finish(struct buffer *out, size_t start, const struct block *block);

enum block_status {
	BLOCK_FOUND,
	BLOCK_CUT,	  // the file ends inside it
	BLOCK_BAD_HEADER, // there is no block at this offset
};

/** Checks only the header, so that hopping from block to block reads no payload. */
enum block_status block_read(struct span file, uint64_t offset, struct block *block);

bool block_is_intact(const struct block *block);

/** The offset of the first sound header after `offset`, or the file's size. */
uint64_t block_find_next(struct span file, uint64_t offset);

static inline uint64_t block_end(const struct block *block)
{
	return block->offset + BLOCK_HEADER_SIZE + block->payload.size;
}
