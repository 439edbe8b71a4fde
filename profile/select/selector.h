/**
 * @file
 * The one place where a selection is applied. Whatever an input says, be it a trace or a database,
 * is offered here, and what is selected goes on to the totals, the observers and the sink.
 *
 * A row is judged by the columns that the schema marks (enum mark), and a sample by the like
 * members. What a row lacks matches no option, except that a row of no event is not subject to
 * --event. When the input ends, pruning.h leaves out the tasks and code that nothing needs.
 */
#pragma once

#include "profile/model/observer.h"
#include "profile/model/totaller.h"
#include "profile/select/pruning.h"

/** Where what is selected goes. */
struct recipients {
	struct observer *const *observers;
	size_t observer_count;
	struct row_sink *sink; // or NULL
};

struct selector {
	struct profile *profile;
	const struct selection *selection;
	struct time_window
		window; // of the trace that was last asked about, while it had this origin
	uint32_t window_trace_id;
	uint64_t window_origin;
	bool narrows; // by anything but the event
	bool prunes;  // so that `uses` must be kept
	bool any_cpu, any_task;
	bool has_time_totals; // the input gives `thread_times` and `program_times` itself
	VECTOR(struct observer *) observers; // those that want this input
	struct selected_table {
		struct row_table *handle; // NULL if its rows are not wanted
		int marked[MARK_COUNT];	  // the column that has each mark, or -1
	} tables[TABLE_COUNT];
	struct totaller totaller;
	struct row_sink *sink;
	struct uses uses;

	VECTOR(int8_t) comm_verdicts; // by id: 1 to take, -1 to leave, 0 if not yet known
	VECTOR(VECTOR(uint32_t)) comms_by_thread;
	size_t comms_listed;
};

/**
 * Call it before the input adds anything to the profile. `prunes` may be true for a selection that
 * takes everything.
 */
void selector_init(struct selector *s, struct profile *profile, const struct selection *selection,
		   bool prunes, struct row_sink *sink);

/** Once the input's events are labelled: asks each observer whether it wants the input. */
void selector_begin(struct selector *s, const struct recipients *recipients,
		    struct reading *reading, const struct trace *trace);

/** When, where and to whom something happened. Ids are 0, and the CPU NO_ID, where unknown. */
struct occurrence {
	uint32_t trace_id, event_id, thread_id, comm_id;
	int32_t cpu;
	uint64_t start, end;
	bool is_cut; // to fit the selected times. Otherwise it counts whole if it overlaps them.
};

/** It may cut the occurrence. What is taken counts as a use of its task. */
bool selector_takes(struct selector *s, struct occurrence *occurrence);

bool selector_narrow_sample(struct selector *s, struct sample *sample);

/** The sample needs no stack yet. A wait is cut to fit. */
static inline bool selector_takes_sample(struct selector *s, struct sample *sample)
{
	return s->profile->events.items[sample->event_id].selected &&
	       (likely(!s->narrows) || selector_narrow_sample(s, sample));
}

static inline void selector_use_stack(struct selector *s, uint32_t stack_id)
{
	if (unlikely(s->prunes))
		id_set_add(&s->uses.rows[TABLE_STACKS], stack_id);
}

/** Numbers a sample that was taken, counts it and shows it to the observers. */
static inline void selector_add_sample(struct selector *s, struct sample *sample)
{
	struct profile *profile = s->profile;
	totaller_add(&s->totaller, (struct stack_total){ sample->event_id,
							 sample->comm_id,
							 sample->stack_id,
							 sample->stack_end,
							 { 1, sample->period } });
	totaller_add_cpu(&s->totaller, sample->event_id, sample->cpu, sample->period);
	sample->id = profile->sample_count;
	trace_row_add_time(&profile->traces.items[profile->events.items[sample->event_id].trace_id],
			   sample->time);
	vector_for_each(observer, &s->observers)
		if ((*observer)->sample)
			(*observer)->sample(*observer, sample);
}

/** Instead of its samples, for a selection that has no times and no CPUs. */
void selector_offer_total(struct selector *s, struct stack_total total);

/** Whether rows of the table make any difference, to the sink or to which tasks are in use. */
static inline bool selector_wants(const struct selector *s, enum table_id table)
{
	return s->tables[table].handle || s->prunes;
}

/** Returns the row's id, or 0 if it is not selected. The values may be changed. */
uint64_t selector_offer_row(struct selector *s, enum table_id id, struct value *row);

/** Whether no observer, and not the sink either, has failed. */
bool selector_goes_on(const struct selector *s);

/** After the last row: prunes the tasks and maps, and tells the observers. */
void selector_end(struct selector *s);

/** After that, once stacks have names and maps have dsos. It releases the selector. */
void selector_finish(struct selector *s);
