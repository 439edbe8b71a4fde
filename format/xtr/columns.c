#include "format/xtr/columns.h"

#include <zstd_errors.h>

enum {
	MAX_WINDOW_LOG = 23,
	// A plane of this size pays for entropy tables of its own.
	OWN_TABLES_SIZE = 256,
};

size_t columns_pending_size(const struct column_writer *w)
{
	size_t size = 0;
	for (unsigned i = 0; i < w->layout->planes; i++)
		size += w->planes[i].size;
	return size;
}

static void compress(ZSTD_CCtx *zstd, struct span bytes, ZSTD_EndDirective mode, struct buffer *out)
{
	ZSTD_inBuffer in = { bytes.data, bytes.size, 0 };
	size_t unflushed;
	do {
		size_t room = ZSTD_CStreamOutSize();
		ZSTD_outBuffer piece = { buffer_reserve(out, room), room, 0 };
		unflushed = ZSTD_compressStream2(zstd, &piece, &in, mode);
		if (ZSTD_isError(unflushed))
			mem_exhausted();
		out->size += piece.pos;
	} while (in.pos < in.size || (mode == ZSTD_e_flush && unflushed));
}

void columns_pack(struct column_writer *w, struct buffer *out)
{
	const struct column_layout *layout = w->layout;
	if (!w->zstd) {
		w->zstd = mem_check(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(w->zstd, ZSTD_c_compressionLevel, layout->zstd_level);
	}
	size_t start = out->size, total = columns_pending_size(w);
	buffer_add_u32(out, 0, false);
	buffer_add_byte(out, layout->planes);
	for (unsigned i = 0; i < layout->planes; i++)
		buffer_add_varint(out, w->planes[i].size);

	size_t packed_start = out->size;
	for (unsigned i = 0; i < layout->planes; i++) {
		struct buffer *plane = &w->planes[i];
		bool flush = i + 1 == layout->planes || plane->size >= OWN_TABLES_SIZE ||
			     plane[1].size >= OWN_TABLES_SIZE;
		compress(w->zstd, buffer_span(plane), flush ? ZSTD_e_flush : ZSTD_e_continue, out);
		plane->size = 0;
	}
	store_u32(out->data + start, out->size - packed_start, false);

	size_t least = MAX(total / layout->max_inflation + 1, w->least_size);
	if (out->size - start < least)
		buffer_add_repeated(out, 0, least - (out->size - start));
	w->segment_size += total;
}

void columns_end_segment(struct column_writer *w)
{
	if (w->zstd)
		ZSTD_CCtx_reset(w->zstd, ZSTD_reset_session_only);
	w->segment_size = 0;
}

void column_writer_deinit(struct column_writer *w)
{
	for (unsigned i = 0; i < MAX_PLANES; i++)
		buffer_deinit(&w->planes[i]);
	ZSTD_freeCCtx(w->zstd);
}

static bool decompress(struct column_reader *r, struct span packed, size_t size)
{
	r->unpacked.size = 0;
	ZSTD_inBuffer in = { packed.data, packed.size, 0 };
	// The spare byte shows a piece that holds more than it says.
	ZSTD_outBuffer out = { buffer_reserve(&r->unpacked, size + 1), size + 1, 0 };
	while (in.pos < in.size && out.pos < out.size) {
		size_t result = ZSTD_decompressStream(r->zstd, &out, &in);
		if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
			mem_exhausted();
		if (ZSTD_isError(result))
			return false;
	}
	return out.pos == size;
}

bool columns_unpack(struct column_reader *r, const struct block *block)
{
	if (!r->zstd) {
		r->zstd = mem_check(ZSTD_createDCtx());
		ZSTD_DCtx_setParameter(r->zstd, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
	}
	if (block->starts_segment)
		ZSTD_DCtx_reset(r->zstd, ZSTD_reset_session_only);

	struct cursor c = cursor_of(block->payload.data, block->payload.size, false);
	uint32_t packed_size = cursor_u32(&c);
	unsigned planes = cursor_u8(&c);
	uint64_t sizes[UINT8_MAX], total = 0;
	for (unsigned i = 0; i < planes; i++) {
		sizes[i] = cursor_varint(&c);
		total += MIN(sizes[i], UINT32_MAX);
	}
	struct span packed = cursor_span(&c, packed_size, 1);
	if (c.overrun || planes < r->layout->planes - r->layout->optional_planes ||
	    total > MAX_BLOCK_SIZE || total / r->layout->max_inflation > block->payload.size ||
	    block->count > total || !decompress(r, packed, total))
		return false;

	// Planes beyond those that we know are for a later reader.
	struct cursor all = cursor_of(r->unpacked.data, total, false);
	for (unsigned i = 0; i < r->layout->planes; i++)
		r->planes[i] = cursor_slice(&all, i < planes ? sizes[i] : 0);
	return true;
}

bool columns_overrun(const struct column_reader *r)
{
	bool overrun = false;
	for (unsigned i = 0; i < r->layout->planes; i++)
		overrun |= r->planes[i].overrun;
	return overrun;
}

void column_reader_deinit(struct column_reader *r)
{
	buffer_deinit(&r->unpacked);
	ZSTD_freeDCtx(r->zstd);
}
