/*
 * Pairs the hits of function probes by stack pointer, which is the same at a call's entry and at
 * its way out: the table `calls`, and the event of that name.
 *
 * A thread's open calls form a chain from the innermost outward. A hit higher in the stack takes
 * the calls below it off the chain. They may have been left by longjmp, or be waiting on another
 * stack, so they are only suspended, and a later hit at their own stack pointer resumes them.
 *
 * A jump may have left its function. It has, unless the same call is seen again. Until that is
 * settled nobody knows whose callees the next calls are, so their samples are held back.
 *
 * A row needs its parent's id and its function's name, so all rows wait for the end of the reading.
 */
#include "format/questions.h"
#include "profile/derive/deriver.h"

struct call {
	uint64_t call_time;
	uint64_t end_time;   // until it is over, the last time that it was seen to be under way
	uint64_t callees_ns; // of those that have been given out or are suspended
	uint64_t sp, ip, sample_id;
	uint32_t thread_id, comm_id, function;
	uint32_t parent_id; // on the chain, and once `is_placed` the true one
	uint32_t stack_id;  // without `has_stacks`, only an entry until `is_placed`
	uint32_t next_held_id;
	int32_t cpu;
	uint8_t stack_end; // an enum chain_end
	bool is_over : 1, returned : 1, is_suspended : 1, is_placed : 1;
	bool jumped : 1; // the last that was seen of it is a jump that may have left the function
	bool looped : 1; // or one that may have gone to its first instruction
};

struct thread_calls {
	uint32_t innermost_id;
	uint32_t open_jumps;		      // calls that have jumped, and are not over
	uint32_t first_held_id, last_held_id; // calls that are over, and not given out
};

/** For a saved selection: a call means the same only among all the hits under its outermost one. */
struct hit {
	uint64_t record_number;
	uint32_t outermost_id;
};

/** The latest setjmp that filled some buffer. */
struct jump_target {
	uint64_t sp, record_number;
};

struct calls {
	struct deriver deriver;
	const struct tracepoint_field *sp, *function, *role, *pop, *jmp_buf;
	uint32_t event_id;
	bool has_stacks; // or else only the entry's address was recorded

	VECTOR(struct call) all; // by id
	size_t first_since_cut;
	VECTOR(struct thread_calls) by_thread;
	struct hash_map by_sp; // and thread: the calls that are not over
	VECTOR(uint32_t) path; // scratch
	VECTOR(struct jump_target) targets;
	struct hash_map target_ids; // by buffer and thread; from 1

	VECTOR(struct hit) hits;
	VECTOR(uint32_t) outermost_ids; // by call
};

/** Finds the true parent of the call and of those around it, and puts their stacks under each
 * other. */
static void place(struct calls *c, uint32_t id)
{
	struct call *all = c->all.items;
	for (; id && !all[id].is_placed; id = all[id].parent_id)
		vector_push(&c->path, id);
	struct stacks *stacks = c->deriver.derivation->stacks;
	while (c->path.count) {
		struct call *call = &all[c->path.items[--c->path.count]];
		while (all[call->parent_id].returned &&
		       all[call->parent_id].end_time < call->call_time)
			call->parent_id = all[call->parent_id].parent_id;
		if (stacks && !c->has_stacks)
			call->stack_id =
				stacks_nest(stacks, all[call->parent_id].stack_id, call->stack_id);
		call->is_placed = true;
	}
}

static uint64_t duration_of(const struct call *call)
{
	return call->end_time - call->call_time;
}

static void give_out(struct calls *c, uint32_t id)
{
	struct derivation *d = c->deriver.derivation;
	place(c, id);
	struct call *call = &c->all.items[id], *parent = &c->all.items[call->parent_id];
	uint64_t duration = duration_of(call);
	if (!call->is_suspended)
		parent->callees_ns += duration;
	if (!parent->is_over)
		parent->end_time = MAX(parent->end_time, call->end_time);
	struct sample sample = { .time = call->end_time,
				 .start = call->call_time,
				 .period = duration - MIN(duration, call->callees_ns),
				 .ip = call->ip,
				 .has_ip = true,
				 .stack_end = call->stack_end,
				 .cpu = call->cpu,
				 .event_id = c->event_id,
				 .thread_id = call->thread_id,
				 .comm_id = call->comm_id,
				 .stack_id = call->stack_id };
	if (d->add_sample(d, &sample))
		call->sample_id = sample.id;
}

