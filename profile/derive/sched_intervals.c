/*
 * Follows each thread onto and off its CPU: the tables `waits` and `runs`, and the event `off-cpu`.
 *
 * An interval is given out when it ends. One that is followed by another of its own kind is left
 * out, since the record between them is missing and so its length is unknown.
 */
#include "format/questions.h"
#include "profile/derive/deriver.h"

enum interval_kind {
	RUNNING,
	STARTING, // it is new, and has not yet run
	PREEMPTED,
	BLOCKED,
};

struct stop_place {
	uint32_t stack_id; // or 0
	enum chain_end end;
	uint64_t ip;
	uint64_t record_number;
};

struct interval {
	enum interval_kind kind;
	uint32_t comm_id;
	int32_t cpu;
	uint64_t start; // NO_TIME while we do not know what the thread does
	uint64_t ready; // from when it lacked only a CPU, or NO_TIME
	struct stop_place place;
	// The records of its start, and of its waking or of the switch that a rename followed.
	uint64_t start_number, other_number;
};

struct thread_state {
	uint32_t thread_id;
	bool is_listed; // in `open`
	struct interval interval;
	struct stop_place next_place; // until the switch record takes it
};

struct sched_intervals {
	struct deriver deriver;
	uint32_t off_cpu_id; // or 0
	const struct event *wakeups;
	const struct tracepoint_field *woken_tid;
	bool awaits_exec; // where recording starts, with the command already on a CPU

	VECTOR(struct thread_state) states;
	struct hash_map state_ids; // by tid, from 1
	VECTOR(uint32_t) open; // indexes of the states that have had an interval since the last cut
};

static struct thread_state *find_state(const struct sched_intervals *s, int32_t tid)
{
	uint32_t id = hash_map_get(&s->state_ids, (uint32_t)tid, 0);
	return id ? &s->states.items[id - 1] : NULL;
}

static struct thread_state *state_of(struct sched_intervals *s, const struct thread *thread)
{
	uint32_t *id = hash_map_slot(&s->state_ids, (uint32_t)thread->tid, 0);
	if (!*id)
		*id = s->states.count + 1;
	struct thread_state *state = vector_at(&s->states, *id - 1);
	if (state->thread_id != thread->id)
		*state = (struct thread_state){ thread->id, state->is_listed };
	if (!state->is_listed)
		vector_push(&s->open, *id - 1);
	state->is_listed = true;
	return state;
}

static bool add_run(const struct sched_intervals *s, uint32_t thread_id, const struct interval *run,
		    uint64_t end)
{
	struct derivation *d = s->deriver.derivation;
	return d->add_row(d, TABLE_RUNS,
			  ROW(RUNS, value_int(thread_id), value_int(run->start),
			      value_int(end - run->start), value_int(run->kind == STARTING),
			      value_nonzero(run->comm_id), value_not_negative(run->cpu),
			      value_nonzero(s->off_cpu_id)));
}

static bool add_wait(const struct sched_intervals *s, uint32_t thread_id,
		     const struct interval *wait, uint64_t end, bool finished)
{
	struct derivation *d = s->deriver.derivation;
	// One that was never woken was never runnable, if wakings were recorded.
	uint64_t ready = wait->ready ?: !finished && s->wakeups ? end : NO_TIME;
	ready = ready ? MIN(MAX(ready, wait->start), end) : NO_TIME;
	if (!d->add_row(d, TABLE_WAITS,
			ROW(WAITS, value_int(thread_id), value_int(wait->start),
			    value_int(end - wait->start), value_int(wait->kind == PREEMPTED),
			    value_nonzero(wait->place.stack_id), value_int_if(ready, end - ready),
			    value_int(finished), value_nonzero(wait->comm_id),
			    value_not_negative(wait->cpu), value_nonzero(s->off_cpu_id))))
		return false;
	if (wait->kind == BLOCKED && s->off_cpu_id)
		d->add_sample(d, &(struct sample){ .time = end,
						   .start = wait->start,
						   .period = end - wait->start,
						   .ip = wait->place.ip,
						   .has_ip = wait->place.stack_id,
						   .stack_end = wait->place.end,
						   .cpu = wait->cpu,
						   .event_id = s->off_cpu_id,
						   .thread_id = thread_id,
						   .comm_id = wait->comm_id,
						   .stack_id = wait->place.stack_id });
	return true;
}

