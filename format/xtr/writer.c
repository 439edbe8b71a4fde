#include "format/xtr/writer.h"

#include "base/file.h"
#include "format/questions.h"
#include "format/stack_limit.h"
#include "format/xtr/descriptors.h"
#include "format/xtr/sample_encoder.h"
#include "format/xtr/sideband.h"

enum {
	BLOCK_RECORDS = 1 << 16,
	BLOCK_BYTES = 1 << 20,
	// Longer segments pack better, while damage costs one and a time slice reads whole ones.
	SEGMENT_SAMPLES = 1 << 20,
	SEGMENT_SAMPLE_BYTES = 64 << 20,
	// Every process has its own addresses, so a build would fill any table. This one takes 8
	// MiB.
	SEGMENT_STACK_PREFIXES = 300000,
	SEGMENT_OTHER_BYTES = 8 << 20,
	LARGEST_RECORD = MAX_BLOCK_SIZE - 16 * BLOCK_BYTES,
};

struct xtr_writer {
	struct xtr_writer_config config;
	struct error *err;
	struct buffer out;
	uint64_t size, least_size;
	struct block_tally tally;

	struct name_encoder names;
	struct sideband_encoder sideband;
	struct sample_encoder samples;
	struct block name_block, sideband_block, sample_block; // being filled
	uint64_t segment_start;				       // in samples
	uint64_t sample_bytes;				       // of the records in sample_block
};

static void check_block_size(struct xtr_writer *w, size_t size)
{
	if (!w->err && size > MAX_BLOCK_SIZE)
		w->err = error_new(ERR_UNSUPPORTED, "%s: a block would pass the limit of %d MiB",
				   w->config.name, MAX_BLOCK_SIZE >> 20);
}

static void finish_block(struct xtr_writer *w, size_t start, struct block *block)
{
	check_block_size(w, w->out.size - start - BLOCK_HEADER_SIZE);
	block->before = w->tally;
	block_finish(&w->out, start, block);
	block_tally_add(&w->tally, block);
	*block = (struct block){ .type = block->type };
}

static void add_block(struct xtr_writer *w, struct block *block, struct column_writer *columns)
{
	if (!block->count)
		return;
	check_block_size(w, columns_pending_size(columns));
	size_t start = block_start(&w->out);
	block->starts_segment = !columns->segment_size;
	columns_pack(columns, &w->out);
	finish_block(w, start, block);
}

static void write_out(struct xtr_writer *w)
{
	const struct xtr_sink *sink = &w->config.sink;
	if (!w->err && sink->write)
		w->err = sink->write(sink->context, buffer_span(&w->out));
	else if (!w->err && !file_write_all(w->config.fd, w->out.data, w->out.size))
		w->err = error_errno("cannot write %s", w->config.name);
	w->size += w->err ? 0 : w->out.size;
	w->out.size = 0;
}

struct xtr_writer *xtr_writer_create(const struct xtr_writer_config *config)
{
	struct xtr_writer *w = NEW(struct xtr_writer);
	w->config = *config;
	w->config.segment_samples = config->segment_samples ?: SEGMENT_SAMPLES;
	w->names.columns.layout = &names_layout;
	w->sideband.columns.layout = &sideband_layout;
	w->samples.columns.layout = &sample_layout;
	w->name_block.type = BLOCK_NAMES;
	w->sideband_block.type = BLOCK_SIDEBAND;
	w->sample_block.type = BLOCK_SAMPLES;

	bool misleads_version_1 = trace_info_property(config->info, PROPERTY_SPANS_END) ||
				  trace_info_property(config->info, PROPERTY_CALLS_POP);
	xtr_header_add(&w->out, misleads_version_1 ? XTR_FORMAT_VERSION : XTR_FIRST_FORMAT_VERSION);
	size_t start = block_start(&w->out);
	check_block_size(w, descriptors_pack(config->info, &w->out));
	finish_block(w, start,
		     &(struct block){ .type = BLOCK_DESCRIPTORS, .starts_segment = true });
	write_out(w);
	return w;
}

