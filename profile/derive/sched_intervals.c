#include "profile/derive/sched_intervals.h"

#include "format/questions.h"

struct thread_state {
	struct spell spell; // its `start` is NO_TIME while we do not know what the thread does
	uint32_t comm_id;
	int32_t cpu;
	bool selected;
	uint64_t ip;	   // where it stopped, or is about to
	uint32_t stack_id; // likewise, until the switch record takes it
};

struct spells {
	struct reading *reading;
	struct trace *trace;
	const struct selection *selection;
	uint32_t off_cpu_id; // or 0
	const struct event *stacks, *wakeups;
	const struct tracepoint_field *woken_tid;
	bool awaits_exec; // where recording starts, with the command already on a CPU

	VECTOR(struct thread_state) states;
	struct hash_map state_ids; // by tid, from 1
};

static const struct event *find_switch_event(const struct trace *trace)
{
	vector_for_each(event, &trace->info.events.all)
		if ((*event)->attr.flags & ATTR_CONTEXT_SWITCH)
			return *event;
	return NULL;
}

static void find_wakeups(struct spells *spells)
{
	const struct event *event = trace_info_named_event(&spells->trace->info, PROPERTY_WAKEUPS);
	const struct tracepoint *format =
		event && event_samples(event, PERF_SAMPLE_RAW)
			? tracepoints_find(&spells->trace->tracepoints, event)
			: NULL;
	spells->woken_tid = format ? tracepoint_find_field(format, "pid") : NULL;
	spells->wakeups = spells->woken_tid ? event : NULL;
}

struct spells *spells_create(struct reading *reading, struct trace *trace,
			     const struct selection *selection)
{
	const struct event *switches = find_switch_event(trace);
	if (!switches)
		return NULL;
	struct spells *spells = NEW(struct spells);
	*spells =
		(struct spells){ reading, trace, selection,
				 .stacks = trace_info_named_event(&trace->info, PROPERTY_OFF_CPU) };
	spells->awaits_exec = switches->attr.flags & ATTR_ENABLE_ON_EXEC;
	find_wakeups(spells);
	if (spells->stacks) {
		spells->off_cpu_id = reading_add_event(
			reading, &(struct event_row){ .name = profile_text(reading_profile(reading),
									   OFF_CPU_EVENT),
						      .unit = "nanoseconds",
						      .in_nanoseconds = true,
						      .is_duration = true });
		trace->wanted_from = 0; // a wait in the chosen time may have begun long before
	}
	return spells;
}

void spells_destroy(struct spells *spells)
{
	if (!spells)
		return;
	vector_deinit(&spells->states);
	hash_map_deinit(&spells->state_ids);
	free(spells);
}

enum spell_clue spells_clue(const struct spells *spells, const struct event *event)
{
	return event == spells->stacks	  ? CLUE_STACK
	       : event == spells->wakeups ? CLUE_WAKEUP
					  : CLUE_NONE;
}

static struct thread_state *find_state(const struct spells *spells, int32_t tid)
{
	uint32_t id = hash_map_get(&spells->state_ids, (uint32_t)tid, 0);
	return id ? &spells->states.items[id - 1] : NULL;
}

static struct thread_state *state_of(struct spells *spells, const struct thread *thread)
{
	uint32_t *id = hash_map_slot(&spells->state_ids, (uint32_t)thread->tid, 0);
	if (!*id)
		*id = spells->states.count + 1;
	struct thread_state *state = vector_at(&spells->states, *id - 1);
	if (state->spell.thread_id != thread->id)
		*state = (struct thread_state){ .spell.thread_id = thread->id };
	return state;
}

void spells_take_stack(struct spells *spells, const struct sample *sample)
{
	if (!sample->thread)
		return;
	struct thread_state *state = state_of(spells, sample->thread);
	state->stack_id = sample->stack_id;
	state->ip = sample->ip;
}

void spells_take_wakeup(struct spells *spells, uint64_t time, const struct sample_fields *fields)
{
	int64_t tid;
	if (!tracepoint_field_integer(spells->woken_tid, fields->extras.raw, 0, &tid))
		return;
	struct thread_state *state = find_state(spells, (int32_t)tid);
	if (state && state->spell.kind == SPELL_BLOCKED && !state->spell.ready)
		state->spell.ready = time;
}

