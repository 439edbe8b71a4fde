/*
 * Pairs each raw_syscalls:sys_enter with the same thread's next sys_exit: the table `syscalls`.
 * Where they were recorded for that alone, the event `syscalls` stands in for their samples.
 */
#include "format/questions.h"
#include "kernel/syscall_names.h"
#include "profile/derive/deriver.h"

enum {
	ARGUMENTS = 6
};

struct entered {
	const char *name; // NULL while the thread is in no call
	bool is_listed;	  // in `open`
	uint64_t time, record_number;
	int64_t number;
	struct value arguments[ARGUMENTS];
	int32_t cpu;
	uint32_t comm_id;
	uint32_t stack_id, sample_stack_id;
	enum chain_end stack_end;
};

/** One of the two tracepoints. Should a trace have it twice, the first event counts. */
struct side {
	const struct event *event;
	const struct tracepoint_field *number, *data;
};

struct syscalls {
	struct deriver deriver;
	struct side enter, exit;
	uint32_t derived_id; // or 0
	uint32_t event_id;   // of the rows

	VECTOR(struct entered) by_thread;
	VECTOR(uint32_t) open;	  // the threads that have made a call since the last cut
	struct hash_map name_ids; // by a number and an enum name_kind
};

enum name_kind {
	WIDE_CALL,
	NARROW_CALL,
	ERROR,
};

static const char *name_of(struct syscalls *s, int64_t number, enum name_kind kind)
{
	struct derivation *d = s->deriver.derivation;
	const char *arch = d->trace->info.arch;
	uint32_t *id = hash_map_slot(&s->name_ids, number, kind);
	if (!*id) {
		AUTO_FREE char *name = kind == ERROR
					       ? syscall_error_name(arch, number)
					       : syscall_name(arch, kind == NARROW_CALL, number);
		*id = profile_add_text(d->profile, name);
	}
	return string_pool_text(&d->profile->strings, *id);
}

/** The tracepoint does not tell, but any 64-bit process has at least its vDSO above 4 GB. */
static bool is_narrow(const struct process *process)
{
	const struct mapping *top = address_space_below(&process->space, UINT64_MAX);
	// An executable stack is first reported high up, before exec moves it.
	if (top && !binary_has_offsets(top->binary))
		top = address_space_below(&process->space, top->start);
	return top && top->end <= BIT(32);
}

static bool is_exec(const struct entered *call)
{
	return !strncmp(call->name, "exec", 4);
}

/** Gives out the thread's call, if any. `result` is NULL if it was not seen to return. */
static void leave(struct syscalls *s, uint32_t thread_id, uint64_t time, const int64_t *result)
{
	struct derivation *d = s->deriver.derivation;
	struct entered *call = vector_at(&s->by_thread, thread_id);
	if (!call->name)
		return;
	const char *name = TAKE(call->name);
	const struct value *arguments = call->arguments;
	uint64_t end = call->time ? MAX(time, call->time) : NO_TIME;
	struct value *row = ROW(
		SYSCALLS, value_int(thread_id), value_text(name), value_nonzero(call->time),
		value_int_if(result && end && end == time, end - call->time),
		result ? value_int(*result) : value_null(),
		value_text(result && syscall_failed(*result) ? name_of(s, *result, ERROR) : NULL),
		value_int(call->number), arguments[0], arguments[1], arguments[2], arguments[3],
		arguments[4], arguments[5], value_nonzero(call->stack_id), value_nonzero(end),
		value_nonzero(call->comm_id), value_not_negative(call->cpu),
		value_int(s->event_id));
	if (!d->add_row(d, TABLE_SYSCALLS, row)) {
		if (result || time == NO_TIME)
			derivation_void_span(d, call->record_number);
		return;
	}
	derivation_need(d, call->record_number);
	derivation_need(d, result || time == NO_TIME ? d->record_number : 0);
	if (s->derived_id)
		d->add_sample(d, &(struct sample){ .time = end,
						   .start = call->time,
						   .period = end - call->time,
						   .stack_end = call->stack_end,
						   .cpu = call->cpu,
						   .event_id = s->derived_id,
						   .thread_id = thread_id,
						   .comm_id = call->comm_id,
						   .stack_id = call->sample_stack_id,
						   .syscall_row = row });
}

static void find_stacks(struct syscalls *s, struct entered *call, struct decoded_record *sample,
			const struct thread *thread)
{
	struct derivation *d = s->deriver.derivation;
	call->stack_id = derivation_stack(d, sample, thread, STACK_WHOLE);
	if (!s->derived_id || !d->stacks)
		return;
	// The kernel's part of the stack shows only the tracepoint itself.
	uint32_t callers = derivation_stack(d, sample, thread, STACK_USER_PART);
	call->sample_stack_id = stacks_add_syscall(d->stacks, callers, call->name, call->number);
	call->stack_end = callers ? sample->record.chain_end : CHAIN_AS_RECORDED;
}

