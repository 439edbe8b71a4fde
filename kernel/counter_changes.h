/**
 * @file
 * Follows the counters that samples carry. Such a sample stands for the change in each of its
 * counters since the last sample that carried it. A zeroed structure has seen none.
 */
#pragma once

#include "kernel/sample.h"

struct counter_state {
	uint64_t last;
	uint64_t kept; // for the caller's own use
};

struct counter_changes {
	struct hash_map ids;
	VECTOR(struct counter_state) states; // by id - 1
};

/** A walk through one sample's counters. */
struct counter_walk {
	const struct event_list *events;
	struct read_values values;
	size_t next_event;
	uint32_t cpu, thread_id;

	// Of the counter that was reached, until the next step.
	const struct event *event;
	struct read_value value;
	const uint8_t *value_at; // in the record
	uint64_t change;
	struct counter_state *state;
};

/** `thread_id` tells the sample's thread from every other, even one with the same tid. */
struct counter_walk counter_walk_start(const struct event_list *events, const struct record *record,
				       const struct sample_fields *fields, uint32_t thread_id);

/** Steps to the next counter of a known event, and remembers its value. False at the end. */
bool counter_walk_next(struct counter_walk *walk, struct counter_changes *changes);

void counter_changes_deinit(struct counter_changes *changes);
