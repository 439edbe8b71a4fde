#include "format/perf_data/writer.h"

#include "format/perf_data/feature_writer.h"
#include "kernel/record_builder.h"

enum {
	ROUND_SIZE = 256 << 10, // readers hold two rounds
	LARGEST_RECORD = 65528,
	// In a pipe, perf up to 6.5 takes every attr to be the size of its own.
	PIPE_ATTR_SIZE = 128,
	// perf 6.1 stops at any later feature in a pipe. It marks the end of the features with this
	// number, which we do not, since later versions take it for a feature.
	PIPE_FEATURE_COUNT = 32,
};

struct mapped_id {
	struct listed_build_id listed;
	bool ambiguous; // different builds were mapped from the path
};

struct perf_writer {
	const struct trace *trace;
	const struct event_list *events;
	struct stream *stream;
	struct buffer *out; // the stream's
	bool as_pipe, big_endian;
	uint32_t attr_size;

	uint64_t sent; // bytes that have left the buffer
	uint64_t attrs_at, data_at, round_at;
	uint64_t first_sample_time, last_sample_time;
	bool has_auxtrace;
	VECTOR(uint64_t) auxtrace_offsets;
	struct string_pool paths;	     // that have a build id
	VECTOR(struct mapped_id) mapped_ids; // those that the trace does not list, by path id
	struct buffer header;
};

static uint64_t position(const struct perf_writer *w)
{
	return w->sent + w->out->size;
}

static void drain(struct perf_writer *w)
{
	uint64_t at = position(w);
	stream_drain(w->stream);
	w->sent = at - w->out->size;
}

static void add_section(const struct perf_writer *w, struct buffer *out, uint64_t offset,
			uint64_t size)
{
	buffer_add_u64(out, offset, w->big_endian);
	buffer_add_u64(out, size, w->big_endian);
}

static size_t start_record(const struct perf_writer *w, uint32_t type)
{
	return record_build_start(&(struct record_builder){ w->out, w->events }, type, 0);
}

/** Takes the record back, and returns false, if it has grown too large. */
static bool finish_record(const struct perf_writer *w, size_t start)
{
	if (w->out->size - start > LARGEST_RECORD) {
		w->out->size = start;
		return false;
	}
	record_build_finish(&(struct record_builder){ w->out, w->events }, start, NO_ID, NO_ID);
	return true;
}

static void add_ids(const struct perf_writer *w, const struct event *event)
{
	vector_for_each(id, &event->ids)
		buffer_add_u64(w->out, *id, w->big_endian);
}

static void add_event_update(const struct perf_writer *w, const struct event *event,
			     enum event_update_kind kind, const char *text)
{
	size_t start = start_record(w, RECORD_EVENT_UPDATE);
	buffer_add_u64(w->out, kind, w->big_endian);
	buffer_add_u64(w->out, event->ids.items[0], w->big_endian);
	if (text) {
		buffer_add(w->out, text, strlen(text) + 1);
	} else {
		uint64_t bits;
		memcpy(&bits, &event->scale, sizeof(bits));
		buffer_add_u64(w->out, bits, w->big_endian);
	}
	finish_record(w, start);
}

static void add_event_updates(const struct perf_writer *w)
{
	vector_for_each(item, &w->events->all) {
		const struct event *event = *item;
		if (!event->ids.count)
			continue;
		if (event->unit)
			add_event_update(w, event, EVENT_UPDATE_UNIT, event->unit);
		if (event->scale != 0)
			add_event_update(w, event, EVENT_UPDATE_SCALE, NULL);
		if (w->as_pipe)
			add_event_update(w, event, EVENT_UPDATE_NAME, event->name);
	}
}

static void start_file(struct perf_writer *w)
{
	w->sent = PERF_FILE_HEADER_SIZE;
	vector_for_each(event, &w->events->all)
		add_ids(w, *event);
	w->attrs_at = position(w);
	uint64_t ids_at = PERF_FILE_HEADER_SIZE;
	vector_for_each(event, &w->events->all) {
		perf_attr_write(w->out, w->events, *event, w->attr_size);
		add_section(w, w->out, ids_at, 8 * (*event)->ids.count);
		ids_at += 8 * (*event)->ids.count;
	}
	w->data_at = position(w);
}

/** Those that depend on the records, or on where they are, and not on the descriptors alone. */
static bool is_own_feature(unsigned bit)
{
	return bit == FEATURE_TRACING_DATA || bit == FEATURE_BUILD_ID || bit == FEATURE_AUXTRACE ||
	       bit == FEATURE_SAMPLE_TIME || bit == FEATURE_DIR_FORMAT || bit == FEATURE_COMPRESSED;
}