static void release_held(struct calls *c, struct thread_calls *thread)
{
	for (; !thread->open_jumps && thread->first_held_id;
	     thread->first_held_id = c->all.items[thread->first_held_id].next_held_id)
		give_out(c, thread->first_held_id);
}

/** A call that has jumped ended then. Any other is under way until `time`, if that is known. */
static void end_call(struct calls *c, uint32_t id, uint64_t time)
{
	struct call *call = &c->all.items[id];
	if (call->is_over)
		return;
	struct thread_calls *thread = &c->by_thread.items[call->thread_id];
	hash_map_remove(&c->by_sp, call->sp, call->thread_id);
	call->is_over = true;
	call->returned |= call->jumped;
	thread->open_jumps -= call->jumped;
	if (!call->jumped && !call->is_suspended)
		call->end_time = MAX(call->end_time, time);
	*(thread->first_held_id ? &c->all.items[thread->last_held_id].next_held_id
				: &thread->first_held_id) = id;
	thread->last_held_id = id;
	release_held(c, thread);
}

/** Its parent may be given out first, and so must be charged for it now. */
static void set_suspended(struct calls *c, struct call *call, bool is_suspended)
{
	struct call *parent = &c->all.items[call->parent_id];
	if (is_suspended && !call->is_suspended) {
		parent->callees_ns += duration_of(call);
		if (!parent->is_over)
			parent->end_time = MAX(parent->end_time, call->end_time);
	} else if (!is_suspended && call->is_suspended) {
		parent->callees_ns -= MIN(duration_of(call), parent->callees_ns);
	}
	call->is_suspended = is_suspended;
}

/** Takes the calls at or below `sp` off the chain. They end at `time`, or else are suspended. */
static void unwind_to(struct calls *c, struct thread_calls *thread, uint64_t sp, uint64_t time)
{
	for (uint32_t id; (id = thread->innermost_id) && c->all.items[id].sp <= sp;) {
		struct call *call = &c->all.items[id];
		thread->innermost_id = call->parent_id;
		if (time || call->jumped)
			end_call(c, id, time);
		else
			set_suspended(c, call, true);
	}
}

static uint32_t enter(struct calls *c, struct decoded_record *sample, const struct thread *task,
		      uint64_t sp, uint32_t function)
{
	struct derivation *d = c->deriver.derivation;
	struct thread_calls *thread = &c->by_thread.items[task->id];
	uint32_t last_id = thread->innermost_id;
	unwind_to(c, thread, sp, NO_TIME);
	uint32_t replaced_id = hash_map_get(&c->by_sp, sp, task->id), id = c->all.count;
	if (replaced_id)
		end_call(c, replaced_id, NO_TIME);
	struct sample_place entry = sample_place_of(&sample->record, &sample->fields, task);
	uint32_t stack_id = c->has_stacks ? derivation_stack(d, sample, task, STACK_OF_ENTRY)
			    : d->stacks ? stacks_find_entry(d->stacks, &entry, sample->record.time)
					: 0;
	vector_push(&c->all, (struct call){ .call_time = sample->record.time,
					    .end_time = sample->record.time,
					    .sp = sp,
					    .ip = sample->fields.ip,
					    .thread_id = task->id,
					    .comm_id = task->comm_id,
					    .function = function,
					    .parent_id = thread->innermost_id,
					    .stack_id = stack_id,
					    .cpu = sample->fields.cpu,
					    .stack_end = sample->record.chain_end });
	if (d->needed) {
		// One that replaces or suspends another is what shows that to be over.
		uint32_t suspended_id = c->all.items[last_id].is_suspended ? last_id : 0;
		uint32_t outermost_id = *vector_at(&c->outermost_ids, thread->innermost_id ?: replaced_id ?: suspended_id);
		*vector_at(&c->outermost_ids, id) = outermost_id ?: id;
	}
	hash_map_set(&c->by_sp, sp, task->id, id);
	return thread->innermost_id = id;
}

static void note_record(struct calls *c, uint32_t id, uint64_t record_number)
{
	if (c->deriver.derivation->needed && id)
		vector_push(&c->hits, (struct hit){ record_number, c->outermost_ids.items[id] });
}

