/*
 * pprof's profile.proto, made from the profile's totals. A message's fields may come in any order,
 * so each location and function is written when it is first needed, and the strings last.
 */
#include "convert/code_kind.h"
#include "convert/outputs/protobuf.h"
#include "convert/overview.h"
#include "convert/writers.h"

/* The field numbers of profile.proto. */
// clang-format off
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
	PROFILE_STRING, PROFILE_TIME_NS = 9, PROFILE_DURATION_NS, PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_SAMPLE_TYPE,

	VALUE_TYPE_NAME = 1, VALUE_TYPE_UNIT,
	SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL,
	LABEL_KEY = 1, LABEL_TEXT,
	MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_FILE_OFFSET, MAPPING_FILE,
	MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES,
	LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE,
	LINE_FUNCTION = 1, LINE_NUMBER,
	FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE,
};
// clang-format on

/* A binary has one mapping, however many processes ran it, so that their locations are shared. */
struct dso_mapping {
	bool used;
	uint64_t lowest, highest; // of its frames' addresses
	uint64_t self_samples;
	const struct mapping *mapping; // the first that holds `lowest`, for a binary with offsets
};

/* A location is a real frame with those inlined into it. */
struct stack_step {
	uint32_t location_id;
	uint32_t caller_stack_id;
};

struct label_range {
	size_t start, size;
};

struct pprof {
	const struct profile *profile;
	struct stream *stream;
	struct overview overview;
	struct string_pool strings; // its ids are indexes into the string table
	struct hash_map function_ids;
	struct dso_mapping *mappings; // by dso id, which is the mapping's id too
	struct stack_step *steps;     // by stack id; zero until needed
	uint32_t *location_ids;	      // by the id of a location's innermost frame
	uint32_t location_count;
	struct buffer message, field, locations;
	struct buffer labels;
	struct label_range *label_ranges; // by comm id; empty until needed
};

static void add_text(struct pprof *p, struct buffer *out, unsigned field, const char *text)
{
	protobuf_add_integer(out, field, string_pool_add(&p->strings, text));
}

static void end_message(struct pprof *p, unsigned field, struct buffer *message)
{
	protobuf_move(&p->stream->buffer, field, message);
	stream_drain(p->stream);
}

static void add_sample_type(struct pprof *p, const char *name, const char *unit)
{
	add_text(p, &p->message, VALUE_TYPE_NAME, name);
	add_text(p, &p->message, VALUE_TYPE_UNIT, unit);
	end_message(p, PROFILE_SAMPLE_TYPE, &p->message);
}

static void add_description(struct pprof *p, const struct conversion *conversion)
{
	struct buffer *out = &p->stream->buffer;
	vector_for_each(event, &p->overview.events) {
		AUTO_FREE char *counted = mem_printf("%s_samples", (*event)->label);
		add_sample_type(p, counted, "count");
		add_sample_type(p, (*event)->label,
				strcmp((*event)->unit, "events") ? (*event)->unit : "count");
	}
	if (p->overview.events.count)
		add_text(p, out, PROFILE_DEFAULT_SAMPLE_TYPE, p->overview.events.items[0]->label);
	else
		add_sample_type(p, "samples", "count"); // pprof wants at least one
	vector_for_each(trace, &p->profile->traces)
		if (shown_command(conversion, trace))
			add_text(p, out, PROFILE_COMMENT, trace->command);
	vector_for_each(caveat, &p->overview.caveats)
		add_text(p, out, PROFILE_COMMENT, *caveat);

	uint64_t duration_ns = 0;
	vector_for_each(trace, &p->profile->traces)
		duration_ns += trace->last_time - trace->first_time;
	// In whole milliseconds, which is all that a database keeps.
	protobuf_add_integer(out, PROFILE_TIME_NS,
			     p->profile->traces.items[1].started_at_ns / NS_PER_MS * NS_PER_MS);
	protobuf_add_integer(out, PROFILE_DURATION_NS, duration_ns);
}

/** To pprof, 0 is no address. */
static uint64_t address_of(const struct profile *profile, const struct frame_row *frame)
{
	return profile_is_runtime(profile, frame->dso_id) ? 0 : frame->address;
}