static void end_spell(struct spells *spells, struct thread_state *state, uint64_t time,
		      bool finished)
{
	struct spell spell = state->spell;
	state->spell.start = NO_TIME;
	if (!spell.start || !state->selected)
		return;
	const struct time_range *wanted = &spells->selection->time;
	uint64_t first = spells->trace->first_sample_time ?: time;
	spell.start = MAX(spell.start, time_bound_resolve(wanted->from, first, 0));
	spell.end = MIN(time, time_bound_resolve(wanted->to, first, UINT64_MAX));
	if (spell.end <= spell.start)
		return;
	spell.finished = finished;
	if (spell.ready)
		spell.ready = MIN(MAX(spell.ready, spell.start), spell.end);
	else if (!finished && spells->wakeups)
		spell.ready = spell.end;
	reading_add_spell(spells->reading, &spell);
	if (spell.kind == SPELL_BLOCKED && spells->off_cpu_id)
		reading_add_sample(spells->reading,
				   &(struct sample){ .time = spell.end,
						     .period = spell.end - spell.start,
						     .ip = state->ip,
						     .cpu = state->cpu,
						     .event_id = spells->off_cpu_id,
						     .thread_id = spell.thread_id,
						     .comm_id = state->comm_id,
						     .stack_id = spell.stack_id });
}

/** Ends the thread's spell, if that is of a kind that this one can follow, and starts the next. */
static void change(struct spells *spells, const struct record *record, struct sample_id id,
		   enum spell_kind kind)
{
	// The idle task is many threads under one id.
	if (id.tid <= 0)
		return;
	const struct thread *thread = tasks_sampled_thread(reading_tasks(spells->reading), id.pid,
							   id.tid, PERF_RECORD_MISC_KERNEL);
	if (thread->exited)
		return;
	struct thread_state *state = state_of(spells, thread);
	if ((state->spell.kind == SPELL_RUNNING) != (kind == SPELL_RUNNING))
		end_spell(spells, state, record->time, true);
	state->spell = (struct spell){ .kind = kind,
				       .thread_id = thread->id,
				       .stack_id = kind == SPELL_RUNNING ? 0 : state->stack_id,
				       .start = record->time,
				       .ready = kind == SPELL_BLOCKED ? NO_TIME : record->time };
	state->stack_id = 0;
	state->comm_id = thread->comm_id;
	state->cpu = id.cpu;
	const struct profile *profile = reading_profile(spells->reading);
	state->selected =
		selection_takes_task(spells->selection, id.pid, id.tid,
				     profile->tasks.comms.items[thread->comm_id].comm, id.cpu);
}

static void take_switch(struct spells *spells, const struct record *record)
{
	struct sample_id id = record_sample_id(record);
	if (spells->off_cpu_id && !spells->trace->first_sample_time)
		spells->trace->first_sample_time = record->time;
	if (record->type == RECORD_SWITCH && id.tid == NO_ID)
		spells_cut(spells, record->time);
	else if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		change(spells, record, id, SPELL_RUNNING);
	else if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		change(spells, record, id, SPELL_PREEMPTED);
	else
		change(spells, record, id, SPELL_BLOCKED);
}

void spells_take_record(struct spells *spells, const struct record *record)
{
	struct task_record task;
	if (!record->time)
		return;
	if (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE) {
		take_switch(spells, record);
	} else if (record->type == RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC &&
		   spells->awaits_exec) {
		spells->awaits_exec = false;
		change(spells, record, record_sample_id(record), SPELL_RUNNING);
	} else if (record->type == RECORD_EXIT && record_decode_task(record, &task)) {
		struct thread_state *state = find_state(spells, task.tid);
		if (state && state->spell.kind == SPELL_RUNNING)
			end_spell(spells, state, record->time, true);
		else if (state)
			state->spell.start = NO_TIME;
	} else if (record->type == RECORD_FORK && record_decode_task(record, &task)) {
		// Forks are reported even of threads whose switches are not.
		const struct thread_state *parent = find_state(spells, task.parent_tid);
		if (parent && parent->spell.start && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
			change(spells, record, (struct sample_id){ task.pid, task.tid, NO_ID },
			       SPELL_STARTING);
	}
}

void spells_cut(struct spells *spells, uint64_t time)
{
	vector_for_each(state, &spells->states)
		end_spell(spells, state, time, false);
}
