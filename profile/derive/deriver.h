/**
 * @file
 * Derivers turn records into what they mean: waits, system calls, timed calls, counts and the rows
 * of other records. derivers.c lists them.
 *
 * A deriver sees every record, and knows nothing of the selection, which comes after it. It is told
 * of each discontinuity, and ends there whatever span is open, so that none crosses one.
 */
#pragma once

#include "profile/model/observer.h"
#include "profile/model/stacks.h"
#include "resolve/unwind/sample_unwinding.h"

struct deriver;

/** What derivers may use of the trace that is being read, and where they put what they find. */
struct derivation {
	struct profile *profile;
	struct trace *trace;
	uint32_t trace_id;
	struct tasks *tasks;
	struct unwinder *unwinder;
	struct stacks *stacks; // NULL if none are wanted

	struct claim {
		struct deriver *deriver; // that is given the event's samples, or NULL
		uint32_t derived_id;	 // the event that stands in for them, or 0 if they remain
					 // samples
	} * claims;			 // by event index

	uint64_t record_number; // of the present record, from 1
	uint64_t least_origin;	// the start of a saved selection, which may hold earlier records
	bool is_blind;		// records are being lost, so no span may stay open
	id_set *needed;		// if it is to be saved: the records that the selection is made of

	/** Whether rows of the table make any difference. */
	bool (*wants)(const struct derivation *derivation, enum table_id table);
	/** Returns whether the sample is selected. It then has its id. */
	bool (*add_sample)(struct derivation *derivation, struct sample *sample);
	/** Returns the row's id, or 0 if it is not selected. The values may be changed. */
	uint64_t (*add_row)(struct derivation *derivation, enum table_id table, struct value *row);
};

/** It is the first member of its owner's structure. Only `destroy` is required. */
struct deriver {
	struct derivation *derivation;
	bool has_spans; // what it finds depends on records from other times

	/** A sample of an event that it has claimed. */
	void (*sample)(struct deriver *deriver, struct decoded_record *sample);
	/** Every other record, after the tasks have taken it in. */
	void (*record)(struct deriver *deriver, const struct record *record);
	/** Before the record that ended the thread. */
	void (*end_thread)(struct deriver *deriver, struct ended_thread thread, uint64_t time);
	/** A loss, a pause, damage or the end of the file: nothing is known beyond `time`. */
	void (*cut)(struct deriver *deriver, uint64_t time);
	/** After the last cut, when the stacks have their names. */
	void (*finish)(struct deriver *deriver);
	void (*destroy)(struct deriver *deriver);
};

/** Returns NULL if the trace holds nothing for it. */
typedef struct deriver *deriver_create_fn(struct derivation *derivation);

deriver_create_fn sched_intervals_create, syscalls_create, calls_create, counters_create,
	cpu_times_create, record_rows_create;

static inline uint32_t derivation_event_id(const struct derivation *d, const struct event *event)
{
	return d->profile->traces.items[d->trace_id].first_event_id + event->index;
}

/** Adds an event whose samples are spans, and returns its id. */
static inline uint32_t derivation_add_event(struct derivation *d, const char *name,
					    enum event_kind kind)
{
	struct event_row row = { d->trace_id,
				 .name = profile_text(d->profile, name),
				 .unit = profile_text(d->profile, "nanoseconds"),
				 .derived = true,
				 .in_nanoseconds = true,
				 .kind = kind };
	vector_push(&d->profile->events, row);
	return d->profile->events.count - 1;
}

static inline void derivation_claim(struct derivation *d, const struct event *event,
				    struct claim claim)
{
	d->claims[event->index] = claim;
	if (claim.derived_id)
		d->profile->events.items[derivation_event_id(d, event)].kind = EVENT_HELPER;
}

/** Relative times count from the first time that is given here. */
static inline void derivation_offer_origin(struct derivation *d, uint64_t time)
{
	uint64_t *origin = &d->profile->traces.items[d->trace_id].origin;
	if (unlikely(!*origin && time))
		*origin = MAX(time, d->least_origin);
}

/** Notes that something selected was made of a record. 0 is none. */
static inline void derivation_need(struct derivation *d, uint64_t record_number)
{
	if (unlikely(d->needed) && record_number)
		id_set_add(d->needed, record_number);
}

/** The present record ends a span that is void or unselected. A saved selection that has its start
 * needs this end. */
static inline void derivation_void_span(struct derivation *d, uint64_t start_number)
{
	if (unlikely(d->needed) && id_set_has(d->needed, start_number))
		id_set_add(d->needed, d->record_number);
}

/** NULL if the sample has no tid. */
static inline const struct thread *derivation_thread(struct derivation *d,
						     const struct decoded_record *sample)
{
	return tasks_sampled_thread(d->tasks, sample->fields.pid, sample->fields.tid,
				    record_cpumode(&sample->record));
}

/** Unwinds the sample if need be, and leaves in its record why the stack ends where it does. */
static inline uint32_t derivation_stack(struct derivation *d, struct decoded_record *sample,
					const struct thread *thread, enum stack_part part)
{
	if (unlikely(!d->stacks))
		return 0;
	struct record *record = &sample->record;
	sample_unwind(d->unwinder, thread, sample);
	struct sample_place place = sample_place_of(record, &sample->fields, thread);
	record->chain_end = chain_end_of(record, place.chain);
	return likely(part == STACK_WHOLE) ? stacks_add(d->stacks, &place, sample->stack_key,
							record->time, record->chain_end)
					   : stacks_add_part(d->stacks, &place, sample->stack_key,
							     record->time, record->chain_end, part);
}
