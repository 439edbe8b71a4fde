#include "profile/select/selector.h"

#include "profile/model/stack_ends.h"

void selector_init(struct selector *s, struct profile *profile, const struct selection *selection,
		   bool prunes, struct row_sink *sink)
{
	*s = (struct selector){ profile,
				selection,
				.narrows = !selection_takes_all_samples(selection),
				.prunes = prunes || !selection_takes_everything(selection),
				.any_cpu = !selection_has_cpus(selection),
				.any_task = selection_takes_task(selection, NO_ID, NO_ID, NULL),
				.totaller.profile = profile,
				.sink = sink,
				.comms_listed = profile->tasks.comms.count };
	uses_init(&s->uses, profile);
	for (enum table_id id = 0; id < TABLE_COUNT; id++) {
		s->tables[id].handle = sink ? row_sink_open(sink, id) : NULL;
		for (enum mark mark = MARK_NONE + 1; mark < MARK_COUNT; mark++)
			s->tables[id].marked[mark] = table_find_mark(&schema_tables[id], mark);
	}
}

void selector_begin(struct selector *s, const struct recipients *recipients,
		    struct reading *reading, const struct trace *trace)
{
	for (size_t i = 0; i < recipients->observer_count; i++) {
		struct observer *observer = recipients->observers[i];
		if (!observer->begin || observer->begin(observer, reading, trace))
			vector_push(&s->observers, observer);
	}
}

/** The name that a thread had at a time, or 0. */
static uint32_t comm_at(struct selector *s, uint32_t thread_id, uint64_t time)
{
	const struct task_history *tasks = &s->profile->tasks;
	const struct comm_row *comms = tasks->comms.items;
	for (; s->comms_listed < tasks->comms.count; s->comms_listed++) {
		__auto_type ids = vector_at(&s->comms_by_thread, comms[s->comms_listed].thread_id);
		vector_push(ids, s->comms_listed);
	}
	__auto_type ids = vector_at(&s->comms_by_thread, thread_id);
	size_t count = BISECT(ids->items, ids->count, id, comms[*id].time <= time);
	// Whether a thread without a name has been given a row for that depends on its samples.
	return count && !comm_is_unknown(tasks, &comms[ids->items[count - 1]])
		       ? ids->items[count - 1]
		       : 0;
}

static bool takes_task(struct selector *s, uint32_t thread_id, uint32_t comm_id)
{
	const struct task_history *tasks = &s->profile->tasks;
	int8_t *verdict = vector_at(&s->comm_verdicts, comm_id);
	if (!*verdict || !comm_id) {
		const struct thread_row *thread = &tasks->threads.items[thread_id];
		bool taken = selection_takes_task(s->selection, thread_id ? thread->pid : NO_ID,
						  thread_id ? thread->tid : NO_ID,
						  &tasks->comms.items[comm_id]);
		*verdict = taken ? 1 : -1;
	}
	return *verdict > 0;
}

static bool takes_time(struct selector *s, struct occurrence *o)
{
	const struct trace_row *trace = &s->profile->traces.items[o->trace_id];
	if (unlikely(s->window_trace_id != o->trace_id || s->window_origin != trace->origin)) {
		s->window = selection_window(s->selection, trace);
		s->window_trace_id = o->trace_id;
		s->window_origin = trace->origin;
	}
	struct time_window window = s->window;
	if (o->end == NO_TIME)
		return !selection_has_times(s->selection);
	if (!o->is_cut || o->start == o->end)
		return o->start <= window.to && o->end >= window.from;
	o->start = MAX(o->start, window.from);
	o->end = MIN(o->end, window.to);
	return o->start < o->end;
}

bool selector_takes(struct selector *s, struct occurrence *o)
{
	if (o->event_id && !s->profile->events.items[o->event_id].selected)
		return false;
	if (!s->narrows)
		return true;
	uint64_t start = o->start;
	if (!takes_time(s, o) || !(s->any_cpu || selection_takes_cpu(s->selection, o->cpu)))
		return false;
	if (!o->comm_id && o->thread_id)
		o->comm_id = comm_at(s, o->thread_id, start);
	if (!s->any_task && !takes_task(s, o->thread_id, o->comm_id))
		return false;
	uses_add_task(&s->uses, s->profile, o->thread_id, o->comm_id, start);
	return true;
}

bool selector_narrow_sample(struct selector *s, struct sample *sample)
{
	const struct event_row *event = &s->profile->events.items[sample->event_id];
	struct occurrence o = { event->trace_id,   sample->event_id,
				sample->thread_id, sample->comm_id,
				sample->cpu,	   sample->start,
				sample->time,	   event->kind == EVENT_WAITS };
	if (!selector_takes(s, &o))
		return false;
	if (o.start != sample->start || o.end != sample->time)
		sample->period = o.end - o.start;
	sample->start = o.start;
	sample->time = o.end;
	return true;
}