static void find_mappings(struct pprof *p)
{
	const struct profile *profile = p->profile;
	vector_for_each(frame, &profile->frames) {
		if (!profile_has_row(profile, TABLE_FRAMES, frame - profile->frames.items))
			continue;
		struct dso_mapping *m = &p->mappings[frame->dso_id];
		uint64_t address = address_of(profile, frame);
		m->lowest = m->used ? MIN(m->lowest, address) : address;
		m->highest = MAX(m->highest, address);
		m->used = frame->dso_id;
	}
	vector_for_each(map, &profile->tasks.maps) {
		struct dso_mapping *m = &p->mappings[map->dso_id];
		const struct mapping *mapping = &map->mapping;
		enum binary_kind kind = profile->dsos.items[map->dso_id].kind;
		if (m->used && !m->mapping &&
		    profile_has_row(profile, TABLE_MAPS, map - profile->tasks.maps.items) &&
		    (kind == BINARY_FILE || kind == BINARY_VDSO) &&
		    m->lowest - mapping->file_offset < mapping->end - mapping->start)
			m->mapping = mapping;
	}
	vector_for_each(total, &profile->stack_totals) {
		uint32_t frame_id = profile->stacks.items[total->stack_id].frame_id;
		p->mappings[profile->frames.items[frame_id].dso_id].self_samples +=
			total->weight.samples;
	}
}

static uint64_t mapped_address(const struct dso_mapping *m, uint64_t address)
{
	return m->mapping ? address - m->mapping->file_offset + m->mapping->start : address;
}

static void add_mapping(struct pprof *p, uint32_t dso_id)
{
	const struct dso_row *dso = &p->profile->dsos.items[dso_id];
	const struct dso_mapping *m = &p->mappings[dso_id];
	struct mapping range = m->mapping ? *m->mapping : (struct mapping){ .start = m->lowest };
	AUTO_BUFFER build_id = { 0 };
	buffer_add_hex_bytes(&build_id, dso->build_id.bytes, dso->build_id.size);

	struct buffer *out = &p->message;
	protobuf_add_integer(out, MAPPING_ID, dso_id);
	protobuf_add_integer(out, MAPPING_START, range.start);
	protobuf_add_integer(out, MAPPING_LIMIT, MAX(range.end, mapped_address(m, m->highest) + 1));
	protobuf_add_integer(out, MAPPING_FILE_OFFSET, range.file_offset);
	add_text(p, out, MAPPING_FILE, dso->path);
	add_text(p, out, MAPPING_BUILD_ID, buffer_text(&build_id));
	// Else pprof would take names from whatever is at that path on the reader's machine.
	protobuf_add_integer(out, MAPPING_HAS_FUNCTIONS, true);
	for (unsigned field = MAPPING_HAS_FILES; field <= MAPPING_HAS_INLINES; field++)
		protobuf_add_integer(out, field, dso->quality == NAMES_LINES);
	end_message(p, PROFILE_MAPPING, out);
}

/* pprof takes the first mapping for the main program. */
static void add_mappings(struct pprof *p)
{
	uint32_t main_id = 0;
	for (uint32_t id = 1; id < p->profile->dsos.count; id++)
		if (p->mappings[id].used && p->profile->dsos.items[id].kind == BINARY_FILE &&
		    code_kind_of(p->profile, id, false) == CODE_PROGRAM &&
		    (!main_id || p->mappings[id].self_samples > p->mappings[main_id].self_samples))
			main_id = id;
	if (main_id)
		add_mapping(p, main_id);
	for (uint32_t id = 1; id < p->profile->dsos.count; id++)
		if (p->mappings[id].used && id != main_id)
			add_mapping(p, id);
}

/* To pprof, a function's code in another file is another function. */
static uint32_t function_of(struct pprof *p, const struct frame_row *frame)
{
	uint32_t file = string_pool_add(&p->strings, frame->file);
	uint32_t *id = hash_map_slot(&p->function_ids, frame->symbol_id, file);
	if (!*id) {
		const struct symbol_row *symbol = &p->profile->symbols.items[frame->symbol_id];
		*id = p->function_ids.count;
		protobuf_add_integer(&p->field, FUNCTION_ID, *id);
		add_text(p, &p->field, FUNCTION_NAME, symbol_label(symbol));
		add_text(p, &p->field, FUNCTION_SYSTEM_NAME, symbol->linkage_name);
		protobuf_add_integer(&p->field, FUNCTION_FILE, file);
		end_message(p, PROFILE_FUNCTION, &p->field);
	}
	return *id;
}

static void add_line(struct pprof *p, const struct frame_row *frame)
{
	if (!frame->symbol_id)
		return;
	uint32_t function_id = function_of(p, frame);
	protobuf_add_integer(&p->field, LINE_FUNCTION, function_id);
	protobuf_add_integer(&p->field, LINE_NUMBER, frame->line);
	protobuf_move(&p->message, LOCATION_LINE, &p->field);
}

static struct stack_step find_step(struct pprof *p, uint32_t stack_id)
{
	const struct stack_row *stacks = p->profile->stacks.items;
	uint32_t *id = &p->location_ids[stacks[stack_id].frame_id];
	const struct frame_row *frame;
	do {
		frame = &p->profile->frames.items[stacks[stack_id].frame_id];
		stack_id = stacks[stack_id].parent_id;
		if (!*id)
			add_line(p, frame);
	} while (frame->inlined && stack_id);

