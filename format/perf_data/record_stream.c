#include "format/perf_data/record_stream.h"

enum {
	CHUNK_SIZE = 512 << 10,
	SMALLEST_ROOM = 64 << 10,
	RELEASE_STEP = 1 << 20,
	// Far above any type that perf or simpleperf has, and below any four bytes of text.
	TYPE_LIMIT = 1 << 16,

	// Repeated stack copies, the best that real data does, inflate some 1,000 times.
	INFLATION_LIMIT = 4096,
	INFLATION_GRACE = 4 << 20,
	// What a record is charged at least, so that the work on tiny ones is bounded too.
	SMALLEST_CHARGE = 128,
	LARGEST_INFLATED_RECORD = 64 << 20,
};

static const char inflates_too_far[] =
	"compressed records inflate beyond the limit of 4096 times their size";

static struct record_chunk *chunk_create(size_t capacity, struct span start)
{
	struct record_chunk *chunk = mem_alloc(sizeof(*chunk) + capacity);
	*chunk = (struct record_chunk){ .references = 1, .capacity = capacity };
	if (start.size)
		memcpy(chunk->bytes, start.data, start.size);
	return chunk;
}

struct record_chunk *record_chunk_share(struct record_chunk *chunk)
{
	if (chunk)
		chunk->references++;
	return chunk;
}

void record_chunk_release(struct record_chunk *chunk)
{
	if (chunk && !--chunk->references)
		free(chunk);
}

void record_stream_init(struct record_stream *stream, const struct mapped_file *file,
			struct span records, bool big_endian)
{
	*stream =
		(struct record_stream){ .plain = cursor_of(records.data, records.size, big_endian),
					.inflated.big_endian = big_endian,
					.file = file,
					.allowance = INFLATION_GRACE };
	stream->released = record_stream_offset(stream);
}

void record_stream_deinit(struct record_stream *stream)
{
	ZSTD_freeDCtx(stream->zstd);
	record_chunk_release(stream->chunk);
	record_chunk_release(stream->joined);
	buffer_deinit(&stream->split);
}

void record_stream_release(struct record_stream *stream)
{
	size_t size = record_stream_offset(stream) - stream->released;
	if (size < RELEASE_STEP)
		return;
	mapped_file_release(stream->file, stream->released, size);
	stream->released += size;
}

uint64_t perf_user_record_size(const uint8_t *bytes, size_t left, bool big_endian)
{
	struct cursor c = cursor_of(bytes, left, big_endian);
	uint32_t type = cursor_u32(&c);
	uint64_t misc = cursor_u16(&c), size = cursor_u16(&c);
	if (type >= SIMPLEPERF_FIRST_TYPE)
		size |= misc << 16;
	if (size < RECORD_HEADER_SIZE || type >= TYPE_LIMIT)
		return 0;

	uint64_t payload = 0;
	if (type == RECORD_AUXTRACE && size >= 16)
		payload = cursor_u64(&c);
	// Early simpleperf used this type too, but with the data inside the record.
	if (type == RECORD_HEADER_TRACING_DATA && size >= 12 && size <= 16)
		payload = cursor_u32(&c);
	return payload <= UINT32_MAX - size ? size + payload : 0;
}

static bool give_up(struct record_stream *stream, const char *reason)
{
	if (stream->trace)
		trace_note_damage(stream->trace,
				  "%s at offset %zu%s%s, so the last %zu bytes of records are lost",
				  reason, record_stream_offset(stream), *stream->name ? " of " : "",
				  stream->name, stream->plain.left + stream->inflated.left);
	stream->plain.left = stream->inflated.left = stream->split.size = 0;
	stream->inflating = false;
	return false;
}

