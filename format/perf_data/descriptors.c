#include "format/perf_data/descriptors.h"

#include <math.h>

#include "format/perf_data/features.h"
#include "format/perf_data/simpleperf.h"
#include "kernel/event_names.h"

enum {
	EVENT_TYPE_NAME_SIZE = 64
};

struct descriptor_scan {
	struct trace *trace;
	struct perf_header *header;
	struct simpleperf *simpleperf;	// or NULL
	struct hash_map tracepoint_ids; // by config
	VECTOR(const char *) tracepoint_names;
};

static void descriptor_scan_deinit(struct descriptor_scan *scan)
{
	simpleperf_destroy(scan->simpleperf);
	hash_map_deinit(&scan->tracepoint_ids);
	vector_deinit(&scan->tracepoint_names);
}

static struct error *read_attr(struct event_list *events, struct cursor *c)
{
	uint32_t size = c->left >= 8 ? load_u32(c->at + 4, c->big_endian) : 0;
	struct span attr = cursor_span(c, 1, size ?: ATTR_SMALLEST_SIZE);
	if (c->overrun)
		return error_new(ERR_CORRUPT, "an event's attr is larger than its record");
	struct event *event;
	TRY(event_list_add(events, attr, &event));
	while (c->left >= 8)
		event_list_add_id(events, event, cursor_u64(c));
	return NULL;
}

/** Old perf lists names by config alone, which tells only tracepoints apart. */
static void read_event_type(struct descriptor_scan *scan, struct cursor *c)
{
	uint64_t config = cursor_u64(c);
	struct span text = cursor_span(c, 1, MIN(c->left, EVENT_TYPE_NAME_SIZE));
	vector_push(&scan->tracepoint_names, perf_text_copy(&scan->trace->info.events.arena, text));
	hash_map_set(&scan->tracepoint_ids, config, 0, scan->tracepoint_names.count);
}

static void read_event_update(struct event_list *events, struct cursor *c)
{
	uint64_t kind = cursor_u64(c);
	const struct event *found = event_list_find(events, cursor_u64(c));
	if (c->overrun || (!found && events->all.count != 1))
		return;
	struct event *event = events->all.items[found ? found->index : 0];
	if (kind == EVENT_UPDATE_UNIT) {
		event->unit = perf_text_copy(&events->arena, (struct span){ c->at, c->left });
	} else if (kind == EVENT_UPDATE_NAME) {
		event->name = perf_text_copy(&events->arena, (struct span){ c->at, c->left });
	} else if (kind == EVENT_UPDATE_SCALE) {
		uint64_t bits = cursor_u64(c);
		memcpy(&event->scale, &bits, sizeof(bits));
		if (!isfinite(event->scale))
			event->scale = 0;
	}
}

static void read_piped_feature(struct descriptor_scan *scan, uint64_t bit, struct span body)
{
	// A feature without a body marks the end of the features, whatever its number.
	bool is_flag = bit == FEATURE_BRANCH_STACK || bit == FEATURE_STAT;
	if (bit < FEATURE_COUNT && (body.size || is_flag))
		scan->header->features[bit] = body;
}

static struct error *see_record(struct descriptor_scan *scan, const struct raw_record *raw)
{
	struct trace_info *info = &scan->trace->info;
	bool big_endian = info->events.big_endian;
	struct cursor c = cursor_of(raw->bytes + RECORD_HEADER_SIZE, raw->size - RECORD_HEADER_SIZE,
				    big_endian);
	// perf compresses no descriptor, and those of a forged file could fill any memory.
	switch (raw->chunk ? 0 : raw->type) {
	case RECORD_HEADER_ATTR:
		return scan->header->is_pipe ? read_attr(&info->events, &c) : NULL;
	case RECORD_HEADER_EVENT_TYPE:
		read_event_type(scan, &c);
		break;
	case RECORD_HEADER_TRACING_DATA: {
		uint32_t size = cursor_u32(&c);
		// The data follows perf's record, and is inside simpleperf's.
		if (raw->size - load_u16(raw->bytes + 6, big_endian) == size)
			cursor_bytes(&c, c.left - size);
		read_piped_feature(scan, FEATURE_TRACING_DATA, cursor_span(&c, size, 1));
		break;
	}
	case RECORD_HEADER_BUILD_ID:
		c.overrun = !perf_build_id_read(info, (struct span){ raw->bytes, raw->size });
		break;
	case RECORD_HEADER_FEATURE: {
		uint64_t bit = cursor_u64(&c);
		read_piped_feature(scan, bit, (struct span){ c.at, c.left });
		break;
	}
	case RECORD_EVENT_UPDATE:
		read_event_update(&info->events, &c);
		break;
	default:
		c.overrun = scan->simpleperf && !simpleperf_see_record(scan->simpleperf, raw);
	}
	if (c.overrun)
		trace_note_damage(scan->trace, "a descriptor record of type %u is malformed",
				  raw->type);
	return NULL;
}

