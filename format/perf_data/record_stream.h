/**
 * @file
 * Cuts a stretch of a perf.data file into records, in the order in which they were written.
 *
 * Compressed records are inflated and split ones joined, so the caller sees neither. Plain records
 * are never copied. A stream ends at its first damage, because nothing marks where a record starts.
 */
#pragma once

#include <zstd.h>

#include "format/perf_data/layout.h"
#include "format/trace.h"

/** Memory that holds records which are not in the file as they stand. */
struct record_chunk {
	size_t references;
	size_t capacity;
	uint8_t bytes[];
};

/** Both accept NULL. */
struct record_chunk *record_chunk_share(struct record_chunk *chunk);
void record_chunk_release(struct record_chunk *chunk);

struct raw_record {
	const uint8_t *bytes;
	uint32_t size; // with any payload that follows
	uint32_t type;
	struct record_chunk
		*chunk; // NULL in the file; share it to keep the bytes past the next call
};

struct record_stream {
	bool inflating; // the next record is sought in `inflated`
	struct cursor plain;
	const struct mapped_file *file;
	struct trace *trace;   // is told of damage and progress; NULL for a first look
	char name[24];	       // of the file within a folder, or empty
	bool skips_compressed; // gives such records as they are

	ZSTD_DCtx *zstd;
	ZSTD_inBuffer piece;
	bool may_inflate_more;
	struct cursor inflated; // ends where the used part of `chunk` does
	struct record_chunk *chunk;
	int64_t allowance; // of inflated bytes
	size_t released;   // how far into the file

	struct buffer split;
	struct record_chunk *joined;
};

/** `records` lies in `file`. The caller may then set `trace`, `name` and `skips_compressed`. */
void record_stream_init(struct record_stream *stream, const struct mapped_file *file,
			struct span records, bool big_endian);
void record_stream_deinit(struct record_stream *stream);

/** How far into the file the stream has come. */
static inline size_t record_stream_offset(const struct record_stream *stream)
{
	return stream->plain.at - stream->file->bytes.data;
}

/** Takes what has been read out of resident memory, once there is enough of it. */
void record_stream_release(struct record_stream *stream);

uint64_t perf_user_record_size(const uint8_t *bytes, size_t left, bool big_endian);

/** What the record takes up, which may be more than is left, or 0 if that is not a record. */
static inline uint64_t perf_record_size(const uint8_t *bytes, size_t left, bool big_endian)
{
	if (unlikely(left < RECORD_HEADER_SIZE))
		return RECORD_HEADER_SIZE;
	if (unlikely(load_u32(bytes, big_endian) >= RECORD_HEADER_TRACING_DATA &&
		     load_u32(bytes, big_endian) != RECORD_FINISHED_ROUND))
		return perf_user_record_size(bytes, left, big_endian);
	uint16_t size = load_u16(bytes + 6, big_endian);
	return likely(size >= RECORD_HEADER_SIZE) ? size : 0;
}

bool record_stream_next_slowly(struct record_stream *stream, struct raw_record *record);

/** Returns false at the end. */
static inline bool record_stream_next(struct record_stream *stream, struct raw_record *record)
{
	struct cursor *c = &stream->plain;
	if (likely(!stream->inflating && c->left >= RECORD_HEADER_SIZE)) {
		uint32_t type = load_u32(c->at, c->big_endian);
		uint32_t size = load_u16(c->at + 6, c->big_endian);
		if (likely((type < RECORD_FIRST_USER_TYPE || type == RECORD_FINISHED_ROUND) &&
			   size >= RECORD_HEADER_SIZE && size <= c->left)) {
			*record = (struct raw_record){ cursor_bytes(c, size), size, type };
			return true;
		}
	}
	return record_stream_next_slowly(stream, record);
}