void selector_offer_total(struct selector *s, struct stack_total total)
{
	assert(s->any_cpu && !selection_has_times(s->selection));
	struct occurrence o = { .event_id = total.event_id,
				.comm_id = total.comm_id,
				.cpu = NO_ID,
				.thread_id =
					s->profile->tasks.comms.items[total.comm_id].thread_id };
	if (selector_takes(s, &o))
		totaller_add(&s->totaller, total);
}

static uint64_t marked(const struct selected_table *table, const struct value *row, enum mark mark)
{
	return table->marked[mark] < 0 ? 0 : value_as_int(row[table->marked[mark]]);
}

static struct occurrence occurrence_of(const struct profile *profile,
				       const struct selected_table *table, const struct value *row)
{
	int cpu = table->marked[MARK_CPU];
	struct occurrence o = { marked(table, row, MARK_TRACE),
				marked(table, row, MARK_EVENT),
				marked(table, row, MARK_THREAD),
				marked(table, row, MARK_COMM),
				cpu >= 0 && row[cpu].kind == VALUE_INTEGER
					? (int32_t)row[cpu].integer
					: NO_ID,
				marked(table, row, MARK_TIME),
				.is_cut = table->marked[MARK_DURATION] >= 0 };
	if (!o.trace_id)
		o.trace_id = o.event_id ? profile->events.items[o.event_id].trace_id
					: profile_trace_of_thread(profile, o.thread_id);
	o.end = MAX(o.start + marked(table, row, MARK_DURATION), marked(table, row, MARK_END));
	return o;
}

/** A row about the whole machine always stays, but must not bring in a thread that happened to be
 * running. */
static void forget_threads(const struct table *table, struct value *row)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (table->columns[i].references == &schema_tables[TABLE_THREADS])
			row[i] = value_null();
}

static bool takes_row(struct selector *s, enum table_id id, struct value *row)
{
	const struct selected_table *table = &s->tables[id];
	// A row that goes with a sample is offered only if that was taken.
	if (marked(table, row, MARK_SAMPLE))
		return true;
	if (table->marked[MARK_THREAD] < 0) {
		if (s->narrows)
			forget_threads(&schema_tables[id], row);
		return true;
	}
	struct occurrence o = occurrence_of(s->profile, table, row);
	uint64_t tail_start = o.end - marked(table, row, MARK_TAIL);
	if (!selector_takes(s, &o))
		return false;
	if (!o.is_cut)
		return true;
	row[table->marked[MARK_TIME]] = value_int(o.start);
	row[table->marked[MARK_DURATION]] = value_int(o.end - o.start);
	if (marked(table, row, MARK_TAIL))
		row[table->marked[MARK_TAIL]] =
			value_int(o.end - MIN(MAX(tail_start, o.start), o.end));
	return true;
}

uint64_t selector_offer_row(struct selector *s, enum table_id id, struct value *row)
{
	const struct selected_table *table = &s->tables[id];
	if (unlikely(s->prunes)) {
		if (!takes_row(s, id, row))
			return 0;
		uses_add_row(&s->uses, &schema_tables[id], row);
	}
	if (!s->has_time_totals)
		totaller_add_row(&s->totaller, id, row);
	if (table->handle)
		table->handle->add(table->handle, row);
	return ++s->profile->row_counts[id];
}

bool selector_goes_on(const struct selector *s)
{
	vector_for_each(observer, &s->observers)
		if ((*observer)->failed && (*observer)->failed(*observer))
			return false;
	return !s->sink || !s->sink->failed(s->sink);
}

static void cut_trace_times(struct selector *s)
{
	for (size_t id = s->uses.first_ids[TABLE_TRACES]; id < s->profile->traces.count; id++) {
		struct trace_row *trace = &s->profile->traces.items[id];
		struct time_window window = selection_window(s->selection, trace);
		trace->start_time = MIN(MAX(trace->start_time, window.from), trace->end_time);
		trace->end_time = MAX(MIN(trace->end_time, window.to), trace->start_time);
	}
}

void selector_end(struct selector *s)
{
	cut_trace_times(s);
	totaller_finish(&s->totaller);
	if (s->narrows)
		prune_tasks(s->profile, &s->uses, s->selection);
	vector_for_each(observer, &s->observers)
		if ((*observer)->end)
			(*observer)->end(*observer);
}

void selector_finish(struct selector *s)
{
	stack_ends_add(s->profile, s->uses.first_ids[TABLE_STACK_TOTALS]);
	prune_code(s->profile, &s->uses, s->prunes);
	uses_deinit(&s->uses);
	vector_deinit(&s->observers);
	vector_deinit(&s->comm_verdicts);
	vector_for_each(ids, &s->comms_by_thread)
		vector_deinit(ids);
	vector_deinit(&s->comms_by_thread);
}
