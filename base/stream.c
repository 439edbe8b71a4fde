#include "base/stream.h"

#include <stdatomic.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "base/queue.h"

enum {
	PIECES_IN_FLIGHT = 4,
	GZIP_LEVEL = 2,
	GZIP_WINDOW_BITS = 16 + MAX_WBITS, // 16 asks for the gzip wrapper
	GZIP_MEMORY_LEVEL = 8,
	ZSTD_LEVEL = 1,
};

struct stream_writer {
	int fd;
	const char *name;
	enum compression compression;
	z_stream gzip;
	ZSTD_CCtx *zstd;
	uint8_t packed[STREAM_PIECE];
	struct queue full, spare; // of struct buffer
	pthread_t thread;
	bool started, in_place;
	struct error *_Atomic err;
};

static void write_plain(struct stream_writer *w, const void *data, size_t size)
{
	if (!w->err && !file_write_all(w->fd, data, size))
		w->err = error_errno("cannot write %s", w->name);
}

static void write_gzip(struct stream_writer *w, struct span bytes, bool last)
{
	w->gzip.next_in = bytes.data;
	w->gzip.avail_in = bytes.size;
	do {
		w->gzip.next_out = w->packed;
		w->gzip.avail_out = sizeof(w->packed);
		deflate(&w->gzip, last ? Z_FINISH : Z_NO_FLUSH);
		write_plain(w, w->packed, sizeof(w->packed) - w->gzip.avail_out);
	} while (!w->gzip.avail_out);
}

static void write_zstd(struct stream_writer *w, struct span bytes, bool last)
{
	ZSTD_inBuffer in = { bytes.data, bytes.size, 0 };
	size_t pending;
	do {
		ZSTD_outBuffer out = { w->packed, sizeof(w->packed), 0 };
		pending = ZSTD_compressStream2(w->zstd, &out, &in,
					       last ? ZSTD_e_end : ZSTD_e_continue);
		if (ZSTD_isError(pending))
			mem_exhausted();
		write_plain(w, w->packed, out.pos);
	} while (in.pos < in.size || (last && pending));
}

static void write_piece(struct stream_writer *w, struct span bytes, bool last)
{
	if (w->compression == COMPRESS_GZIP)
		write_gzip(w, bytes, last);
	else if (w->compression == COMPRESS_ZSTD)
		write_zstd(w, bytes, last);
	else
		write_plain(w, bytes.data, bytes.size);
}

static void *write_pieces(void *argument)
{
	struct stream_writer *w = argument;
	for (struct buffer *piece; (piece = queue_pop(&w->full));) {
		write_piece(w, buffer_span(piece), false);
		piece->size = 0;
		queue_push(&w->spare, piece);
	}
	return NULL;
}

void stream_init(struct stream *stream, int fd, const char *name, enum compression compression)
{
	struct stream_writer *w = NEW(struct stream_writer);
	*stream = (struct stream){ .writer = w };
	w->fd = fd;
	w->name = name;
	w->compression = compression;
	queue_init(&w->full, PIECES_IN_FLIGHT);
	queue_init(&w->spare, 0);
	if (compression == COMPRESS_GZIP &&
	    deflateInit2(&w->gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		mem_exhausted();
	if (compression == COMPRESS_ZSTD) {
		w->zstd = mem_check(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(w->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	}
}

void stream_write_in_place(struct stream *stream)
{
	struct stream_writer *w = stream->writer;
	w->in_place = !w->compression && !w->started;
}

void stream_send(struct stream *stream)
{
	struct stream_writer *w = stream->writer;
	if (w->in_place) {
		write_piece(w, buffer_span(&stream->buffer), false);
		stream->buffer.size = 0;
		return;
	}
	if (!w->started)
		w->thread = thread_start("write", write_pieces, w);
	w->started = true;
	struct buffer *piece = queue_try_pop(&w->spare) ?: NEW(struct buffer);
	struct buffer empty = *piece;
	*piece = stream->buffer;
	stream->buffer = empty;
	queue_push(&w->full, piece);
}

void stream_add(struct stream *stream, struct span bytes)
{
	for (size_t done = 0; done < bytes.size; done += STREAM_PIECE) {
		buffer_add(&stream->buffer, bytes.data + done,
			   MIN(bytes.size - done, STREAM_PIECE));
		stream_drain(stream);
	}
}

struct error *stream_add_file(struct stream *stream, int fd)
{
	for (off_t offset = 0; !stream_failed(stream); stream_drain(stream)) {
		ssize_t got = pread(fd, buffer_reserve(&stream->buffer, STREAM_PIECE), STREAM_PIECE,
				    offset);
		if (got <= 0)
			return got ? error_errno("cannot read a scratch file") : NULL;
		stream->buffer.size += got;
		offset += got;
	}
	return NULL;
}

bool stream_failed(const struct stream *stream)
{
	return stream->writer && stream->writer->err;
}

static void stop_thread(struct stream_writer *w)
{
	queue_close(&w->full);
	if (w->started)
		pthread_join(w->thread, NULL);
	w->started = false;
}

struct error *stream_finish(struct stream *stream)
{
	struct stream_writer *w = stream->writer;
	stop_thread(w);
	write_piece(w, buffer_span(&stream->buffer), true);
	struct error *err = atomic_exchange(&w->err, NULL);
	stream_deinit(stream);
	return err;
}

void stream_deinit(struct stream *stream)
{
	struct stream_writer *w = TAKE(stream->writer);
	if (!w)
		return;
	stop_thread(w);
	for (struct buffer *piece; (piece = queue_try_pop(&w->spare)); free(piece))
		buffer_deinit(piece);
	queue_deinit(&w->full);
	queue_deinit(&w->spare);
	if (w->compression == COMPRESS_GZIP)
		deflateEnd(&w->gzip);
	ZSTD_freeCCtx(w->zstd);
	error_destroy(w->err);
	free(w);
	buffer_deinit(&stream->buffer);
}