static void take_enter(struct syscalls *s, struct decoded_record *sample,
		       const struct thread *thread, int64_t number)
{
	struct derivation *d = s->deriver.derivation;
	leave(s, thread->id, NO_TIME, NULL);
	struct entered *call = &s->by_thread.items[thread->id];
	if (!call->is_listed)
		vector_push(&s->open, thread->id);
	call->is_listed = true;
	call->name = name_of(s, number, is_narrow(thread->process) ? NARROW_CALL : WIDE_CALL);
	call->time = sample->record.time;
	call->record_number = d->record_number;
	call->number = number;
	call->cpu = sample->fields.cpu;
	call->comm_id = thread->comm_id;
	find_stacks(s, call, sample, thread);
	for (size_t i = 0; i < ARGUMENTS; i++) {
		int64_t argument = 0;
		bool known = tracepoint_field_integer(s->enter.data, sample->fields.extras.raw, i,
						      &argument);
		call->arguments[i] = value_int_if(known, argument);
	}
	if (unlikely(d->is_blind))
		leave(s, thread->id, NO_TIME, NULL);
}

static void take_exit(struct syscalls *s, const struct decoded_record *sample, uint32_t thread_id,
		      int64_t number)
{
	const struct entered *call = vector_at(&s->by_thread, thread_id);
	if (!call->name) // the child's side of a fork, or a call from before the recording
		return;
	// sigreturn comes back as call -1, and execve perhaps in another architecture.
	bool same = number == call->number || number == -1 || is_exec(call);
	int64_t result;
	if (same && tracepoint_field_integer(s->exit.data, sample->fields.extras.raw, 0, &result))
		leave(s, thread_id, sample->record.time, &result);
	else
		leave(s, thread_id, NO_TIME, NULL);
}

static void take_sample(struct deriver *deriver, struct decoded_record *sample)
{
	struct syscalls *s = (struct syscalls *)deriver;
	const struct side *side = sample->record.event == s->enter.event ? &s->enter : &s->exit;
	const struct thread *thread = derivation_thread(deriver->derivation, sample);
	int64_t number;
	if (!thread || !deriver->derivation->profile->events.items[s->event_id].selected ||
	    !tracepoint_field_integer(side->number, sample->fields.extras.raw, 0, &number))
		return;
	if (side == &s->enter)
		take_enter(s, sample, thread, number);
	else
		take_exit(s, sample, thread->id, number);
}

static void end_thread(struct deriver *deriver, struct ended_thread thread, uint64_t time)
{
	leave((struct syscalls *)deriver, thread.id, time, NULL);
}

static void cut(struct deriver *deriver, uint64_t time)
{
	struct syscalls *s = (struct syscalls *)deriver;
	vector_for_each(thread_id, &s->open) {
		leave(s, *thread_id, time, NULL);
		s->by_thread.items[*thread_id].is_listed = false;
	}
	s->open.count = 0;
}

static void destroy(struct deriver *deriver)
{
	struct syscalls *s = (struct syscalls *)deriver;
	vector_deinit(&s->by_thread);
	vector_deinit(&s->open);
	hash_map_deinit(&s->name_ids);
	free(s);
}

static bool find_side(const struct trace *trace, const char *name, const char *data,
		      struct side *side)
{
	vector_for_each(event, &trace->info.events.all) {
		const struct tracepoint *format = tracepoints_find(&trace->tracepoints, *event);
		if (!format || strcmp(format->system, "raw_syscalls") != 0 ||
		    strcmp(format->name, name) != 0 || !event_samples(*event, PERF_SAMPLE_RAW))
			continue;
		*side = (struct side){ *event, tracepoint_find_field(format, "id"),
				       tracepoint_find_field(format, data) };
		// One that is sampled only now and then cannot be paired.
		return side->number && side->data && (*event)->attr.period == 1 &&
		       !((*event)->attr.flags & ATTR_FREQ);
	}
	return false;
}

struct deriver *syscalls_create(struct derivation *d)
{
	struct side enter, exit;
	bool has_event = trace_info_property(&d->trace->info, PROPERTY_SYSCALLS);
	if (!(has_event || d->wants(d, TABLE_SYSCALLS)) ||
	    !find_side(d->trace, "sys_enter", "args", &enter) ||
	    !find_side(d->trace, "sys_exit", "ret", &exit))
		return NULL;
	struct syscalls *s = NEW(struct syscalls);
	*s = (struct syscalls){ { d, .has_spans = true, .sample = take_sample,
				  .end_thread = end_thread, .cut = cut, .destroy = destroy },
				enter,
				exit,
				has_event ? derivation_add_event(d, SYSCALLS_EVENT, EVENT_CALLS)
					  : 0 };
	s->event_id = s->derived_id ?: derivation_event_id(d, enter.event);
	derivation_claim(d, enter.event, (struct claim){ &s->deriver, s->derived_id });
	derivation_claim(d, exit.event, (struct claim){ &s->deriver, s->derived_id });
	return &s->deriver;
}
