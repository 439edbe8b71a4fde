#include "format/perf_data/feature_writer.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>

#include "format/perf_data/features.h"

enum {
	TEXT_UNIT = 64, // perf pads text to this
};

uint32_t perf_attr_size(const struct event_list *events)
{
	uint32_t size = ATTR_SMALLEST_SIZE;
	vector_for_each(event, &events->all) {
		struct span raw = (*event)->raw_attr;
		while (raw.size > sizeof(struct attr) && !raw.data[raw.size - 1])
			raw.size--;
		uint32_t needed = raw.size > sizeof(struct attr)
					  ? ALIGN_UP(raw.size, 8)
					  : attr_needed_size(&(*event)->attr);
		size = MAX(size, needed);
	}
	return size;
}

void perf_attr_write(struct buffer *out, const struct event_list *events, const struct event *event,
		     uint32_t size)
{
	size_t start = out->size, kept = MIN(size, event->raw_attr.size);
	buffer_add(out, event->raw_attr.data, kept);
	buffer_add_repeated(out, 0, size - kept);
	store_u32(out->data + start + offsetof(struct attr, size), size, events->big_endian);
}

static size_t padded_size(size_t length)
{
	return ALIGN_UP(length + 1, TEXT_UNIT);
}

static void add_padded(struct buffer *out, const char *text, size_t length)
{
	buffer_add(out, text, length);
	buffer_add_repeated(out, 0, padded_size(length) - length);
}

void perf_build_id_write(struct buffer *out, const struct listed_build_id *listed, uint32_t type,
			 bool big_endian)
{
	enum {
		PATH_AT = 36
	};
	const struct build_id *id = &listed->build_id;
	bool is_short = id->size < sizeof(id->bytes);
	size_t length = strnlen(listed->path, PATH_MAX - 1);
	size_t padding = type ? 4 : 0; // keeps the records after it aligned
	buffer_add_u32(out, type, big_endian);
	buffer_add_u16(out, listed->cpumode | (is_short ? MISC_BUILD_ID_SIZE : 0), big_endian);
	buffer_add_u16(out, PATH_AT + padded_size(length) + padding, big_endian);
	buffer_add_u32(out, listed->pid, big_endian);
	buffer_add(out, id->bytes, sizeof(id->bytes));
	buffer_add_u32(out, is_short ? id->size : 0, false);
	add_padded(out, listed->path, length);
	buffer_add_repeated(out, 0, padding);
}

/** Adds the identifier that the text starts with. */
static void add_identifier(struct buffer *out, const char *text)
{
	size_t length = 0;
	while (isalnum((uint8_t)text[length]) || text[length] == '_')
		length++;
	buffer_add(out, length ? text : "unknown", length ?: strlen("unknown"));
}

/** A system that holds this one tracepoint. */
static void add_bare_format(struct buffer *out, const struct event *event, bool big_endian)
{
	const char *colon = strchr(event->name, ':');
	AUTO_BUFFER format = { 0 };
	buffer_add_text(&format, "name: ");
	add_identifier(&format, colon ? colon + 1 : "");
	buffer_printf(&format,
		      "\nID: %" PRIu64 "\nformat:\n"
		      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n\n"
		      "print fmt: \"\"\n",
		      event->attr.config);
	add_identifier(out, colon ? event->name : "");
	buffer_add_byte(out, 0);
	buffer_add_u32(out, 1, big_endian);
	buffer_add_u64(out, format.size, big_endian);
	buffer_add_span(out, buffer_span(&format));
}

void perf_tracing_data_write(struct buffer *out, const struct trace_info *info)
{
	bool big_endian = info->events.big_endian;
	uint32_t count = 0;
	vector_for_each(event, &info->events.all)
		count += (*event)->attr.type == PERF_TYPE_TRACEPOINT;
	if (info->tracing_data.size || !count) {
		buffer_add_span(out, info->tracing_data);
		return;
	}
	buffer_printf(out, "\x17\x08\x44tracing0.6%c%c%c", 0, (int)big_endian, 8);
	buffer_add_u32(out, 4096, big_endian); // the size of a page
	static const char page[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				   "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n";
	buffer_add(out, "header_page", sizeof("header_page"));
	buffer_add_u64(out, strlen(page), big_endian);
	buffer_add_text(out, page);
	buffer_add_text(out, "header_event");
	buffer_add_repeated(out, 0, 1 + 8 + 4); // and no formats of ftrace's own
	buffer_add_u32(out, count, big_endian);
	vector_for_each(event, &info->events.all)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT)
			add_bare_format(out, *event, big_endian);
	buffer_add_repeated(out, 0, 4 + 4 + 8); // no kallsyms, printk formats or command names
}

/** Passes over NULL, and says whether it wrote. */
static bool add_text(struct buffer *out, const char *text, bool big_endian)
{
	if (!text)
		return false;
	size_t length = strlen(text);
	buffer_add_u32(out, padded_size(length), big_endian);
	add_padded(out, text, length);
	return true;
}

