#include "format/perf_data/features.h"

const char *perf_text_copy(struct arena *arena, struct span text)
{
	size_t length = text.size ? strnlen((const char *)text.data, text.size) : 0;
	return length ? arena_copy(arena, text.data, MIN(length, MAX_NAME_SIZE)) : NULL;
}

static const char *take_text(struct cursor *c, struct arena *arena)
{
	return perf_text_copy(arena, cursor_span(c, cursor_u32(c), 1));
}

/** The first perf that listed build ids had no pid field, so all else lies four bytes earlier. */
static bool lacks_pid(struct span record)
{
	enum {
		OLD_PATH_AT = 32
	};
	return record.size > OLD_PATH_AT && (record.size - OLD_PATH_AT) % 64 == 0 &&
	       (record.data[OLD_PATH_AT] == '/' || record.data[OLD_PATH_AT] == '[');
}

bool perf_build_id_read(struct trace_info *info, struct span record)
{
	struct cursor c = cursor_of(record.data, record.size, info->events.big_endian);
	cursor_u32(&c);
	uint16_t misc = cursor_u16(&c);
	cursor_u16(&c);
	struct listed_build_id listed = { .cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK };
	listed.pid = lacks_pid(record) ? NO_ID : (int32_t)cursor_u32(&c);
	const uint8_t *id = cursor_bytes(&c, 24);
	if (c.overrun)
		return false;
	listed.build_id = build_id_of(id, misc & MISC_BUILD_ID_SIZE ? id[20] : 20);
	listed.path = perf_text_copy(&info->arena, (struct span){ c.at, c.left });
	if (listed.path)
		vector_push(&info->build_ids, listed);
	return true;
}

static void read_build_ids(struct trace_info *info, struct cursor *c)
{
	while (c->left) {
		size_t size =
			c->left >= RECORD_HEADER_SIZE ? load_u16(c->at + 6, c->big_endian) : 0;
		if (!perf_build_id_read(info, cursor_span(c, size, 1)))
			cursor_fail(c);
	}
}

static void read_command(struct trace_info *info, struct cursor *c)
{
	for (uint32_t left = cursor_u32(c); left; left--) {
		const char *word = take_text(c, &info->arena);
		if (c->overrun)
			return;
		vector_push(&info->command, word ?: "");
	}
}

static void read_event_names(struct event_list *events, struct cursor *c)
{
	uint32_t count = cursor_u32(c), attr_size = cursor_u32(c);
	for (size_t i = 0; i < MIN(count, events->all.count); i++) {
		struct event *event = events->all.items[i];
		cursor_bytes(c, attr_size);
		uint32_t id_count = cursor_u32(c);
		const char *name = take_text(c, &events->arena);
		struct cursor ids = cursor_slice(c, 8 * (uint64_t)id_count);
		if (c->overrun)
			return;
		event->name = event->name ?: name;
		// Some versions of perf left the ids out of a pipe's attr records.
		for (bool wanted = !event->ids.count; wanted && ids.left;)
			event_list_add_id(events, event, cursor_u64(&ids));
	}
}

static void read_groups(struct event_list *events, struct cursor *c)
{
	uint64_t first_free = 0;
	for (uint32_t left = cursor_u32(c); left; left--) {
		const char *name = take_text(c, &events->arena);
		uint64_t first = cursor_u32(c), count = cursor_u32(c);
		if (first < first_free || !count || first + count > events->all.count)
			cursor_fail(c);
		if (c->overrun)
			return;
		struct event *leader = events->all.items[first];
		leader->group_name = name && strcmp(name, PERF_ANONYMOUS_GROUP) != 0 ? name : NULL;
		for (first_free = first; first_free < first + count; first_free++)
			event_join_group(events->all.items[first_free], leader);
	}
}