void xtr_writer_destroy(struct xtr_writer *w)
{
	if (!w)
		return;
	name_encoder_deinit(&w->names);
	column_writer_deinit(&w->sideband.columns);
	sample_encoder_deinit(&w->samples);
	buffer_deinit(&w->out);
	error_destroy(w->err);
	free(w);
}

static bool sample_segment_is_full(const struct xtr_writer *w)
{
	return w->tally.samples + w->sample_block.count - w->segment_start >=
		       w->config.segment_samples ||
	       w->samples.prefix_owners.count >= SEGMENT_STACK_PREFIXES ||
	       w->samples.dictionary_size >= MAX_DICTIONARY_SIZE / 2 ||
	       w->samples.columns.segment_size >= SEGMENT_SAMPLE_BYTES;
}

bool xtr_writer_add(struct xtr_writer *w, const struct decoded_record *decoded)
{
	const struct record *record = &decoded->record;
	if (unlikely(record->size > LARGEST_RECORD) && !w->err)
		w->err = error_new(ERR_UNSUPPORTED, "%s: a record is over the limit of %d MiB",
				   w->config.name, LARGEST_RECORD >> 20);
	if (unlikely(w->err))
		return false;
	struct block *block = &w->sample_block;
	if (record->type != RECORD_SAMPLE) {
		sideband_encode(&w->sideband, record, block->count);
		w->sideband_block.count++;
		return columns_pending_size(&w->sideband.columns) >= BLOCK_BYTES;
	}
	sample_encoder_add(&w->samples, decoded);
	w->sample_bytes += record->size + record->chain.size;
	block->min_time = block->count ? MIN(block->min_time, record->time) : record->time;
	block->max_time = MAX(block->max_time, record->time);
	const struct buffer *planes = w->samples.columns.planes;
	return ++block->count >= BLOCK_RECORDS || sample_segment_is_full(w) ||
	       planes[SAMPLE_BYTES].size + planes[SAMPLE_COUNTER].size >= BLOCK_BYTES;
}

static void add_name_block(struct xtr_writer *w)
{
	add_block(w, &w->name_block, &w->names.columns);
	if (w->names.columns.segment_size >= SEGMENT_OTHER_BYTES)
		name_encoder_end_segment(&w->names);
}

void xtr_writer_add_names(struct xtr_writer *w, const struct name_group *group)
{
	name_encoder_add(&w->names, group);
	w->name_block.count++;
	if (columns_pending_size(&w->names.columns) >= BLOCK_BYTES)
		add_name_block(w);
}

void xtr_writer_cover_nodes(struct xtr_writer *w, uint64_t stack_nodes)
{
	w->least_size = stack_limit_least_size(stack_nodes);
}

void xtr_writer_flush(struct xtr_writer *w)
{
	// In this order, a file that is cut anywhere has what its samples need.
	add_name_block(w);

	add_block(w, &w->sideband_block, &w->sideband.columns);
	w->sideband.last_place = w->sideband.last_time = 0;
	if (w->sideband.columns.segment_size >= SEGMENT_OTHER_BYTES)
		columns_end_segment(&w->sideband.columns);

	sample_encoder_flush(&w->samples);
	uint64_t lacking = w->least_size - MIN(w->least_size, w->size + w->out.size);
	w->samples.columns.least_size = MAX(w->sample_bytes / MAX_SAMPLE_INFLATION + 1, lacking);
	w->sample_bytes = 0;
	add_block(w, &w->sample_block, &w->samples.columns);
	if (sample_segment_is_full(w)) {
		sample_encoder_end_segment(&w->samples);
		w->segment_start = w->tally.samples;
	}
	write_out(w);
}

uint64_t xtr_writer_size(const struct xtr_writer *w)
{
	return w->size;
}

const struct error *xtr_writer_error(const struct xtr_writer *w)
{
	return w->err;
}

struct error *xtr_writer_finish(struct xtr_writer *w, const char *damage)
{
	xtr_writer_flush(w);
	size_t start = block_start(&w->out);
	buffer_add_text(&w->out, damage ?: "");
	finish_block(w, start, &(struct block){ .type = BLOCK_END });
	write_out(w);
	return TAKE(w->err);
}