static void end_interval(struct sched_intervals *s, struct thread_state *state, uint64_t time,
			 bool finished)
{
	const struct interval *interval = &state->interval;
	if (!interval->start || time <= interval->start ||
	    (interval->kind == STARTING && !finished))
		return;
	if (!(interval->kind <= STARTING ? add_run(s, state->thread_id, interval, time)
					 : add_wait(s, state->thread_id, interval, time, finished)))
		return;
	struct derivation *d = s->deriver.derivation;
	derivation_need(d, interval->place.record_number);
	derivation_need(d, interval->start_number);
	derivation_need(d, interval->other_number);
	derivation_need(d, finished ? d->record_number : 0);
}

/** Starts an interval. The one before is given out if it is of a kind that this can follow. */
static void change(struct sched_intervals *s, uint64_t time, struct sample_id id,
		   enum interval_kind kind, bool is_rename)
{
	struct derivation *d = s->deriver.derivation;
	// The idle task is many threads under one id.
	if (id.tid <= 0)
		return;
	const struct thread *thread =
		kind == STARTING
			? tasks_find_thread(d->tasks, id.tid)
			: tasks_sampled_thread(d->tasks, id.pid, id.tid, PERF_RECORD_MISC_KERNEL);
	if (!thread || thread->exited || d->is_blind)
		return;
	struct thread_state *state = state_of(s, thread);
	struct interval *old = &state->interval;
	if (old->kind == STARTING) // its maker may have named it since
		old->comm_id = thread->comm_id;
	bool follows = old->kind == RUNNING ? (kind != RUNNING || is_rename) && old->cpu == id.cpu
					    : kind == RUNNING;
	if (follows && time > old->start)
		end_interval(s, state, time, true);
	else if (old->start)
		derivation_void_span(d, old->start_number);
	state->interval = (struct interval){
		.kind = kind,
		.comm_id = thread->comm_id,
		.cpu = id.cpu,
		.start = time,
		.ready = kind == BLOCKED ? NO_TIME : time,
		.place = kind == RUNNING ? (struct stop_place){ 0 } : state->next_place,
		.start_number = d->record_number,
		.other_number = is_rename ? old->other_number ?: old->start_number : 0
	};
	state->next_place = (struct stop_place){ 0 };
}

static void take_switch(struct sched_intervals *s, const struct record *record)
{
	if (s->off_cpu_id)
		derivation_offer_origin(s->deriver.derivation, record->time);
	change(s, record->time, record_sample_id(record),
	       !(record->misc & PERF_RECORD_MISC_SWITCH_OUT)	    ? RUNNING
	       : record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? PREEMPTED
								    : BLOCKED,
	       false);
}

/** A thread that renames itself starts a new run, so that each is under one name. */
static void take_comm(struct sched_intervals *s, const struct record *record,
		      const struct comm_record *comm)
{
	struct sample_id id = record_sample_id(record);
	const struct thread_state *state = find_state(s, id.tid);
	const struct thread *thread = tasks_find_thread(s->deriver.derivation->tasks, id.tid);
	bool renames = state && thread && state->interval.start &&
		       state->interval.kind == RUNNING &&
		       state->interval.comm_id != thread->comm_id && id.tid == comm->tid;
	// An exec by another thread has made this one, which is on a CPU already.
	const struct thread_row *rows = s->deriver.derivation->profile->tasks.threads.items;
	bool is_new = thread && rows[thread->id].start_time == record->time;
	if (renames || (comm->exec && (s->awaits_exec || is_new)))
		change(s, record->time, id, RUNNING, renames);
	s->awaits_exec &= !comm->exec;
}

static void end_thread(struct deriver *deriver, struct ended_thread thread, uint64_t time)
{
	struct sched_intervals *s = (struct sched_intervals *)deriver;
	struct thread_state *state = find_state(s, thread.tid);
	if (!state)
		return;
	if (state->interval.kind == RUNNING)
		end_interval(s, state, time, true);
	state->interval.start = NO_TIME;
}

