/**
 * @file
 * Counts samples towards their event, their thread, their CPU and their stack, and waits and runs
 * towards their thread.
 *
 * Finding a stack's total takes two cache misses. Samples wait in a batch, in which the misses
 * overlap, so the profile's `stack_totals` are whole only once the totaller is finished. A zeroed
 * totaller needs only its profile.
 */
#pragma once

#include "profile/model/profile.h"

enum {
	TOTALLER_BATCH = 64
};

struct totaller {
	struct profile *profile;
	struct hash_map ids, cpu_ids, program_ids;
	VECTOR(struct thread_time) thread_times; // by thread id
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
	waiting->stack_end = total.stack_end;
	waiting->weight = total.weight;
	if (unlikely(t->count == TOTALLER_BATCH))
		totaller_flush(t);
}

/** For a single sample, beside totaller_add(). */
static inline void totaller_add_cpu(struct totaller *t, uint32_t event_id, int32_t cpu,
				    uint64_t period)
{
	__auto_type totals = &t->profile->cpu_totals;
	uint32_t *id = hash_map_slot(&t->cpu_ids, event_id, cpu);
	if (unlikely(!*id)) {
		*id = totals->count;
		vector_push(totals, (struct cpu_total){ event_id, cpu });
	}
	weight_add(&totals->items[*id].weight, (struct weight){ 1, period });
}

/** Counts a row of `waits`, `runs` or `cpu_times`, and ignores any other. */
void totaller_add_row(struct totaller *t, enum table_id table, const struct value *row);

/** Counts what is waiting, and releases the totaller. */
void totaller_finish(struct totaller *t);