static void add_events(struct buffer *out, const struct event_list *events, uint32_t attr_size)
{
	bool big_endian = events->big_endian;
	buffer_add_u32(out, events->all.count, big_endian);
	buffer_add_u32(out, attr_size, big_endian);
	vector_for_each(event, &events->all) {
		perf_attr_write(out, events, *event, attr_size);
		buffer_add_u32(out, (*event)->ids.count, big_endian);
		add_text(out, (*event)->name, big_endian);
		vector_for_each(id, &(*event)->ids)
			buffer_add_u64(out, *id, big_endian);
	}
}

/** perf knows a group as its leader and the members that directly follow. */
static bool add_groups(struct buffer *out, const struct event_list *events)
{
	bool big_endian = events->big_endian;
	size_t start = out->size;
	uint32_t groups = 0;
	buffer_add_u32(out, 0, big_endian);
	for (size_t first = 0, end; first < events->all.count; first = end) {
		const struct event *leader = events->all.items[first];
		end = first + 1;
		if (leader->leader != leader)
			continue;
		while (end < events->all.count && events->all.items[end]->leader == leader)
			end++;
		add_text(out, leader->group_name ?: PERF_ANONYMOUS_GROUP, big_endian);
		buffer_add_u32(out, first, big_endian);
		buffer_add_u32(out, end - first, big_endian);
		groups++;
	}
	store_u32(out->data + start, groups, big_endian);
	if (!groups)
		out->size = start;
	return groups;
}

static bool add_clock(struct buffer *out, const struct trace_info *info)
{
	const struct attr *attr = &info->events.all.items[0]->attr;
	bool big_endian = info->events.big_endian;
	if (!info->wall_ns || !(attr->flags & ATTR_USE_CLOCKID))
		return false;
	buffer_add_u32(out, 1, big_endian); // the version
	buffer_add_u32(out, attr->clockid, big_endian);
	buffer_add_u64(out, info->wall_ns, big_endian);
	buffer_add_u64(out, info->clock_ns, big_endian);
	return true;
}

static bool add_version(struct buffer *out, const struct trace_info *info)
{
	bool big_endian = info->events.big_endian;
	struct cursor kept = perf_feature_cursor(info, FEATURE_VERSION);
	struct span text = cursor_span(&kept, cursor_u32(&kept), 1);
	if (text.size) {
		buffer_add_u32(out, text.size, big_endian);
		buffer_add_span(out, text);
	} else if (info->recorder || info->properties.count) {
		add_text(out, info->recorder ?: "", big_endian);
	} else {
		return false;
	}
	if (info->properties.count) {
		buffer_add(out, PERF_PROPERTIES_MARK, sizeof(PERF_PROPERTIES_MARK));
		buffer_add_u32(out, info->properties.count, big_endian);
	}
	vector_for_each(property, &info->properties) {
		add_text(out, property->key, big_endian);
		add_text(out, property->value, big_endian);
	}
	return true;
}

static bool make_up(struct buffer *out, const struct trace_info *info, unsigned bit)
{
	bool big_endian = info->events.big_endian;
	switch (bit) {
	case FEATURE_HOSTNAME:
		// Readers of the other byte order look for this bit to make sense of the bitmap.
		return add_text(out, info->hostname ?: "", big_endian);
	case FEATURE_OSRELEASE:
		return add_text(out, info->kernel, big_endian);
	case FEATURE_ARCH:
		return add_text(out, info->arch, big_endian);
	case FEATURE_CPUDESC:
		return add_text(out, info->cpu_model, big_endian);
	case FEATURE_NRCPUS:
		for (int i = 0; i < 2 && info->cpu_count; i++) // available, and online
			buffer_add_u32(out, info->cpu_count, big_endian);
		return info->cpu_count;
	case FEATURE_CMDLINE:
		if (info->command.count)
			buffer_add_u32(out, info->command.count, big_endian);
		vector_for_each(word, &info->command)
			add_text(out, *word, big_endian);
		return info->command.count;
	case FEATURE_BRANCH_STACK:
		// From perf, its absence means that the user did not ask to see branches.
		return !info->perf_features.count &&
		       event_samples(info->events.all.items[0], PERF_SAMPLE_BRANCH_STACK);
	case FEATURE_CLOCK_DATA:
		return add_clock(out, info);
	default:
		return false;
	}
}

bool perf_feature_write(struct buffer *out, const struct trace_info *info, unsigned bit,
			uint32_t attr_size)
{
	if (bit == FEATURE_EVENT_DESC) {
		add_events(out, &info->events, attr_size);
		return true;
	}
	if (bit == FEATURE_VERSION)
		return add_version(out, info);
	if (bit == FEATURE_GROUP_DESC)
		return add_groups(out, &info->events);
	vector_for_each(feature, &info->perf_features) {
		if (feature->bit == bit) {
			buffer_add_span(out, feature->body);
			return true;
		}
	}
	return make_up(out, info, bit);
}