	if (!*id) {
		*id = ++p->location_count;
		protobuf_add_integer(&p->message, LOCATION_ID, *id);
		protobuf_add_integer(&p->message, LOCATION_MAPPING, frame->dso_id);
		protobuf_add_integer(
			&p->message, LOCATION_ADDRESS,
			mapped_address(&p->mappings[frame->dso_id], address_of(p->profile, frame)));
		end_message(p, PROFILE_LOCATION, &p->message);
	}
	return (struct stack_step){ *id, stack_id };
}

static void add_label(struct pprof *p, const char *key, const char *text)
{
	if (!text || !*text)
		return;
	add_text(p, &p->field, LABEL_KEY, key);
	add_text(p, &p->field, LABEL_TEXT, text);
	protobuf_move(&p->labels, SAMPLE_LABEL, &p->field);
}

/* Ids are text, since pprof shows a number as a quantity. */
static void add_id_label(struct pprof *p, const char *key, int32_t id)
{
	AUTO_FREE char *text = id == NO_ID ? NULL : mem_printf("%d", id);
	add_label(p, key, text);
}

static void make_labels(struct pprof *p, uint32_t comm_id)
{
	const struct task_history *tasks = &p->profile->tasks;
	const struct comm_row *comm = &tasks->comms.items[comm_id];
	const struct thread_row *thread = &tasks->threads.items[comm->thread_id];
	const struct process_row *process = &tasks->processes.items[thread->process_id];
	add_label(p, "thread", comm->comm);
	add_id_label(p, "tid", thread->tid);
	add_label(p, "process", process->name);
	add_id_label(p, "pid", thread->pid);
	add_label(p, "host", p->profile->traces.items[process->trace_id].hostname);
}

static void add_sample(struct pprof *p, const struct stack_total *total)
{
	for (uint32_t id = total->stack_id; id; id = p->steps[id].caller_stack_id) {
		if (!p->steps[id].location_id)
			p->steps[id] = find_step(p, id);
		buffer_add_varint(&p->locations, p->steps[id].location_id);
	}
	protobuf_move(&p->message, SAMPLE_LOCATIONS, &p->locations);

	size_t index = p->overview.event_index[total->event_id];
	buffer_add_repeated(&p->field, 0, 2 * index);
	buffer_add_varint(&p->field, total->weight.samples);
	buffer_add_varint(&p->field, total->weight.period);
	buffer_add_repeated(&p->field, 0, 2 * (p->overview.events.count - 1 - index));
	protobuf_move(&p->message, SAMPLE_VALUES, &p->field);

	struct label_range *range = &p->label_ranges[total->comm_id];
	if (total->comm_id && !range->size) {
		range->start = p->labels.size;
		make_labels(p, total->comm_id);
		range->size = p->labels.size - range->start;
	}
	if (range->size)
		buffer_add(&p->message, p->labels.data + range->start, range->size);
	end_message(p, PROFILE_SAMPLE, &p->message);
}

static void add_strings(struct pprof *p)
{
	for (uint32_t id = 0; id <= p->strings.strings.count; id++) {
		protobuf_add_bytes(&p->stream->buffer, PROFILE_STRING,
				   string_pool_span(&p->strings, id));
		stream_drain(p->stream);
	}
}

static void pprof_deinit(struct pprof *p)
{
	overview_deinit(&p->overview);
	string_pool_deinit(&p->strings);
	hash_map_deinit(&p->function_ids);
	free(p->mappings);
	free(p->steps);
	free(p->location_ids);
	free(p->label_ranges);
	buffer_deinit(&p->message);
	buffer_deinit(&p->field);
	buffer_deinit(&p->locations);
	buffer_deinit(&p->labels);
}

struct error *pprof_write(struct conversion *conversion)
{
	TRY(conversion_observe(conversion, NAME_AT_END, NULL));
	const struct profile *profile = &conversion->profile;
	CLEANUP(pprof_deinit)
	struct pprof p = {
		.profile = profile,
		.stream = &conversion->stream,
		.mappings = NEW_ARRAY(struct dso_mapping, profile->dsos.count),
		.steps = NEW_ARRAY(struct stack_step, profile->stacks.count),
		.location_ids = NEW_ARRAY(uint32_t, profile->frames.count),
		.label_ranges = NEW_ARRAY(struct label_range, profile->tasks.comms.count),
	};
	overview_init(&p.overview, conversion);
	add_description(&p, conversion);
	find_mappings(&p);
	add_mappings(&p);
	for (size_t id = 1; id < profile->stack_totals.count; id++)
		add_sample(&p, &profile->stack_totals.items[id]);
	add_strings(&p);
	return NULL;
}