static void note_hit(struct calls *c, uint32_t id)
{
	note_record(c, id, c->deriver.derivation->record_number);
}

static void take_hit(struct calls *c, uint32_t id, uint64_t time, unsigned role)
{
	struct call *call = &c->all.items[id];
	struct thread_calls *thread = &c->by_thread.items[call->thread_id];
	note_hit(c, id);
	unwind_to(c, thread, call->sp - !!call->sp, NO_TIME);
	if (call->is_over)
		return;
	thread->innermost_id = id;
	// What was held back is given out before this call can be in doubt again.
	thread->open_jumps -= call->jumped;
	call->jumped = false;
	set_suspended(c, call, false);
	release_held(c, thread);
	call->end_time = MAX(call->end_time, time);
	call->looped = role & PROBE_LOOP;
	call->jumped = role & PROBE_JUMP;
	thread->open_jumps += call->jumped;
	call->returned = role & PROBE_RETURN;
	if (call->returned || c->deriver.derivation->is_blind)
		unwind_to(c, thread, call->sp, MAX(time, 1));
}

static void take_setjmp(struct calls *c, uint32_t thread_id, uint64_t buffer, uint64_t sp)
{
	uint32_t *id = hash_map_slot(&c->target_ids, buffer, thread_id);
	*id = *id ?: c->targets.count + 1;
	*vector_at(&c->targets, *id - 1) =
		(struct jump_target){ sp, c->deriver.derivation->record_number };
}

/** The calls that it leaves are only suspended, since coroutines are built on it too. */
static void take_longjmp(struct calls *c, uint32_t thread_id, uint64_t buffer, uint64_t time)
{
	struct thread_calls *thread = &c->by_thread.items[thread_id];
	uint32_t target_id = hash_map_get(&c->target_ids, buffer, thread_id);
	uint32_t id = thread->innermost_id;
	if (!target_id || !id)
		return;
	const struct jump_target *target = &c->targets.items[target_id - 1];
	note_record(c, id, target->record_number);
	note_hit(c, id);
	for (struct call *call; id && (call = &c->all.items[id])->sp <= target->sp;
	     id = call->parent_id)
		if (!call->jumped && !call->is_suspended)
			call->end_time = MAX(call->end_time, time);
	unwind_to(c, thread, target->sp, NO_TIME);
}

static void take_sample(struct deriver *deriver, struct decoded_record *sample)
{
	struct calls *c = (struct calls *)deriver;
	const struct thread *task = derivation_thread(deriver->derivation, sample);
	struct span raw = sample->fields.extras.raw;
	int64_t sp, function, role, pop, buffer;
	if (!task || !deriver->derivation->profile->events.items[c->event_id].selected ||
	    !tracepoint_field_integer(c->sp, raw, 0, &sp) ||
	    !tracepoint_field_integer(c->function, raw, 0, &function) ||
	    !tracepoint_field_integer(c->role, raw, 0, &role))
		return;
	if (c->pop && tracepoint_field_integer(c->pop, raw, 0, &pop))
		sp = (uint64_t)sp + pop;

	struct thread_calls *thread = vector_at(&c->by_thread, task->id);
	if (role & PROBE_CATCH) {
		note_hit(c, thread->innermost_id);
		unwind_to(c, thread, sp, sample->record.time);
		return;
	}
	if (role & (PROBE_SETJMP | PROBE_LONGJMP)) {
		if (!c->jmp_buf || !tracepoint_field_integer(c->jmp_buf, raw, 0, &buffer))
			return;
		if (role & PROBE_SETJMP)
			take_setjmp(c, task->id, buffer, sp);
		else
			take_longjmp(c, task->id, buffer, sample->record.time);
		return;
	}
	uint32_t id = hash_map_get(&c->by_sp, sp, task->id);
	if (c->all.items[id].function != (uint32_t)function)
		id = 0;
	if (role & PROBE_ENTRY && !c->all.items[id].looped)
		id = enter(c, sample, task, sp, function);
	if (id)
		take_hit(c, id, sample->record.time, role);
}

static void end_chain(struct calls *c, uint32_t thread_id, uint64_t time)
{
	unwind_to(c, vector_at(&c->by_thread, thread_id), UINT64_MAX, time);
}

static void end_thread(struct deriver *deriver, struct ended_thread thread, uint64_t time)
{
	end_chain((struct calls *)deriver, thread.id, time);
}

