/**
 * @file
 * Counts samples towards their event, their thread and their stack.
 *
 * Finding a stack's total takes two cache misses. Samples wait in a batch, in which the misses
 * overlap, so the profile's `stack_totals` are whole only once the totaller is finished. A zeroed
 * totaller needs only its profile.
 */
#pragma once

#include "resolve/profile.h"

enum {
	TOTALLER_BATCH = 64
};

struct totaller {
	struct profile *profile;
	struct hash_map ids;
	size_t count;
	struct stack_total batch[TOTALLER_BATCH];
};

void totaller_flush(struct totaller *t);

static inline void totaller_add(struct totaller *t, struct stack_total total)
{
	struct profile *profile = t->profile;
	struct event_row *event = &profile->events.items[total.event_id];
	event->samples += total.weight.samples;
	event->period += total.weight.period;
	profile->sample_count += total.weight.samples;
	// Member by member: a wide copy would wait for the narrow stores that have just made
	// `total`.
	struct stack_total *waiting = &t->batch[t->count++];
	waiting->event_id = total.event_id;
	waiting->comm_id = total.comm_id;
	waiting->stack_id = total.stack_id;
	waiting->weight = total.weight;
	if (unlikely(t->count == TOTALLER_BATCH))
		totaller_flush(t);
}

/** Counts what is waiting, and releases the totaller. */
void totaller_finish(struct totaller *t);