/** Adds to `inflated`, in a new chunk if need be. Returns why it cannot, or NULL. */
static const char *inflate_more(struct record_stream *stream)
{
	struct cursor *c = &stream->inflated;
	if (c->left > LARGEST_INFLATED_RECORD)
		return "a compressed record is larger than the limit of 64 MiB";
	if ((int64_t)c->left > stream->allowance)
		return inflates_too_far;
	size_t used = stream->chunk ? c->at + c->left - stream->chunk->bytes : 0;
	if (!stream->chunk || stream->chunk->capacity - used < SMALLEST_ROOM) {
		struct record_chunk *old = stream->chunk;
		used = c->left;
		stream->chunk =
			chunk_create(MAX(CHUNK_SIZE, 2 * used), (struct span){ c->at, used });
		c->at = stream->chunk->bytes;
		record_chunk_release(old);
	}
	ZSTD_outBuffer out = { stream->chunk->bytes, stream->chunk->capacity, used };
	if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->piece)))
		return "compressed records are damaged";
	c->left += out.pos - used;
	stream->may_inflate_more = stream->piece.pos < stream->piece.size || out.pos == out.size;
	return NULL;
}

/**
 * The compressed records of a file are pieces of one zstd stream, cut without regard to records.
 */
static void start_piece(struct record_stream *stream, const struct raw_record *record)
{
	struct cursor c = cursor_of(record->bytes + RECORD_HEADER_SIZE,
				    record->size - RECORD_HEADER_SIZE, stream->plain.big_endian);
	if (record->type == RECORD_COMPRESSED2) {
		uint64_t size = cursor_u64(&c);
		c.left = MIN(c.left, size);
	}
	if (!stream->zstd)
		stream->zstd = mem_check(ZSTD_createDCtx());
	stream->piece = (ZSTD_inBuffer){ c.at, c.left };
	stream->allowance += (int64_t)c.left * INFLATION_LIMIT;
	stream->inflating = true;
	stream->may_inflate_more = c.left;
	if (stream->trace)
		stream->trace->bytes_read += record->size;
	record_stream_release(stream);
}

/** Returns false if the parts do not make one record. */
static bool join_split(struct record_stream *stream, struct raw_record *record)
{
	struct span whole = buffer_span(&stream->split);
	bool big_endian = stream->plain.big_endian;
	uint64_t size = perf_record_size(whole.data, whole.size, big_endian);
	if (!size || size > whole.size)
		return false;
	record_chunk_release(stream->joined);
	stream->joined = chunk_create(whole.size, whole);
	stream->split.size = 0;
	*record = (struct raw_record){ stream->joined->bytes, size,
				       load_u32(whole.data, big_endian), stream->joined };
	return true;
}

/** The next record from the piece that is being inflated, or else from the file. */
static bool next_part(struct record_stream *stream, struct raw_record *record)
{
	for (;;) {
		struct cursor *c = stream->inflating ? &stream->inflated : &stream->plain;
		uint64_t size = perf_record_size(c->at, c->left, c->big_endian);
		if (!size)
			return give_up(stream, "there is no valid record");
		if (size <= c->left) {
			if (stream->inflating &&
			    (stream->allowance -= MAX(size, SMALLEST_CHARGE)) < 0)
				return give_up(stream, inflates_too_far);
			uint32_t type = load_u32(c->at, c->big_endian);
			*record = (struct raw_record){ cursor_bytes(c, size), size, type,
						       stream->inflating ? stream->chunk : NULL };
			return true;
		}
		if (!stream->inflating)
			return (c->left || stream->inflated.left || stream->split.size) &&
			       give_up(stream, "a record is cut short");
		stream->inflating = stream->may_inflate_more;
		const char *fault = stream->inflating ? inflate_more(stream) : NULL;
		if (fault)
			return give_up(stream, fault);
	}
}

bool record_stream_next_slowly(struct record_stream *stream, struct raw_record *record)
{
	while (next_part(stream, record)) {
		switch (record->type) {
		case RECORD_COMPRESSED:
		case RECORD_COMPRESSED2:
			if (stream->inflating)
				return give_up(stream, "a compressed record lies inside another");
			if (stream->skips_compressed)
				return true;
			start_piece(stream, record);
			break;
		case SIMPLEPERF_SPLIT:
			if (stream->split.size > LARGEST_INFLATED_RECORD)
				return give_up(stream,
					       "a split record is larger than the limit of 64 MiB");
			buffer_add(&stream->split, record->bytes + RECORD_HEADER_SIZE,
				   record->size - RECORD_HEADER_SIZE);
			break;
		case SIMPLEPERF_SPLIT_END:
			return join_split(stream, record) ||
			       give_up(stream, "a split record lacks a part");
		default:
			return true;
		}
	}
	return false;
}
