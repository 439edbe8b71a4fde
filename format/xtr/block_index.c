#include "format/xtr/block_index.h"

#include <ctype.h>
#include <inttypes.h>

#include "format/xtr/descriptors.h"
#include "format/xtr/name_blocks.h"

enum {
	RELEASE_STEP = 8 << 20
};

void segment_abandon(struct segment_state *segment, struct trace *trace, const struct block *block,
		     const char *fault)
{
	trace_note_damage(trace,
			  "the block at byte %" PRIu64
			  " %s, so %s are missing from there to the end of its segment",
			  block->offset, fault, segment->contents);
	segment->readable = false;
}

bool segment_admits(struct segment_state *segment, struct trace *trace, const struct block *block,
		    uint64_t before, uint64_t size)
{
	segment->readable =
		block->starts_segment || (segment->readable && before == segment->expected);
	segment->expected = before + size;
	if (segment->readable && !block_is_intact(block))
		segment_abandon(segment, trace, block, "fails its checksum");
	return segment->readable;
}

struct index_builder {
	struct trace *trace;
	block_list *record_blocks;
	struct block_tally tally;
	struct name_decoder names;
	struct segment_state name_segment;
	uint32_t name_blocks_read;
	bool ended;
};

static struct error *read_descriptors(struct trace *trace, struct block *block)
{
	TRY(xtr_header_check(trace->input.file.bytes));
	enum block_status status = block_read(trace->input.file.bytes, XTR_HEADER_SIZE, block);
	if (status == BLOCK_CUT)
		return error_new(ERR_CORRUPT,
				 "cut short inside its descriptors, before any record");
	if (status != BLOCK_FOUND || block->type != BLOCK_DESCRIPTORS || !block_is_intact(block))
		return error_new(
			ERR_CORRUPT,
			"its descriptors at byte %d are damaged, and no record can be read without them",
			XTR_HEADER_SIZE);
	return descriptors_unpack(block, &trace->info);
}

static void check_tally(struct index_builder *s, const struct block *block)
{
	const struct block_tally *want = &block->before, *have = &s->tally;
	const char *missing = want->sideband_blocks != have->sideband_blocks ? "side-band records"
			      : want->samples != have->samples		     ? "samples"
			      : want->name_blocks != have->name_blocks	     ? "names"
									     : NULL;
	if (missing)
		trace_note_damage(s->trace,
				  "%s are missing from before byte %" PRIu64
				  " to the end of their segment",
				  missing, block->offset);
	s->tally = block->before;
	block_tally_add(&s->tally, block);
}

static void take_end(struct index_builder *s, const struct block *block)
{
	s->ended = s->trace->has_end = true;
	if (!block_is_intact(block))
		trace_note_damage(s->trace,
				  "the closing block at byte %" PRIu64 " fails its checksum",
				  block->offset);
	else if (block->payload.size)
		trace_note_damage(s->trace, "it was made from an incomplete input: %.*s",
				  (int)MIN(block->payload.size, MAX_NAME_SIZE),
				  block->payload.data);
}

static void take_names(struct index_builder *s, const struct block *block)
{
	if (s->trace->without_names ||
	    !segment_admits(&s->name_segment, s->trace, block, block->before.name_blocks, 1))
		return;
	if (name_decoder_read(&s->names, block))
		s->name_blocks_read++;
	else
		segment_abandon(&s->name_segment, s->trace, block, BLOCK_MALFORMED);
}

static struct error *take_block(struct index_builder *s, const struct block *block)
{
	struct trace *trace = s->trace;
	check_tally(s, block);
	switch (block->type) {
	case BLOCK_NAMES:
		take_names(s, block);
		return NULL;
	case BLOCK_SAMPLES:
		trace->first_sample_time = trace->first_sample_time ?: block->min_time;
		trace->last_sample_time = MAX(trace->last_sample_time, block->max_time);
		__attribute__((fallthrough));
	case BLOCK_SIDEBAND:
		vector_push(s->record_blocks, *block);
		return NULL;
	case BLOCK_END:
		take_end(s, block);
		return NULL;
	default:
		if (islower(block->type))
			return NULL;
		return error_hint(
			error_new(ERR_UNSUPPORTED,
				  "the block at byte %" PRIu64
				  " has the required type '%c', which this release cannot read",
				  block->offset, block->type ?: '?'),
			"use a newer xtr");
	}
}

static struct error *take_blocks(struct index_builder *s, uint64_t offset)
{
	const struct mapped_file *file = &s->trace->input.file;
	for (uint64_t released = 0; !s->ended;) {
		struct block block;
		enum block_status status = block_read(file->bytes, offset, &block);
		if (status == BLOCK_CUT && s->trace->input.is_growing) {
			s->trace->goes_on = true;
			return NULL;
		}
		if (status == BLOCK_CUT) {
			trace_note_damage(
				s->trace,
				"cut short after byte %" PRIu64
				" (still being written, or its writer was stopped), so any later records are missing",
				offset);
			return NULL;
		}
		if (status == BLOCK_BAD_HEADER) {
			uint64_t next = block_find_next(file->bytes, offset);
			trace_note_damage(s->trace, "bytes %" PRIu64 " to %" PRIu64 " are damaged",
					  offset, next - 1);
			if (next == file->bytes.size)
				return NULL;
			offset = next;
			continue;
		}
		TRY(take_block(s, &block));
		offset = block_end(&block);
		if (offset - released >= RELEASE_STEP) {
			mapped_file_release(file, released, offset - released);
			released = offset;
		}
	}
	if (offset < file->bytes.size)
		trace_note_damage(s->trace, "what follows its end at byte %" PRIu64 " was not read",
				  offset);
	return NULL;
}

struct error *block_index_build(struct trace *trace, block_list *record_blocks)
{
	struct block descriptors;
	TRY(read_descriptors(trace, &descriptors));
	struct index_builder builder = {
		.trace = trace,
		.record_blocks = record_blocks,
		.names = { .store = &trace->names, .columns.layout = &names_layout },
		.name_segment.contents = "names",
	};
	struct error *err = take_blocks(&builder, block_end(&descriptors));
	name_decoder_deinit(&builder.names);
	if (builder.name_blocks_read != builder.tally.name_blocks)
		name_store_forget_jit(&trace->names);
	return err;
}
