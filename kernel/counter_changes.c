#include "kernel/counter_changes.h"

struct counter_walk counter_walk_start(const struct event_list *events, const struct record *record,
				       const struct sample_fields *fields, uint32_t thread_id)
{
	const struct attr *attr = &record->event->attr;
	struct cursor c = cursor_of(fields->read.data, fields->read.size, record->big_endian);
	return (struct counter_walk){ .events = events,
				      .values = read_values_decode(&c, attr->read_format),
				      .next_event = record->event->index,
				      .cpu = fields->cpu,
				      // Each thread has its own copy of an inherited counter.
				      .thread_id = attr->flags & ATTR_INHERIT ? thread_id : 0 };
}

bool counter_walk_next(struct counter_walk *walk, struct counter_changes *changes)
{
	const struct event_list *events = walk->events;
	uint64_t counter;
	do {
		walk->value_at = walk->values.values.at;
		if (!read_values_next(&walk->values, &walk->value))
			return false;
		size_t index = walk->next_event++;
		if (walk->values.format & PERF_FORMAT_ID) {
			counter = walk->value.id;
			walk->event = event_list_find(events, counter);
		} else {
			counter = (uint64_t)index << 32 | walk->cpu;
			walk->event = index < events->all.count ? events->all.items[index] : NULL;
		}
	} while (!walk->event);

	uint32_t *id = hash_map_slot(&changes->ids, counter, walk->thread_id);
	*id = *id ?: changes->ids.count;
	walk->state = vector_at(&changes->states, *id - 1);
	walk->change = walk->value.value - walk->state->last;
	walk->state->last = walk->value.value;
	return true;
}

void counter_changes_deinit(struct counter_changes *changes)
{
	hash_map_deinit(&changes->ids);
	vector_deinit(&changes->states);
}
