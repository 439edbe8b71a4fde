#include "format/xtr/reader.h"

#include "format/xtr/block_index.h"
#include "format/xtr/sample_decoder.h"
#include "format/xtr/sideband.h"

struct xtr_reader {
	struct record_source source;
	struct trace *trace;
	block_list blocks;
	size_t next_block;

	struct sideband_decoder sideband;
	struct segment_state sideband_segment;
	const struct block *sideband_block;
	bool gap_due;

	struct sample_decoder samples;
	struct segment_state sample_segment;
	const struct block *sample_block;
	size_t wanted_blocks_end; // of this segment's blocks, those from here on can be skipped
	uint32_t samples_left;
	bool sample_gap_due;
	int64_t allowance; // for the bytes of the block's other samples
	uint64_t place;	   // of the next sample in the file
};

/** A sample block is decoded if it or a later one of its segment meets the wanted times. */
static void plan_segment(struct xtr_reader *r, size_t first)
{
	r->wanted_blocks_end = first;
	for (size_t i = first; i < r->blocks.count; i++) {
		const struct block *block = &r->blocks.items[i];
		if (block->type != BLOCK_SAMPLES)
			continue;
		if (i > first && block->starts_segment)
			break;
		if (block->max_time >= r->trace->wanted_from &&
		    block->min_time <= r->trace->wanted_to)
			r->wanted_blocks_end = i + 1;
	}
}

static void load_samples(struct xtr_reader *r, const struct block *block)
{
	size_t index = block - r->blocks.items;
	if (block->starts_segment)
		plan_segment(r, index);
	if (index >= r->wanted_blocks_end)
		return;
	bool follows_on = block->before.samples == r->sample_segment.expected;
	if (segment_admits(&r->sample_segment, r->trace, block, block->before.samples,
			   block->count) &&
	    !sample_decoder_load(&r->samples, block))
		segment_abandon(&r->sample_segment, r->trace, block, BLOCK_MALFORMED);
	// Blocks that were not wanted make no gap.
	r->sample_gap_due = !r->sample_segment.readable || (!follows_on && !r->trace->wanted_from);
	if (!r->sample_segment.readable)
		return;
	r->sample_block = block;
	r->samples_left = block->count;
	r->allowance = (int64_t)block->payload.size * MAX_SAMPLE_INFLATION;
	r->place = block->before.samples;
}

static void load_sideband(struct xtr_reader *r, const struct block *block)
{
	r->sideband_block = block;
	if (segment_admits(&r->sideband_segment, r->trace, block, block->before.sideband_blocks,
			   1) &&
	    !sideband_decoder_load(&r->sideband, block))
		segment_abandon(&r->sideband_segment, r->trace, block, BLOCK_MALFORMED);
	r->gap_due |= !r->sideband_segment.readable;
}

/** Loads what one flush wrote: side-band records, the samples that they lie among, or both. */
static void load_blocks(struct xtr_reader *r)
{
	const struct block *block = &r->blocks.items[r->next_block++];
	struct trace *trace = r->trace;
	if (block->offset > trace->bytes_read)
		mapped_file_release(&trace->input.file, trace->bytes_read,
				    block->offset - trace->bytes_read);
	trace->bytes_read = block->offset;

	if (block->before.sideband_blocks != r->sideband_segment.expected) {
		r->sideband_segment.expected = block->before.sideband_blocks;
		r->sideband_segment.readable = false;
		r->gap_due = true;
	}
	if (block->type == BLOCK_SAMPLES) {
		load_samples(r, block);
		return;
	}
	load_sideband(r, block);
	const struct block *next = block + 1;
	if (r->next_block < r->blocks.count && next->type == BLOCK_SAMPLES &&
	    next->before.samples == block->before.samples &&
	    next->before.sideband_blocks == r->sideband_segment.expected) {
		r->next_block++;
		load_samples(r, next);
	}
}

static bool next_sample(struct xtr_reader *r, struct record *record)
{
	r->place++;
	bool good = sample_decoder_next(&r->samples, r->trace->shares_chains, record) &&
		    (r->allowance -= (int64_t)(record->size + record->chain.size)) >= 0;
	if (unlikely(!--r->samples_left))
		good = good && !columns_overrun(&r->samples.columns);
	if (likely(good))
		return true;
	segment_abandon(&r->sample_segment, r->trace, r->sample_block, BLOCK_MALFORMED);
	r->samples_left = 0;
	r->sample_gap_due = true;
	return false;
}

static bool next_sideband(struct xtr_reader *r, struct record *record)
{
	if (sideband_decoder_next(&r->sideband, &r->trace->info.events, record))
		return true;
	segment_abandon(&r->sideband_segment, r->trace, r->sideband_block, BLOCK_MALFORMED);
	r->sideband.left = 0;
	r->gap_due = true;
	return false;
}

static bool next_record(struct record_source *source, struct record *record)
{
	struct xtr_reader *r = (struct xtr_reader *)source;
	for (;;) {
		if (unlikely(r->gap_due | r->sample_gap_due)) {
			*record = (struct record){ .type = r->gap_due ? RECORD_GAP
								      : RECORD_SAMPLE_GAP };
			r->gap_due = r->sample_gap_due = false;
			return true;
		}
		if (r->sideband.left && (!r->samples_left || r->sideband.place <= r->place)) {
			if (next_sideband(r, record))
				return true;
		} else if (r->samples_left) {
			if (next_sample(r, record))
				return true;
		} else if (r->next_block < r->blocks.count) {
			load_blocks(r);
		} else {
			return false;
		}
	}
}

static bool finds(struct record_source *source, uint32_t type)
{
	struct xtr_reader *r = (struct xtr_reader *)source;
	r->trace->wanted_from = UINT64_MAX;
	for (struct record record; next_record(source, &record);)
		if (record.type == type)
			return true;
	return false;
}

static void destroy(struct record_source *source)
{
	struct xtr_reader *r = (struct xtr_reader *)source;
	vector_deinit(&r->blocks);
	column_reader_deinit(&r->sideband.columns);
	sample_decoder_deinit(&r->samples);
	free(r);
}

struct error *xtr_reader_open(struct trace *trace)
{
	struct xtr_reader *r = NEW(struct xtr_reader);
	r->source = (struct record_source){ next_record, destroy, finds };
	r->trace = trace;
	r->sideband.columns.layout = &sideband_layout;
	r->sideband_segment.contents = "side-band records";
	r->samples.events = &trace->info.events;
	r->samples.columns.layout = &sample_layout;
	r->sample_segment.contents = "samples";
	trace->source = &r->source;
	return block_index_build(trace, &r->blocks);
}
