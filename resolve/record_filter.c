#include "resolve/record_filter.h"

#include "format/questions.h"
#include "kernel/sample.h"
#include "resolve/tasks/tasks.h"

struct record_filter {
	struct trace *trace;
	const struct selection *selection;
	bool takes_all;
	bool *takes_event;			   // by index
	const struct event *wait_stacks, *wakeups; // what `off-cpu` is derived from, or NULL

	// Only to know the threads' names.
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
	vector_for_each(item, &events->all) {
		const struct event *event = *item;
		if (!selection_takes_event(selection, event->name))
			continue;
		f->takes_event[event->index] = true;
		if (event->leader && event_samples(event->leader, PERF_SAMPLE_READ))
			f->takes_event[event->leader->index] = true;
	}
	if (selection->comms.count) {
		f->binaries = binary_set_create(&trace->info, &f->search);
		f->tasks = tasks_create(f->binaries, NULL, 0);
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
	free(f->takes_event);
	free(f);
}

bool record_filter_selects(struct record_filter *f, uint64_t time, int32_t pid, int32_t tid,
			   int32_t cpu)
{
	const struct thread *thread = f->tasks ? tasks_thread(f->tasks, pid, tid) : NULL;
	return selection_takes_time(f->selection, time, f->trace->first_sample_time ?: time) &&
	       selection_takes_task(f->selection, pid, tid, thread ? thread->comm : NULL, cpu);
}

static bool takes(struct record_filter *f, const struct record *record)
{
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
	if (!sample_decode(record, &fields) || !f->takes_event[record->event->index])
		return false;
	return record_filter_selects(f, record->time, fields.pid, fields.tid, fields.cpu);
}

bool record_filter_next(struct record_filter *f, struct record *record)
{
	while (trace_next(f->trace, record))
		if (f->takes_all || takes(f, record))
			return true;
	return false;
}
