#include "format/xtr/descriptors.h"

#include "format/xtr/columns.h"

enum tag {
	TAG_HOST = 1,
	TAG_EVENT,
	TAG_GROUP,
	TAG_ARGUMENT,
	TAG_TRACING_DATA,
	TAG_KALLSYMS,
	TAG_BUILD_ID,
	TAG_PERF_FEATURE,
	TAG_PROPERTY,
};

static const struct column_layout layout = { .planes = 1, .zstd_level = 1, .max_inflation = 128 };

static const size_t host_texts[] = {
	offsetof(struct trace_info, hostname), offsetof(struct trace_info, arch),
	offsetof(struct trace_info, kernel),   offsetof(struct trace_info, boot_id),
	offsetof(struct trace_info, recorder), offsetof(struct trace_info, cpu_model),
};

/** The size plus one, or 0 for NULL, and then the bytes. */
static void put_bytes(struct buffer *out, struct span bytes)
{
	buffer_add_varint(out, bytes.data ? bytes.size + 1 : 0);
	buffer_add_span(out, bytes);
}

static void put_text(struct buffer *out, const char *text)
{
	put_bytes(out, (struct span){ (const uint8_t *)text, text ? strlen(text) : 0 });
}

/** Moves the fields that were gathered in `entry` to the list. */
static void put_entry(struct buffer *list, enum tag tag, struct buffer *entry)
{
	buffer_add_varint(list, tag);
	buffer_add_varint(list, entry->size);
	buffer_add_span(list, buffer_span(entry));
	entry->size = 0;
}

static void put_events(struct buffer *list, struct buffer *entry, const struct event_list *events)
{
	vector_for_each(item, &events->all) {
		const struct event *event = *item;
		put_bytes(entry, event->raw_attr);
		put_text(entry, event->name);
		put_text(entry, event->unit);
		buffer_add_u64(entry, load_u64(&event->scale, HOST_BIG_ENDIAN), false);
		buffer_add_varint(entry, event->ids.count);
		vector_for_each(id, &event->ids)
			buffer_add_varint(entry, *id);
		put_entry(list, TAG_EVENT, entry);
	}
	vector_for_each(item, &events->all) {
		const struct event *event = *item;
		if (!event->leader)
			continue;
		buffer_add_varint(entry, event->index);
		buffer_add_varint(entry, event->leader->index);
		put_text(entry, event->group_name);
		put_entry(list, TAG_GROUP, entry);
	}
}

size_t descriptors_pack(const struct trace_info *info, struct buffer *out)
{
	CLEANUP(column_writer_deinit) struct column_writer columns = { .layout = &layout };
	struct buffer *list = &columns.planes[0];
	AUTO_BUFFER entry = { 0 };

	buffer_add_varint(&entry, info->events.big_endian);
	for (size_t i = 0; i < ARRAY_SIZE(host_texts); i++)
		put_text(&entry, *(const char *const *)((const char *)info + host_texts[i]));
	buffer_add_varint(&entry, info->cpu_count);
	buffer_add_varint(&entry, info->wall_ns);
	buffer_add_varint(&entry, info->clock_ns);
	put_entry(list, TAG_HOST, &entry);

	put_events(list, &entry, &info->events);
	vector_for_each(argument, &info->command) {
		put_text(&entry, *argument);
		put_entry(list, TAG_ARGUMENT, &entry);
	}
	put_bytes(&entry, info->tracing_data);
	put_entry(list, TAG_TRACING_DATA, &entry);
	put_bytes(&entry, info->kallsyms);
	put_entry(list, TAG_KALLSYMS, &entry);
	vector_for_each(listed, &info->build_ids) {
		put_text(&entry, listed->path);
		put_bytes(&entry, (struct span){ listed->build_id.bytes, listed->build_id.size });
		buffer_add_varint(&entry, (uint32_t)listed->pid);
		buffer_add_varint(&entry, listed->cpumode);
		put_entry(list, TAG_BUILD_ID, &entry);
	}
	vector_for_each(feature, &info->perf_features) {
		buffer_add_varint(&entry, feature->bit);
		put_bytes(&entry, feature->body);
		put_entry(list, TAG_PERF_FEATURE, &entry);
	}
	vector_for_each(property, &info->properties) {
		put_text(&entry, property->key);
		put_text(&entry, property->value);
		put_entry(list, TAG_PROPERTY, &entry);
	}
	columns_pack(&columns, out);
	return columns.segment_size;
}