static void read_properties(struct trace_info *info, struct cursor *c)
{
	const size_t mark_size = sizeof(PERF_PROPERTIES_MARK);
	if (c->left < mark_size || memcmp(c->at, PERF_PROPERTIES_MARK, mark_size) != 0)
		return;
	cursor_bytes(c, mark_size);
	for (uint32_t left = cursor_u32(c); left; left--) {
		const char *key = take_text(c, &info->arena);
		const char *value = take_text(c, &info->arena);
		if (!key)
			cursor_fail(c);
		if (c->overrun)
			return;
		vector_push(&info->properties, (struct trace_property){ key, value ?: "" });
	}
}

static void read_version(struct trace_info *info, struct cursor *c)
{
	const char *version = take_text(c, &info->arena);
	// Our own writer names the recorder, where perf gives only a number.
	AUTO_FREE char *recorder =
		version && strchr(version, ' ')
			? mem_strdup(version)
			: mem_printf("perf%s%s", version ? " " : "", version ?: "");
	info->recorder = arena_strdup(&info->arena, recorder);
}

/** Returns whether the section must also be kept, because the descriptors cannot give it back. */
static bool read_feature(struct trace *trace, unsigned bit, struct cursor *c)
{
	struct trace_info *info = &trace->info;
	switch (bit) {
	case FEATURE_TRACING_DATA:
		info->tracing_data = (struct span){ c->at, c->left };
		return false;
	case FEATURE_BUILD_ID:
		read_build_ids(info, c);
		return false;
	case FEATURE_EVENT_DESC:
		read_event_names(&info->events, c);
		return false;
	case FEATURE_GROUP_DESC:
		read_groups(&info->events, c);
		return false;
	case FEATURE_AUXTRACE:
	case FEATURE_DIR_FORMAT:
	case FEATURE_COMPRESSED:
	case FEATURE_SIMPLEPERF_INIT_MAP:
		return false; // they are true only of this file's layout
	case FEATURE_HOSTNAME:
		info->hostname = take_text(c, &info->arena);
		break;
	case FEATURE_OSRELEASE:
		info->kernel = take_text(c, &info->arena);
		break;
	case FEATURE_VERSION:
		read_version(info, c);
		read_properties(info, c);
		break;
	case FEATURE_ARCH:
		info->arch = take_text(c, &info->arena);
		break;
	case FEATURE_NRCPUS:
		cursor_u32(c);
		info->cpu_count = cursor_u32(c);
		break;
	case FEATURE_CPUDESC:
		info->cpu_model = take_text(c, &info->arena);
		break;
	case FEATURE_CMDLINE:
		read_command(info, c);
		break;
	case FEATURE_SAMPLE_TIME:
		trace->first_sample_time = cursor_u64(c);
		info->last_sample_time = cursor_u64(c);
		break;
	case FEATURE_CLOCK_DATA:
		cursor_u64(c);
		info->wall_ns = cursor_u64(c);
		info->clock_ns = cursor_u64(c);
		break;
	default:
		break;
	}
	return true;
}

void perf_features_read(struct trace *trace, const struct perf_header *header)
{
	for (unsigned bit = 0; bit < FEATURE_COUNT; bit++) {
		struct span body = header->features[bit];
		if (!body.data)
			continue;
		struct cursor c = cursor_of(body.data, body.size, trace->info.events.big_endian);
		bool keep = read_feature(trace, bit, &c);
		// perf lists a feature that it then has nothing to say about.
		if (c.overrun && body.size)
			trace_note_damage(trace, "its feature section %u is malformed", bit);
		else if (keep && !c.overrun)
			vector_push(&trace->info.perf_features, (struct perf_feature){ bit, body });
	}
}

struct cursor perf_feature_cursor(const struct trace_info *info, enum perf_feature_bit bit)
{
	vector_for_each(feature, &info->perf_features)
		if (feature->bit == bit)
			return cursor_of(feature->body.data, feature->body.size,
					 info->events.big_endian);
	return (struct cursor){ 0 };
}