/** Calls end with their program too. */
static void take_record(struct deriver *deriver, const struct record *record)
{
	struct comm_record comm;
	if (record->type != RECORD_COMM || !record_decode_comm(record, &comm) || !comm.exec)
		return;
	const struct thread *task = tasks_find_thread(deriver->derivation->tasks, comm.tid);
	if (task)
		end_chain((struct calls *)deriver, task->id, record->time);
}

static void cut(struct deriver *deriver, uint64_t time)
{
	struct calls *c = (struct calls *)deriver;
	for (size_t id = c->all.count; id-- > c->first_since_cut;) {
		end_call(c, id, time);
		c->by_thread.items[c->all.items[id].thread_id].innermost_id = 0;
	}
	c->first_since_cut = c->all.count;
	hash_map_deinit(&c->target_ids);
	c->targets.count = 0;
}

static void note_needed_hits(struct calls *c)
{
	AUTO_FREE id_set needed = { 0 };
	for (size_t id = 1; id < c->outermost_ids.count; id++)
		if (c->all.items[id].sample_id)
			id_set_add(&needed, c->outermost_ids.items[id]);
	vector_for_each(hit, &c->hits)
		if (id_set_has(&needed, hit->outermost_id))
			derivation_need(c->deriver.derivation, hit->record_number);
}

static void finish(struct deriver *deriver)
{
	struct calls *c = (struct calls *)deriver;
	struct derivation *d = deriver->derivation;
	note_needed_hits(c);
	if (!d->wants(d, TABLE_CALLS))
		return;
	AUTO_FREE uint64_t *row_ids = NEW_ARRAY(uint64_t, c->all.count);
	for (size_t id = 1; id < c->all.count; id++) {
		const struct call *call = &c->all.items[id];
		uint32_t frame_id = d->profile->stacks.items[call->stack_id].frame_id;
		uint64_t parent_id = row_ids[call->parent_id];
		row_ids[id] =
			d->add_row(d, TABLE_CALLS,
				   ROW(CALLS, value_int(call->thread_id),
				       value_nonzero(d->profile->frames.items[frame_id].symbol_id),
				       value_nonzero(call->call_time),
				       value_nonzero(call->returned ? call->end_time : NO_TIME),
				       value_nonzero(parent_id), value_int(call->jumped),
				       value_nonzero(call->end_time), value_nonzero(call->comm_id),
				       value_not_negative(call->cpu), value_int(c->event_id),
				       value_nonzero(call->sample_id)))
				?: parent_id;
	}
}

static void destroy(struct deriver *deriver)
{
	struct calls *c = (struct calls *)deriver;
	vector_deinit(&c->all);
	vector_deinit(&c->by_thread);
	hash_map_deinit(&c->by_sp);
	vector_deinit(&c->path);
	vector_deinit(&c->targets);
	hash_map_deinit(&c->target_ids);
	vector_deinit(&c->hits);
	vector_deinit(&c->outermost_ids);
	free(c);
}

struct deriver *calls_create(struct derivation *d)
{
	const struct event *event = trace_info_named_event(&d->trace->info, PROPERTY_CALLS);
	const struct tracepoint *format = event && event_samples(event, PERF_SAMPLE_RAW)
						  ? tracepoints_find(&d->trace->tracepoints, event)
						  : NULL;
	if (!format)
		return NULL;
	AUTO_FREE struct calls *c = NEW(struct calls);
	*c = (struct calls){
		{ d, .has_spans = true, .sample = take_sample, .record = take_record,
		  .end_thread = end_thread, .cut = cut, .finish = finish, .destroy = destroy },
		tracepoint_find_field(format, "sp"),
		tracepoint_find_field(format, "function"),
		tracepoint_find_field(format, "role"),
		tracepoint_find_field(format, "pop"),
		tracepoint_find_field(format, "jmp_buf"),
		.has_stacks = event_samples(event, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER),
		.first_since_cut = 1
	};
	if (!c->sp || !c->function || !c->role)
		return NULL;
	c->event_id = derivation_add_event(d, CALLS_EVENT, EVENT_CALLS);
	derivation_claim(d, event, (struct claim){ &c->deriver, c->event_id });
	vector_at(&c->all, 0);
	return &TAKE(c)->deriver;
}
