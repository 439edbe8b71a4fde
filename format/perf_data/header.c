#include "format/perf_data/header.h"

#include <inttypes.h>

struct file_section {
	uint64_t offset, size;
};

static struct file_section take_section(struct cursor *c)
{
	struct file_section section = { .offset = cursor_u64(c) };
	section.size = cursor_u64(c);
	return section;
}

/** Fails if any of the section lies beyond the file. */
static struct cursor open_section(const struct trace *trace, struct file_section section)
{
	struct span file = trace->input.file.bytes;
	struct cursor c = cursor_of(file.data, file.size, trace->info.events.big_endian);
	// Writers leave any offset in an empty section.
	cursor_bytes(&c, section.size ? section.offset : 0);
	return cursor_slice(&c, section.size);
}

static struct error *read_events(struct trace *trace, struct file_section section,
				 uint64_t entry_size)
{
	struct event_list *events = &trace->info.events;
	struct cursor c = open_section(trace, section);
	if (c.overrun)
		return error_new(ERR_CORRUPT, "cut short before the end of its list of events");
	if (entry_size < ATTR_SMALLEST_SIZE + PERF_SECTION_SIZE || c.left % entry_size)
		return error_new(ERR_CORRUPT,
				 "its list of events has entries of the impossible size %" PRIu64,
				 entry_size);
	// Sections that overlap would let a small file hold any number of ids.
	size_t room_for_ids = trace->input.file.bytes.size;
	while (c.left) {
		struct event *event;
		TRY(event_list_add(events, cursor_span(&c, 1, entry_size - PERF_SECTION_SIZE),
				   &event));
		struct cursor ids = open_section(trace, take_section(&c));
		if (ids.overrun || ids.left > room_for_ids)
			return error_new(ERR_CORRUPT, "the ids of event %u do not fit in the file",
					 event->index);
		room_for_ids -= ids.left;
		while (ids.left >= 8)
			event_list_add_id(events, event, cursor_u64(&ids));
	}
	return NULL;
}

/** The bitmap is an array of the writer's `long`, whose size shows only in where the bits are. */
static void read_bitmap(struct cursor c, struct perf_header *header)
{
	if (c.left < FEATURE_COUNT / 8)
		return;
	uint64_t first = load_u64(c.at, c.big_endian);
	bool narrow = c.big_endian && !(first & BIT(FEATURE_HOSTNAME)) &&
		      first >> 32 & (BIT(FEATURE_HOSTNAME) | BIT(FEATURE_BUILD_ID));
	unsigned width = narrow ? 32 : 64;
	uint64_t word = 0;
	for (unsigned bit = 0; bit < FEATURE_COUNT; bit++) {
		if (bit % width == 0)
			word = narrow ? cursor_u32(&c) : cursor_u64(&c);
		header->listed[bit] = word >> bit % width & 1;
	}
}

static void locate_features(struct trace *trace, struct cursor table, struct perf_header *header)
{
	unsigned listed = 0, lost = 0;
	size_t room = trace->input.file.bytes.size;
	for (unsigned bit = 0; bit < FEATURE_COUNT; bit++) {
		if (!header->listed[bit])
			continue;
		listed++;
		struct cursor body = open_section(trace, take_section(&table));
		if (table.overrun || body.overrun || body.left > room) {
			lost++;
			continue;
		}
		room -= body.left;
		header->features[bit] = (struct span){ body.at, body.left };
	}
	if (lost)
		trace_note_damage(trace,
				  "%u of its %u feature sections, which describe the machine, the "
				  "events and the binaries, are cut off",
				  lost, listed);
}

static struct error *locate_records(struct trace *trace, struct file_section data,
				    struct perf_header *header)
{
	struct span file = trace->input.file.bytes;
	struct cursor c = cursor_of(file.data, file.size, trace->info.events.big_endian);
	if (data.offset < PERF_PIPE_HEADER_SIZE)
		return error_new(ERR_CORRUPT, "its header does not say where the records are");
	if (!cursor_bytes(&c, data.offset))
		return error_new(ERR_CORRUPT, "cut short before its first record");
	header->records = (struct span){ c.at, c.left };
	// Without records the feature table comes next. No record's header is as small as an
	// offset.
	bool table_follows =
		c.left >= 8 && load_u64(c.at, c.big_endian) - 1 < MIN(file.size, UINT32_MAX);
	if (!data.size && !table_follows) {
		trace_note_damage(trace, "the recording was never finished, so its last moments, "
					 "event names and build ids are missing");
	} else if (data.size > c.left) {
		trace_note_damage(trace,
				  "cut short: %" PRIu64 " of %" PRIu64 " bytes of records are "
				  "missing, as are event names and build ids",
				  data.size - c.left, data.size);
	} else {
		header->records = cursor_span(&c, 1, data.size);
		locate_features(trace, c, header);
	}
	return NULL;
}

struct error *perf_header_read(struct trace *trace, struct perf_header *header)
{
	struct span file = trace->input.file.bytes;
	if (file.size < PERF_PIPE_HEADER_SIZE)
		return error_new(ERR_CORRUPT, "cut short inside its header");
	// The first version's magic does not show the byte order, but this small number always
	// does.
	bool big_endian = load_u64(file.data + 8, true) < load_u64(file.data + 8, false);
	uint64_t size = load_u64(file.data + 8, big_endian);
	trace->info.events.big_endian = big_endian;
	if (size == PERF_PIPE_HEADER_SIZE) {
		header->is_pipe = true;
		header->records = (struct span){ file.data + size, file.size - size };
		return NULL;
	}

	struct cursor c = open_section(trace, (struct file_section){ 0, size });
	cursor_bytes(&c, PERF_PIPE_HEADER_SIZE);
	uint64_t entry_size = cursor_u64(&c);
	struct file_section attrs = take_section(&c), data = take_section(&c);
	if (c.overrun)
		return error_new(ERR_CORRUPT, "cut short or damaged inside its header");
	struct cursor types = open_section(trace, take_section(&c));
	header->event_types = (struct span){ types.at, types.left };
	read_bitmap(c, header);
	TRY(read_events(trace, attrs, entry_size));
	return locate_records(trace, data, header);
}