static bool ends_start_up(uint32_t type)
{
	return type == RECORD_FINISHED_INIT || type == RECORD_SAMPLE || type == RECORD_COMPRESSED ||
	       type == RECORD_COMPRESSED2;
}

static struct error *see_records(struct descriptor_scan *scan, struct span records)
{
	if (!records.size)
		return NULL;
	CLEANUP(record_stream_deinit) struct record_stream stream;
	record_stream_init(&stream, &scan->trace->input.file, records,
			   scan->trace->info.events.big_endian);
	stream.skips_compressed = !scan->simpleperf;
	bool to_the_end = scan->header->is_pipe || scan->simpleperf;
	for (struct raw_record raw; record_stream_next(&stream, &raw);) {
		if (!to_the_end && ends_start_up(raw.type))
			break;
		if (raw.type != RECORD_SAMPLE || scan->simpleperf)
			TRY(see_record(scan, &raw));
		record_stream_release(&stream);
	}
	return NULL;
}

static void name_tracepoints(struct trace_info *info)
{
	bool any_unnamed = false;
	vector_for_each(event, &info->events.all)
		any_unnamed |= !(*event)->name;
	if (!any_unnamed || !info->tracing_data.size)
		return;
	// A fault in the formats is reported when the trace parses them for itself.
	CLEANUP(tracepoints_deinit) struct tracepoints formats = { 0 };
	error_destroy(tracepoints_parse(&formats, info->tracing_data));
	vector_for_each(event, &info->events.all) {
		const struct tracepoint *format = tracepoints_find(&formats, *event);
		if (format && !(*event)->name) {
			AUTO_FREE char *name =
				mem_printf("%.255s:%.255s", format->system, format->name);
			(*event)->name = arena_strdup(&info->events.arena, name);
		}
	}
}

static void name_the_rest(struct descriptor_scan *scan)
{
	struct event_list *events = &scan->trace->info.events;
	struct span types = scan->header->event_types;
	for (struct cursor c = cursor_of(types.data, types.size, events->big_endian); c.left;)
		read_event_type(scan, &c);
	vector_for_each(item, &events->all) {
		struct event *event = *item;
		uint32_t id = hash_map_get(&scan->tracepoint_ids, event->attr.config, 0);
		if (!event->name && id && event->attr.type == PERF_TYPE_TRACEPOINT)
			event->name = scan->tracepoint_names.items[id - 1];
		if (!event->name) {
			AUTO_FREE char *name = event_default_name(&event->attr);
			event->name = arena_strdup(&events->arena, name);
		}
	}
}

/** Stack copies cannot be unwound without it, and perf's choice of registers gives it away. */
static const char *arch_from_registers(const struct event_list *events)
{
	vector_for_each(event, &events->all) {
		uint64_t mask = (*event)->attr.sample_regs_user;
		if (mask == 0xff0fff)
			return "x86_64";
		if ((mask & ~BIT(46)) == BIT(33) - 1) // with or without SVE's vector granule
			return "aarch64";
	}
	return NULL;
}

/** simpleperf is told by what it leaves out, since its early versions add nothing to the header. */
static bool may_be_simpleperf(const struct perf_header *header)
{
	return !header->is_pipe &&
	       (!header->listed[FEATURE_HOSTNAME] || header->listed[FEATURE_SIMPLEPERF_META_INFO]);
}

struct error *perf_descriptors_read(struct trace *trace, struct perf_header *header)
{
	CLEANUP(descriptor_scan_deinit)
	struct descriptor_scan scan = { .trace = trace, .header = header };
	if (may_be_simpleperf(header))
		scan.simpleperf = simpleperf_create(trace);
	TRY(see_records(&scan, header->features[FEATURE_SIMPLEPERF_INIT_MAP]));
	TRY(see_records(&scan, header->records));
	if (!trace->info.events.all.count)
		return error_new(ERR_CORRUPT, "it describes no event%s",
				 header->is_pipe ? ", and may be cut short" : "");
	perf_features_read(trace, header);
	if (scan.simpleperf)
		simpleperf_read_features(scan.simpleperf, header);
	trace->info.arch = trace->info.arch ?: arch_from_registers(&trace->info.events);
	name_tracepoints(&trace->info);
	name_the_rest(&scan);
	return NULL;
}
