/**
 * @file
 * Merges the runs of batches into one stream in time order. Ties go to the run that came first.
 *
 * One thread per merge.
 */
#pragma once

#include "record/batch.h"

/** The next record of a run. */
struct merge_cursor {
	struct record record;
	bool synthesized;
	struct batch *batch;
	const uint8_t *end;
	uint64_t arrival;
};

struct merge {
	const struct event_list *events;
	/** Takes back a batch whose records have all been given. */
	void (*release)(void *context, struct batch *batch);
	void *context;

	VECTOR(struct merge_cursor *) heap;
	uint64_t arrivals;
};

void merge_add(struct merge *merge, struct batch *batch);

/** The earliest record, if its time is `until` or before; else NULL. */
static inline const struct merge_cursor *merge_peek(const struct merge *merge, uint64_t until)
{
	return merge->heap.count && merge->heap.items[0]->record.time <= until
		       ? merge->heap.items[0]
		       : NULL;
}

/** Moves past the record that merge_peek() gave. */
void merge_advance(struct merge *merge);

/** The merge must have given all its records. */
void merge_deinit(struct merge *merge);