static void take_record(struct deriver *deriver, const struct record *record)
{
	struct sched_intervals *s = (struct sched_intervals *)deriver;
	struct task_record task;
	struct comm_record comm;
	if (!record->time)
		return;
	if (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE)
		take_switch(s, record);
	else if (record->type == RECORD_COMM && record_decode_comm(record, &comm))
		take_comm(s, record, &comm);
	else if (record->type == RECORD_FORK &&
		 !(record->misc & (PERF_RECORD_MISC_FORK_EXEC | MISC_FORK_DETACHED)) &&
		 record_decode_task(record, &task))
		change(s, record->time, (struct sample_id){ task.pid, task.tid, NO_ID }, STARTING,
		       false);
}

static void take_wakeup(struct sched_intervals *s, const struct decoded_record *sample)
{
	int64_t tid;
	if (!tracepoint_field_integer(s->woken_tid, sample->fields.extras.raw, 0, &tid))
		return;
	struct thread_state *state = find_state(s, (int32_t)tid);
	if (state && state->interval.kind == BLOCKED && !state->interval.ready) {
		state->interval.ready = sample->record.time;
		state->interval.other_number = s->deriver.derivation->record_number;
	}
}

static void take_sample(struct deriver *deriver, struct decoded_record *sample)
{
	struct sched_intervals *s = (struct sched_intervals *)deriver;
	struct derivation *d = deriver->derivation;
	if (sample->record.event == s->wakeups) {
		take_wakeup(s, sample);
		return;
	}
	const struct thread *thread = derivation_thread(d, sample);
	if (!thread || d->is_blind || !d->profile->events.items[s->off_cpu_id].selected)
		return;
	uint32_t stack_id = derivation_stack(d, sample, thread, STACK_WHOLE);
	state_of(s, thread)->next_place =
		(struct stop_place){ stack_id, sample->record.chain_end, sample->fields.ip,
				     d->record_number };
}

static void cut(struct deriver *deriver, uint64_t time)
{
	struct sched_intervals *s = (struct sched_intervals *)deriver;
	vector_for_each(index, &s->open) {
		struct thread_state *state = &s->states.items[*index];
		end_interval(s, state, time, false);
		*state = (struct thread_state){ state->thread_id };
	}
	s->open.count = 0;
}

static void destroy(struct deriver *deriver)
{
	struct sched_intervals *s = (struct sched_intervals *)deriver;
	vector_deinit(&s->states);
	hash_map_deinit(&s->state_ids);
	vector_deinit(&s->open);
	free(s);
}

static const struct event *find_switch_event(const struct trace *trace)
{
	vector_for_each(event, &trace->info.events.all)
		if ((*event)->attr.flags & ATTR_CONTEXT_SWITCH)
			return *event;
	return NULL;
}

static void claim_helpers(struct sched_intervals *s, struct derivation *d)
{
	const struct event *stacks = trace_info_named_event(&d->trace->info, PROPERTY_OFF_CPU);
	if (!stacks)
		return;
	s->off_cpu_id = derivation_add_event(d, OFF_CPU_EVENT, EVENT_WAITS);
	struct claim claim = { &s->deriver, s->off_cpu_id };
	derivation_claim(d, stacks, claim);

	const struct event *wakeups = trace_info_named_event(&d->trace->info, PROPERTY_WAKEUPS);
	const struct tracepoint *format =
		wakeups && event_samples(wakeups, PERF_SAMPLE_RAW)
			? tracepoints_find(&d->trace->tracepoints, wakeups)
			: NULL;
	s->woken_tid = format ? tracepoint_find_field(format, "pid") : NULL;
	s->wakeups = s->woken_tid ? wakeups : NULL;
	if (s->wakeups)
		derivation_claim(d, wakeups, claim);
}

struct deriver *sched_intervals_create(struct derivation *d)
{
	const struct event *switches = find_switch_event(d->trace);
	if (!switches)
		return NULL;
	struct sched_intervals *s = NEW(struct sched_intervals);
	s->deriver = (struct deriver){ .derivation = d,
				       .has_spans = true,
				       .sample = take_sample,
				       .record = take_record,
				       .end_thread = end_thread,
				       .cut = cut,
				       .destroy = destroy };
	s->awaits_exec = switches->attr.flags & ATTR_ENABLE_ON_EXEC;
	claim_helpers(s, d);
	return &s->deriver;
}
