#include "profile/select/record_filter.h"

#include "format/questions.h"
#include "kernel/counter_changes.h"
#include "resolve/tasks/tasks.h"

struct record_filter {
	struct trace *trace;
	const struct selection *selection;
	bool takes_all;
	bool *takes_event;			   // by index
	const struct event *wait_stacks, *wakeups; // what `off-cpu` is derived from, or NULL

	struct counter_changes counters;
	struct buffer recounted; // the last record with only the selected counts, if it has any

	// Only to know the threads, if their names or their counters matter.
	struct task_history history;
	struct binary_search search;
	struct binary_set *binaries;
	struct tasks *tasks;
};

struct error *record_filter_create(struct trace *trace, const struct selection *selection,
				   struct record_filter **filter)
{
	const struct event_list *events = &trace->info.events;
	AUTO_VECTOR(const char *) names = { 0 };
	vector_for_each(event, &events->all)
		vector_push(&names, (*event)->name);
	const struct event *wait_stacks = trace_info_named_event(&trace->info, PROPERTY_OFF_CPU);
	if (wait_stacks)
		vector_push(&names, OFF_CPU_EVENT);
	TRY(selection_check_events(selection, names.items, names.count));

	struct record_filter *f = *filter = NEW(struct record_filter);
	f->trace = trace;
	f->selection = selection;
	f->takes_all = selection_takes_all_samples(selection) && !selection->events.count;
	f->takes_event = NEW_ARRAY(bool, names.count);
	bool has_counters = false;
	vector_for_each(item, &events->all) {
		const struct event *event = *item;
		has_counters |= event_samples(event, PERF_SAMPLE_READ);
		f->takes_event[event->index] = selection_takes_event(selection, event->name);
	}
	if (selection->comms.count || has_counters) {
		task_history_init(&f->history);
		f->binaries = binary_set_create(&trace->info, &f->search);
		f->tasks = tasks_create(f->binaries, &f->history, 0);
	}
	if (wait_stacks && selection_takes_event(selection, OFF_CPU_EVENT)) {
		// The switch records all pass, and so must what explains them.
		f->wait_stacks = wait_stacks;
		f->wakeups = trace_info_named_event(&trace->info, PROPERTY_WAKEUPS);
	} else {
		selection_narrow(selection, trace);
	}
	return NULL;
}

void record_filter_destroy(struct record_filter *f)
{
	if (!f)
		return;
	tasks_destroy(f->tasks);
	if (f->binaries)
		binary_set_destroy(f->binaries);
	task_history_deinit(&f->history);
	counter_changes_deinit(&f->counters);
	buffer_deinit(&f->recounted);
	free(f->takes_event);
	free(f);
}

static const struct thread *thread_of(struct record_filter *f, int32_t pid, int32_t tid)
{
	return f->tasks ? tasks_sampled_thread(f->tasks, pid, tid, PERF_RECORD_MISC_CPUMODE_UNKNOWN)
			: NULL;
}

bool record_filter_selects(struct record_filter *f, uint64_t time, int32_t pid, int32_t tid,
			   int32_t cpu)
{
	const struct thread *thread = thread_of(f, pid, tid);
	const char *comm = thread ? f->history.comms.items[thread->comm_id].comm : NULL;
	// As in a database, what has no thread has no process either.
	return selection_takes_time(f->selection, time, f->trace->first_sample_time ?: time) &&
	       selection_takes_task(f->selection, tid == NO_ID ? NO_ID : pid, tid, comm, cpu);
}

/** Returns whether the sample carries the counter of a selected event. */
static bool recount(struct record_filter *f, const struct record *record,
		    const struct sample_fields *fields, bool selected)
{
	const struct thread *thread = thread_of(f, fields->pid, fields->tid);
	struct counter_walk walk =
		counter_walk_start(&f->trace->info.events, record, fields, thread ? thread->id : 0);
	buffer_add(&f->recounted, record->bytes, record->size);
	bool any = false;
	while (counter_walk_next(&walk, &f->counters)) {
		if (selected && f->takes_event[walk.event->index]) {
			walk.state->kept += walk.change;
			any = true;
		}
		store_u64(f->recounted.data + (walk.value_at - record->bytes), walk.state->kept,
			  record->big_endian);
	}
	return any;
}

static bool takes(struct record_filter *f, const struct record *record)
{
	f->recounted.size = 0;
	if (record->type != RECORD_SAMPLE) {
		if (f->tasks)
			tasks_apply(f->tasks, record);
		return true;
	}
	struct trace *trace = f->trace;
	struct sample_fields fields;
	trace->first_sample_time = trace->first_sample_time ?: record->time;
	if (record->event && (record->event == f->wait_stacks || record->event == f->wakeups))
		return true;
	if (!sample_decode(record, &fields))
		return false;
	bool selected = record_filter_selects(f, record->time, fields.pid, fields.tid, fields.cpu);
	return fields.read.size ? recount(f, record, &fields, selected)
				: selected && f->takes_event[record->event->index];
}

bool record_filter_next(struct record_filter *f, struct record *record)
{
	while (trace_next(f->trace, record))
		if (f->takes_all || takes(f, record))
			return true;
	return false;
}

bool record_filter_next_to_store(struct record_filter *f, struct record *record)
{
	if (!record_filter_next(f, record))
		return false;
	if (f->recounted.size)
		record->bytes = f->recounted.data;
	return true;
}
