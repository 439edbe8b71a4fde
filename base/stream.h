/**
 * @file
 * Buffered output to a descriptor, compressed if asked.
 *
 * The caller appends to `buffer` and calls stream_drain() between rows. Compressing and writing
 * happen on another thread. The first failure is kept for stream_finish(), and later bytes are
 * dropped.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum compression {
	COMPRESS_NONE,
	COMPRESS_GZIP,
	COMPRESS_ZSTD,
};

struct stream {
	struct buffer buffer;
	struct stream_writer *writer;
};

enum {
	STREAM_PIECE = 1 << 20
};

/** `name` is for messages. The descriptor stays the caller's. */
void stream_init(struct stream *stream, int fd, const char *name, enum compression compression);

/** From now on the calling thread writes uncompressed output itself, while that is in its cache. */
void stream_write_in_place(struct stream *stream);

/** Hands the buffer's bytes over to be written. */
void stream_send(struct stream *stream);

static inline void stream_drain(struct stream *stream)
{
	if (unlikely(stream->buffer.size >= STREAM_PIECE))
		stream_send(stream);
}

/** Adds bytes of any size, a piece at a time. */
void stream_add(struct stream *stream, struct span bytes);

/** Adds a whole scratch file. */
MUST_CHECK struct error *stream_add_file(struct stream *stream, int fd);

/** Whether a write has failed, so that a long job can stop early. */
bool stream_failed(const struct stream *stream);

/** Writes the rest and releases the stream. */
MUST_CHECK struct error *stream_finish(struct stream *stream);

/** Releases a stream that may not have been finished. */
void stream_deinit(struct stream *stream);
