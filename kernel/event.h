/**
 * @file
 * The events of a recording: what is needed to decode its records.
 *
 * Events never move once added. A list is read-only, and so thread-safe, while records flow.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/hash_map.h"
#include "kernel/attr.h"

enum {
	MAX_EVENTS = 65535
};

struct event {
	uint32_t index; // in its list
	struct attr attr;
	struct span raw_attr;	    // as it was written, unknown fields included
	const char *name;	    // NULL until known; an open trace has named every event
	const char *unit;	    // of its counts, or NULL
	double scale;		    // from a count to `unit`; 0 if it was not given
	const struct event *leader; // itself for a leader; NULL outside a group
	const char *group_name;	    // on a leader, or NULL
	VECTOR(uint64_t) ids;

	bool has_branch_counters; // it asked for them, or it leads a group in which one did
	uint8_t trailer_size;	  // of the sample_id that ends its other records
	uint8_t sample_time_at;	  // offset in a sample, or 0
	uint8_t trailer_time_at;  // distance from a record's end, or 0
};

/** A zeroed list is empty and little-endian. */
struct event_list {
	VECTOR(struct event *) all;
	bool big_endian; // of the attrs and the records; set it before adding events
	struct hash_map by_id;
	uint8_t sample_id_at;  // as sample_time_at
	uint8_t trailer_id_at; // as trailer_time_at
	struct arena arena;    // holds names too: see arena_strdup()
};

/** Adds an event from a perf_event_attr as it was written. */
MUST_CHECK struct error *event_list_add(struct event_list *list, struct span raw_attr,
					struct event **event);

/** Adds an event of our own making, whose attr takes the smallest size that holds it. */
MUST_CHECK struct error *event_list_add_attr(struct event_list *list, const struct attr *attr,
					     struct event **event);

void event_list_add_id(struct event_list *list, struct event *event, uint64_t id);

/** Puts a member, or the leader itself, in a group. They join in the order of the list. */
void event_join_group(struct event *event, struct event *leader);

/** The event that has the id, or NULL. */
static inline const struct event *event_list_find(const struct event_list *list, uint64_t id)
{
	uint32_t number = hash_map_get(&list->by_id, id, 0);
	return number ? list->all.items[number - 1] : NULL;
}

void event_list_deinit(struct event_list *list);

static inline bool event_samples(const struct event *event, uint64_t sample_type_bits)
{
	return event->attr.sample_type & sample_type_bits;
}
