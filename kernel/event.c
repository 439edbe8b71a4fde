#include "kernel/event.h"

enum {
	LARGEST_ATTR = 4096
};

static uint8_t words_size(uint64_t sample_type, uint64_t fields)
{
	return 8 * __builtin_popcountll(sample_type & fields);
}

static void locate_fields(struct event_list *list, struct event *event)
{
	const uint64_t before_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const uint64_t before_id = before_time | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const uint64_t from_id =
		PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	uint64_t type = event->attr.sample_type;
	uint64_t trailer = event->attr.flags & ATTR_SAMPLE_ID_ALL ? type : 0;

	event->trailer_size = words_size(trailer, PERF_SAMPLE_TID | PERF_SAMPLE_TIME | from_id);
	if (type & PERF_SAMPLE_TIME)
		event->sample_time_at = 8 + words_size(type, before_time);
	if (trailer & PERF_SAMPLE_TIME)
		event->trailer_time_at = 8 + words_size(trailer, from_id);

	// The id is what tells events apart, so all must have it where the first does.
	if (event->index)
		return;
	if (type & PERF_SAMPLE_IDENTIFIER) {
		list->sample_id_at = 8;
		list->trailer_id_at = trailer ? 8 : 0;
	} else if (type & PERF_SAMPLE_ID) {
		list->sample_id_at = 8 + words_size(type, before_id);
		list->trailer_id_at = words_size(trailer, from_id);
	}
}

struct error *event_list_add(struct event_list *list, struct span raw_attr, struct event **event)
{
	if (raw_attr.size < ATTR_SMALLEST_SIZE || raw_attr.size > LARGEST_ATTR)
		return error_new(ERR_CORRUPT, "an event's attr has the impossible size %zu",
				 raw_attr.size);
	if (list->all.count == MAX_EVENTS)
		return error_new(ERR_UNSUPPORTED, "more events than the limit of %d", MAX_EVENTS);
	raw_attr.data = arena_copy(&list->arena, raw_attr.data, raw_attr.size);
	*event = ARENA_NEW(&list->arena, struct event, .index = list->all.count,
			   .raw_attr = raw_attr);
	attr_decode(raw_attr, list->big_endian, &(*event)->attr);
	(*event)->has_branch_counters = (*event)->attr.branch_sample_type & BRANCH_SAMPLE_COUNTERS;
	locate_fields(list, *event);
	vector_push(&list->all, *event);
	return NULL;
}

struct error *event_list_add_attr(struct event_list *list, const struct attr *attr,
				  struct event **event)
{
	uint8_t raw[sizeof(*attr)];
	size_t size = attr_needed_size(attr);
	attr_encode(attr, list->big_endian, raw, size);
	return event_list_add(list, (struct span){ raw, size }, event);
}

void event_list_add_id(struct event_list *list, struct event *event, uint64_t id)
{
	if (event_list_find(list, id) == event)
		return;
	vector_push(&event->ids, id);
	hash_map_set(&list->by_id, id, 0, event->index + 1);
}

void event_join_group(struct event *event, struct event *leader)
{
	event->leader = leader;
	leader->has_branch_counters |= event->has_branch_counters;
}

void event_list_deinit(struct event_list *list)
{
	vector_for_each(event, &list->all)
		vector_deinit(&(*event)->ids);
	vector_deinit(&list->all);
	hash_map_deinit(&list->by_id);
	arena_deinit(&list->arena);
}
