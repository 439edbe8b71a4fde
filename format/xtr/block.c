#include "format/xtr/block.h"

#include <inttypes.h>
#include <xxhash.h>

static const uint8_t marker[4] = { 'x', 't', 'r', 'B' };

enum {
	CHECKED_SIZE = BLOCK_HEADER_SIZE - 8,
	FLAG_STARTS_SEGMENT = 1,
};

void xtr_header_add(struct buffer *out, uint32_t version)
{
	buffer_add_text(out, XTR_MAGIC);
	buffer_add_u32(out, version, false);
	buffer_add_u32(out, ~version, false);
}

struct error *xtr_header_check(struct span file)
{
	struct cursor c = cursor_of(file.data, file.size, false);
	cursor_bytes(&c, strlen(XTR_MAGIC));
	uint32_t version = cursor_u32(&c), complement = cursor_u32(&c);
	if (c.overrun)
		return error_new(ERR_CORRUPT, "cut short inside its header");
	if (version != ~complement || !version)
		return error_new(ERR_CORRUPT, "its header is damaged");
	if (version > XTR_FORMAT_VERSION)
		return error_hint(error_new(ERR_UNSUPPORTED,
					    "format version %" PRIu32
					    " is newer than version %d, which this release reads",
					    version, XTR_FORMAT_VERSION),
				  "use a newer xtr");
	return NULL;
}

void block_tally_add(struct block_tally *tally, const struct block *block)
{
	tally->name_blocks += block->type == BLOCK_NAMES;
	tally->sideband_blocks += block->type == BLOCK_SIDEBAND;
	tally->samples += block->type == BLOCK_SAMPLES ? block->count : 0;
}

size_t block_start(struct buffer *out)
{
	buffer_add_repeated(out, 0, BLOCK_HEADER_SIZE);
	return out->size - BLOCK_HEADER_SIZE;
}

void block_finish(struct buffer *out, size_t start, const struct block *block)
{
	uint8_t *header = out->data + start;
	size_t size = out->size - start - BLOCK_HEADER_SIZE;
	memcpy(header, marker, sizeof(marker));
	header[4] = block->type;
	header[5] = block->starts_segment ? FLAG_STARTS_SEGMENT : 0;
	store_u32(header + 8, size, false);
	store_u32(header + 12, block->count, false);
	store_u32(header + 16, block->before.name_blocks, false);
	store_u32(header + 20, block->before.sideband_blocks, false);
	store_u64(header + 24, block->before.samples, false);
	store_u64(header + 32, block->min_time, false);
	store_u64(header + 40, block->max_time, false);
	store_u64(header + 48, XXH3_64bits(header + BLOCK_HEADER_SIZE, size), false);
	store_u64(header + CHECKED_SIZE, XXH3_64bits(header, CHECKED_SIZE), false);
}

enum block_status block_read(struct span file, uint64_t offset, struct block *block)
{
	struct cursor c = cursor_of(file.data + offset, file.size - offset, false);
	const uint8_t *header = cursor_bytes(&c, BLOCK_HEADER_SIZE);
	if (!header)
		return BLOCK_CUT;
	if (memcmp(header, marker, sizeof(marker)) != 0 ||
	    load_u64(header + CHECKED_SIZE, false) != XXH3_64bits(header, CHECKED_SIZE))
		return BLOCK_BAD_HEADER;
	*block = (struct block){
		.type = header[4],
		.starts_segment = header[5] & FLAG_STARTS_SEGMENT,
		.count = load_u32(header + 12, false),
		.before = { load_u32(header + 16, false), load_u32(header + 20, false),
			    load_u64(header + 24, false) },
		.min_time = load_u64(header + 32, false),
		.max_time = load_u64(header + 40, false),
		.offset = offset,
		.checksum = load_u64(header + 48, false),
		.payload = cursor_span(&c, load_u32(header + 8, false), 1),
	};
	return c.overrun ? BLOCK_CUT : BLOCK_FOUND;
}

bool block_is_intact(const struct block *block)
{
	return XXH3_64bits(block->payload.data, block->payload.size) == block->checksum;
}

uint64_t block_find_next(struct span file, uint64_t offset)
{
	struct block block;
	do {
		offset++;
		const uint8_t *found =
			memmem(file.data + offset, file.size - offset, marker, sizeof(marker));
		if (!found)
			return file.size;
		offset = found - file.data;
	} while (block_read(file, offset, &block) == BLOCK_BAD_HEADER);
	return offset;
}