static struct error *add_piped_features(const struct perf_writer *w)
{
	for (unsigned bit = 1; bit < PIPE_FEATURE_COUNT; bit++) {
		// Only its exact size tells which parts the topology has, and a record loses that.
		if (is_own_feature(bit) || bit == FEATURE_CPU_TOPOLOGY)
			continue;
		size_t start = start_record(w, RECORD_HEADER_FEATURE);
		buffer_add_u64(w->out, bit, w->big_endian);
		if (!perf_feature_write(w->out, &w->trace->info, bit, w->attr_size))
			w->out->size = start;
		else if (!finish_record(w, start) && bit == FEATURE_VERSION &&
			 w->trace->info.properties.count)
			return error_hint(
				error_new(
					ERR_UNSUPPORTED,
					"the trace's properties and selection are too large for the pipe form"),
				"write to a file");
	}
	return NULL;
}

static struct error *start_pipe(struct perf_writer *w)
{
	const struct trace_info *info = &w->trace->info;
	w->attr_size = MAX(w->attr_size, PIPE_ATTR_SIZE);
	add_section(w, w->out, PERF_MAGIC, PERF_PIPE_HEADER_SIZE);
	vector_for_each(event, &w->events->all) {
		size_t start = start_record(w, RECORD_HEADER_ATTR);
		perf_attr_write(w->out, w->events, *event, w->attr_size);
		add_ids(w, *event);
		if (!finish_record(w, start))
			return error_hint(error_new(ERR_UNSUPPORTED,
						    "event '%s' has too many ids for the pipe form",
						    (*event)->name),
					  "write to a file");
	}
	TRY(add_piped_features(w));
	AUTO_BUFFER tracing = { 0 };
	perf_tracing_data_write(&tracing, info);
	if (tracing.size) {
		size_t start = start_record(w, RECORD_HEADER_TRACING_DATA);
		buffer_add_u32(w->out, ALIGN_UP(tracing.size, 8), w->big_endian);
		finish_record(w, start);
		buffer_add_span(w->out, buffer_span(&tracing));
		buffer_add_repeated(w->out, 0, -tracing.size % 8);
	}
	vector_for_each(listed, &info->build_ids)
		perf_build_id_write(w->out, listed, RECORD_HEADER_BUILD_ID, w->big_endian);
	return NULL;
}

struct error *perf_writer_create(const struct trace *trace, struct stream *stream, bool as_pipe,
				 struct perf_writer **result)
{
	const struct event_list *events = &trace->info.events;
	if (!events->all.count)
		return error_new(ERR_UNSUPPORTED, "perf.data cannot hold a trace without events");
	CLEANUP(perf_writer_destroy_at) struct perf_writer *w = NEW(struct perf_writer);
	*w = (struct perf_writer){ .trace = trace,
				   .events = events,
				   .stream = stream,
				   .out = &stream->buffer,
				   .as_pipe = as_pipe,
				   .big_endian = events->big_endian,
				   .attr_size = perf_attr_size(events) };
	vector_for_each(listed, &trace->info.build_ids)
		string_pool_add(&w->paths, listed->path);
	if (as_pipe)
		TRY(start_pipe(w));
	else
		start_file(w);
	add_event_updates(w);
	*result = TAKE(w);
	return NULL;
}

void perf_writer_destroy(struct perf_writer *w)
{
	if (!w)
		return;
	vector_deinit(&w->auxtrace_offsets);
	string_pool_deinit(&w->paths);
	vector_deinit(&w->mapped_ids);
	buffer_deinit(&w->header);
	free(w);
}

/** A mapping that has only an inode gets the build id of the file that its names came from. */
static void note_mapping(struct perf_writer *w, const struct record *record)
{
	struct mmap_record mmap;
	if (record_cpumode(record) != PERF_RECORD_MISC_USER || !record_decode_mmap(record, &mmap) ||
	    mmap.file.build_id.size || mmap.file.path[0] != '/')
		return;
	const struct stored_names *names = name_store_find(&w->trace->names, &mmap.file);
	if (!names || !names->build_id.size || names->quality < NAMES_EXPORTS_ONLY)
		return;
	size_t known = w->paths.strings.count;
	uint32_t path = string_pool_add(&w->paths, mmap.file.path);
	struct mapped_id *id = vector_at(&w->mapped_ids, path);
	if (path <= known) {
		id->ambiguous |= !build_id_equal(&id->listed.build_id, &names->build_id);
		return;
	}
	id->listed = (struct listed_build_id){ string_pool_text(&w->paths, path), names->build_id,
					       NO_ID, PERF_RECORD_MISC_USER };
	if (w->as_pipe)
		perf_build_id_write(w->out, &id->listed, RECORD_HEADER_BUILD_ID, w->big_endian);
}