static struct span get_bytes(struct cursor *c, struct trace_info *info)
{
	uint64_t coded = cursor_varint(c);
	if (!coded)
		return (struct span){ 0 };
	struct span bytes = cursor_span(c, coded - 1, 1);
	return (struct span){ arena_copy(&info->arena, bytes.data, bytes.size), bytes.size };
}

static const char *get_text(struct cursor *c, struct trace_info *info)
{
	return (const char *)get_bytes(c, info).data;
}

static const char *get_required_text(struct cursor *c, struct trace_info *info)
{
	return get_text(c, info) ?: "";
}

static void get_host(struct cursor *c, struct trace_info *info)
{
	if (info->events.all.count) {
		cursor_fail(c);
		return;
	}
	info->events.big_endian = cursor_varint(c);
	for (size_t i = 0; i < ARRAY_SIZE(host_texts); i++)
		*(const char **)((char *)info + host_texts[i]) = get_text(c, info);
	info->cpu_count = cursor_varint(c);
	info->wall_ns = cursor_varint(c);
	info->clock_ns = cursor_varint(c);
}

static struct error *get_event(struct cursor *c, struct trace_info *info)
{
	struct event *event;
	TRY(event_list_add(&info->events, get_bytes(c, info), &event));
	event->name = get_required_text(c, info);
	event->unit = get_text(c, info);
	store_u64(&event->scale, cursor_u64(c), HOST_BIG_ENDIAN);
	for (uint64_t ids = cursor_varint(c); ids && !c->overrun; ids--)
		event_list_add_id(&info->events, event, cursor_varint(c));
	return NULL;
}

static void get_group(struct cursor *c, struct trace_info *info)
{
	struct event_list *events = &info->events;
	uint64_t member = cursor_varint(c), leader = cursor_varint(c);
	if (member >= events->all.count || leader >= events->all.count) {
		cursor_fail(c);
		return;
	}
	event_join_group(events->all.items[member], events->all.items[leader]);
	events->all.items[member]->group_name = get_text(c, info);
}

static void get_build_id(struct cursor *c, struct trace_info *info)
{
	struct listed_build_id listed = { .path = get_required_text(c, info) };
	struct span id = get_bytes(c, info);
	listed.build_id = build_id_of(id.data, id.size);
	listed.pid = cursor_varint(c);
	listed.cpumode = cursor_varint(c);
	vector_push(&info->build_ids, listed);
}

static struct error *get_entry(uint64_t tag, struct cursor *c, struct trace_info *info)
{
	struct perf_feature feature;
	struct trace_property property;
	switch (tag) {
	case TAG_HOST:
		get_host(c, info);
		break;
	case TAG_EVENT:
		return get_event(c, info);
	case TAG_GROUP:
		get_group(c, info);
		break;
	case TAG_ARGUMENT:
		vector_push(&info->command, get_required_text(c, info));
		break;
	case TAG_TRACING_DATA:
		info->tracing_data = get_bytes(c, info);
		break;
	case TAG_KALLSYMS:
		info->kallsyms = get_bytes(c, info);
		break;
	case TAG_BUILD_ID:
		get_build_id(c, info);
		break;
	case TAG_PERF_FEATURE:
		feature.bit = cursor_varint(c);
		feature.body = get_bytes(c, info);
		vector_push(&info->perf_features, feature);
		break;
	case TAG_PROPERTY:
		property.key = get_required_text(c, info);
		property.value = get_required_text(c, info);
		vector_push(&info->properties, property);
		break;
	default:
		break;
	}
	return NULL;
}

struct error *descriptors_unpack(const struct block *block, struct trace_info *info)
{
	CLEANUP(column_reader_deinit) struct column_reader columns = { .layout = &layout };
	struct cursor *list = &columns.planes[0];
	bool good = columns_unpack(&columns, block);
	while (good && list->left) {
		uint64_t tag = cursor_varint(list);
		struct cursor entry = cursor_slice(list, cursor_varint(list));
		TRY(get_entry(tag, &entry, info));
		good = !entry.overrun;
	}
	return good ? NULL : error_new(ERR_CORRUPT, "its descriptors are malformed");
}
