/* Pairs each raw_syscalls:sys_enter with the same thread's next sys_exit. */
#include "kernel/syscall_names.h"
#include "profile/tables/question_rows.h"

enum {
	ARGUMENTS = 6
};

struct entered {
	const char *name; // NULL while the thread is in no call
	uint64_t time, losses;
	int64_t number;
	struct value arguments[ARGUMENTS];
	uint32_t stack_id;
};

/** One of the two tracepoints. Should a trace have it twice, the first event counts. */
struct side {
	const struct event *event;
	const struct tracepoint_field *number, *data;
};

struct syscall_rows {
	struct row_producer producer;
	struct row_table *table;

	const char *arch;
	struct side enter, exit;
	uint64_t losses;
	VECTOR(struct entered) by_thread;
	struct hash_map name_ids; // by a number and an enum name_kind
	struct string_pool names;
};

enum name_kind {
	WIDE_CALL,
	NARROW_CALL,
	ERROR,
};

static const char *name_of(struct syscall_rows *rows, int64_t number, enum name_kind kind)
{
	uint32_t *id = hash_map_slot(&rows->name_ids, number, kind);
	if (!*id) {
		AUTO_FREE char *name =
			kind == ERROR ? syscall_error_name(rows->arch, number)
				      : syscall_name(rows->arch, kind == NARROW_CALL, number);
		*id = string_pool_add(&rows->names, name);
	}
	return string_pool_text(&rows->names, *id);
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

/** Writes the call that the thread is in, if any. `exit` is NULL if it was not seen to return. */
static void leave(struct syscall_rows *rows, uint32_t thread_id, const struct sample *exit,
		  int64_t result)
{
	struct entered *call = vector_at(&rows->by_thread, thread_id);
	if (!call->name)
		return;
	const struct value *arguments = call->arguments;
	ADD_ROW(rows->table, value_int(thread_id), value_text(call->name),
		value_nonzero(call->time),
		exit && call->time && exit->time >= call->time ? value_int(exit->time - call->time)
							       : value_null(),
		value_int_if(exit, result),
		value_text(syscall_failed(result) ? name_of(rows, result, ERROR) : NULL),
		value_int(call->number), arguments[0], arguments[1], arguments[2], arguments[3],
		arguments[4], arguments[5], value_nonzero(call->stack_id));
	call->name = NULL;
}

static void take_enter(struct syscall_rows *rows, const struct sample *sample, int64_t number)
{
	leave(rows, sample->thread_id, NULL, 0);
	struct entered *call = &rows->by_thread.items[sample->thread_id];
	call->name =
		name_of(rows, number, is_narrow(sample->thread->process) ? NARROW_CALL : WIDE_CALL);
	call->time = sample->time;
	call->losses = rows->losses;
	call->number = number;
	call->stack_id = sample->stack_id;
	for (size_t i = 0; i < ARGUMENTS; i++) {
		int64_t argument = 0;
		bool known = tracepoint_field_integer(rows->enter.data, sample->fields->extras.raw,
						      i, &argument);
		call->arguments[i] = value_int_if(known, argument);
	}
}

static void take_exit(struct syscall_rows *rows, const struct sample *sample, int64_t number)
{
	const struct entered *call = vector_at(&rows->by_thread, sample->thread_id);
	if (!call->name) // the child's side of a fork, or a call from before the recording
		return;
	// sigreturn comes back as call -1, and execve perhaps in another architecture.
	bool same = number == call->number || number == -1 || !strncmp(call->name, "exec", 4);
	int64_t result;
	if (same && call->losses == rows->losses &&
	    tracepoint_field_integer(rows->exit.data, sample->fields->extras.raw, 0, &result))
		leave(rows, sample->thread_id, sample, result);
	else
		leave(rows, sample->thread_id, NULL, 0);
}

static void take_sample(struct observer *observer, const struct sample *sample)
{
	struct syscall_rows *rows = (struct syscall_rows *)observer;
	const struct side *side = sample->event == rows->enter.event ? &rows->enter : &rows->exit;
	int64_t number;
	if (sample->event != side->event || !sample->thread ||
	    sample->record->event != side->event ||
	    !tracepoint_field_integer(side->number, sample->fields->extras.raw, 0, &number))
		return;
	(side == &rows->enter ? take_enter : take_exit)(rows, sample, number);
}

/** Across a loss, an exit may belong to a later call than the entry that was seen. */
static void take_record(struct observer *observer, const struct record *record)
{
	((struct syscall_rows *)observer)->losses +=
		record->type == RECORD_LOST || record->type == RECORD_GAP;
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

static bool begin(struct observer *observer, UNUSED struct reading *reading,
		  const struct trace *trace)
{
	struct syscall_rows *rows = (struct syscall_rows *)observer;
	rows->arch = trace->info.arch;
	hash_map_clear(&rows->name_ids);
	return find_side(trace, "sys_enter", "args", &rows->enter) &&
	       find_side(trace, "sys_exit", "ret", &rows->exit);
}

static void end(struct observer *observer)
{
	struct syscall_rows *rows = (struct syscall_rows *)observer;
	for (uint32_t thread_id = 1; thread_id < rows->by_thread.count; thread_id++)
		leave(rows, thread_id, NULL, 0);
}

static void destroy(struct row_producer *producer)
{
	struct syscall_rows *rows = (struct syscall_rows *)producer;
	vector_deinit(&rows->by_thread);
	hash_map_deinit(&rows->name_ids);
	string_pool_deinit(&rows->names);
	free(rows);
}

struct row_producer *syscall_rows_create(struct row_sink *sink)
{
	struct row_table *table = row_sink_open(sink, TABLE_SYSCALLS);
	if (!table)
		return NULL;
	struct syscall_rows *rows = NEW(struct syscall_rows);
	rows->table = table;
	rows->producer = (struct row_producer){
		.observer = { .begin = begin,
			      .record = take_record,
			      .sample = take_sample,
			      .end = end },
		.destroy = destroy,
	};
	return &rows->producer;
}