static bool is_rewritten(const struct record *record)
{
	struct cursor c = record_body(record);
	return record_type_is_gap(record->type) || perf_record_is_container(record->type) ||
	       (record->type == RECORD_EVENT_UPDATE && cursor_u64(&c) < EVENT_UPDATE_CPUS);
}

/** Old perf left some of its own records unaligned, and the newest stops at them. */
static void align_user_record(const struct perf_writer *w, const struct record *record)
{
	if (record->type >= RECORD_FIRST_USER_TYPE && record->type != RECORD_AUXTRACE)
		finish_record(w, w->out->size - record->size);
}

static void end_round(struct perf_writer *w)
{
	finish_record(w, start_record(w, RECORD_FINISHED_ROUND));
	w->round_at = position(w);
	drain(w);
}

bool perf_writer_add(struct perf_writer *w, const struct record *record)
{
	if (likely(record->type == RECORD_SAMPLE)) {
		w->first_sample_time = w->first_sample_time ?: record->time;
		w->last_sample_time = MAX(w->last_sample_time, record->time);
	} else if (record->type == RECORD_MMAP || record->type == RECORD_MMAP2) {
		note_mapping(w, record);
	} else if (record->type >= RECORD_FIRST_USER_TYPE) {
		if (is_rewritten(record))
			return true;
		if (record->type > RECORD_FINISHED_INIT)
			return false;
		w->has_auxtrace |= record->type == RECORD_AUXTRACE_INFO;
		if (record->type == RECORD_AUXTRACE)
			vector_push(&w->auxtrace_offsets, position(w));
	}
	buffer_add(w->out, record->bytes, record->size);
	if (unlikely(record->size % 8))
		align_user_record(w, record);
	if (unlikely(position(w) - w->round_at >= ROUND_SIZE))
		end_round(w);
	return true;
}

static bool add_feature(const struct perf_writer *w, struct buffer *out, unsigned bit)
{
	const struct trace_info *info = &w->trace->info;
	size_t start = out->size;
	if (!is_own_feature(bit))
		return perf_feature_write(out, info, bit, w->attr_size);
	if (bit == FEATURE_TRACING_DATA) {
		perf_tracing_data_write(out, info);
	} else if (bit == FEATURE_BUILD_ID) {
		vector_for_each(listed, &info->build_ids)
			perf_build_id_write(out, listed, 0, w->big_endian);
		vector_for_each(id, &w->mapped_ids)
			if (id->listed.path && !id->ambiguous)
				perf_build_id_write(out, &id->listed, 0, w->big_endian);
	} else if (bit == FEATURE_AUXTRACE && w->has_auxtrace) {
		buffer_add_u64(out, w->auxtrace_offsets.count, w->big_endian);
		vector_for_each(offset, &w->auxtrace_offsets)
			add_section(w, out, *offset, PERF_AUXTRACE_SIZE);
	} else if (bit == FEATURE_SAMPLE_TIME && w->first_sample_time) {
		add_section(w, out, w->first_sample_time, w->last_sample_time);
	}
	return out->size > start;
}

/** Writes the table and the sections, and sets their bits. */
static void add_features(const struct perf_writer *w, uint64_t bitmap[FEATURE_COUNT / 64])
{
	AUTO_BUFFER bodies = { 0 };
	size_t starts[FEATURE_COUNT + 1] = { 0 }, count = 0;
	for (unsigned bit = 1; bit < FEATURE_COUNT; bit++) {
		if (!add_feature(w, &bodies, bit))
			continue;
		bitmap[bit / 64] |= BIT(bit % 64);
		starts[++count] = bodies.size;
	}
	uint64_t bodies_at = position(w) + count * PERF_SECTION_SIZE;
	for (size_t i = 0; i < count; i++)
		add_section(w, w->out, bodies_at + starts[i], starts[i + 1] - starts[i]);
	buffer_add_span(w->out, buffer_span(&bodies));
}

struct span perf_writer_finish(struct perf_writer *w)
{
	// Also for a trace without records, where a size of 0 would mean an unfinished file.
	end_round(w);
	if (w->as_pipe)
		return (struct span){ 0 };

	struct buffer *header = &w->header;
	add_section(w, header, PERF_MAGIC, PERF_FILE_HEADER_SIZE);
	buffer_add_u64(header, w->attr_size + PERF_SECTION_SIZE, w->big_endian);
	add_section(w, header, w->attrs_at, w->data_at - w->attrs_at);
	add_section(w, header, w->data_at, position(w) - w->data_at);
	add_section(w, header, 0, 0); // event types, which are obsolete
	uint64_t bitmap[FEATURE_COUNT / 64] = { 0 };
	add_features(w, bitmap);
	for (size_t i = 0; i < ARRAY_SIZE(bitmap); i++)
		buffer_add_u64(header, bitmap[i], w->big_endian);
	return buffer_span(header);
}
