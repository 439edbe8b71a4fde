/*
 * Pairs the hits of function probes by stack pointer, which is the same at a call's entry and at
 * its way out. Calls that never return, and code that switches stacks, so disturb no other call.
 *
 * A row needs its parent's id and its own end, so all rows wait for the end of the reading.
 */
#include "format/questions.h"
#include "profile/tables/question_rows.h"

struct call {
	uint64_t call_time, return_time;
	uint64_t sp;
	uint32_t thread_id, stack_id, parent_id;
	uint32_t function, losses;
	bool jumped; // `return_time` is that of a jump that may have left the function
	bool looped; // the last that was seen of it may have gone to its first instruction
};

struct call_rows {
	struct row_producer producer;
	struct row_table *table;

	const struct event *event;
	const struct tracepoint_field *sp, *function, *role;
	uint32_t losses;
	VECTOR(struct call) calls;  // by id
	VECTOR(uint32_t) innermost; // by thread: the latest call that may still be running
	struct hash_map by_sp;	    // and thread: the latest call that has not surely returned
};

/** Drops the calls that cannot be running if another is made at `sp`. */
static uint32_t *unwind_to(struct call_rows *rows, uint32_t thread_id, uint64_t sp)
{
	uint32_t *innermost = vector_at(&rows->innermost, thread_id);
	while (*innermost && rows->calls.items[*innermost].sp <= sp)
		*innermost = rows->calls.items[*innermost].parent_id;
	return innermost;
}

static void enter(struct call_rows *rows, const struct sample *sample, uint64_t sp,
		  uint32_t function)
{
	uint32_t *innermost = unwind_to(rows, sample->thread_id, sp);
	uint32_t parent_id = *innermost;
	*innermost = rows->calls.count;
	hash_map_set(&rows->by_sp, sp, sample->thread_id, *innermost);
	vector_push(&rows->calls, (struct call){ .call_time = sample->time,
						 .sp = sp,
						 .thread_id = sample->thread_id,
						 .stack_id = sample->stack_id,
						 .parent_id = parent_id,
						 .function = function,
						 .losses = rows->losses });
}

/** The call that a hit belongs to, or NULL. Across a loss, it may belong to a later one. */
static struct call *find_call(const struct call_rows *rows, uint32_t thread_id, uint64_t sp,
			      uint32_t function)
{
	uint32_t id = hash_map_get(&rows->by_sp, sp, thread_id);
	struct call *call = &rows->calls.items[id];
	return id && call->function == function && call->losses == rows->losses ? call : NULL;
}

static void take_sample(struct observer *observer, const struct sample *sample)
{
	struct call_rows *rows = (struct call_rows *)observer;
	int64_t sp, function, role;
	if (sample->event != rows->event || !sample->thread ||
	    sample->record->event != rows->event ||
	    !tracepoint_field_integer(rows->sp, sample->fields->extras.raw, 0, &sp) ||
	    !tracepoint_field_integer(rows->function, sample->fields->extras.raw, 0, &function) ||
	    !tracepoint_field_integer(rows->role, sample->fields->extras.raw, 0, &role))
		return;

	if (role & PROBE_CATCH) {
		unwind_to(rows, sample->thread_id, sp);
		return;
	}
	struct call *call = find_call(rows, sample->thread_id, sp, function);
	if (role & PROBE_ENTRY && !(call && call->looped)) {
		enter(rows, sample, sp, function);
		call = vector_last(&rows->calls);
	}
	if (!call)
		return;
	call->looped = role & PROBE_LOOP;
	call->jumped = role & PROBE_JUMP;
	call->return_time = role & (PROBE_RETURN | PROBE_JUMP) ? sample->time : NO_TIME;
	uint32_t *innermost = &rows->innermost.items[sample->thread_id];
	*innermost = role & PROBE_RETURN ? call->parent_id : (uint32_t)(call - rows->calls.items);
	if (role & PROBE_RETURN)
		hash_map_remove(&rows->by_sp, sp, sample->thread_id);
}

static void take_record(struct observer *observer, const struct record *record)
{
	((struct call_rows *)observer)->losses +=
		record->type == RECORD_LOST || record->type == RECORD_GAP;
}

static bool begin(struct observer *observer, UNUSED struct reading *reading,
		  const struct trace *trace)
{
	struct call_rows *rows = (struct call_rows *)observer;
	rows->event = trace_info_named_event(&trace->info, PROPERTY_CALLS);
	if (!rows->event || !event_samples(rows->event, PERF_SAMPLE_RAW))
		return false;
	const struct tracepoint *format = tracepoints_find(&trace->tracepoints, rows->event);
	if (!format)
		return false;
	rows->sp = tracepoint_find_field(format, "sp");
	rows->function = tracepoint_find_field(format, "function");
	rows->role = tracepoint_find_field(format, "role");
	return rows->sp && rows->function && rows->role;
}

/** The function that was called, and not one that is inlined at its first instruction. */
static uint32_t symbol_of(const struct profile *profile, uint32_t stack_id)
{
	for (; stack_id; stack_id = profile->stacks.items[stack_id].parent_id) {
		const struct frame_row *frame =
			&profile->frames.items[profile->stacks.items[stack_id].frame_id];
		if (!frame->inlined)
			return frame->symbol_id;
	}
	return 0;
}

static bool ended_before(const struct call *call, uint64_t time)
{
	return call->return_time && call->return_time < time;
}

/** Only now is it known which jumps ended their calls, and so cannot be parents of later ones. */
static uint32_t true_parent(struct call *calls, const struct call *call)
{
	uint32_t id = call->parent_id;
	while (ended_before(&calls[id], call->call_time))
		id = calls[id].parent_id;
	// Those passed over have been written. Later calls need not pass them one by one.
	for (uint32_t passed = call->parent_id; passed != id;) {
		uint32_t next = calls[passed].parent_id;
		calls[passed].parent_id = id;
		passed = next;
	}
	return id;
}

static void finish(struct row_producer *producer, const struct profile *profile)
{
	struct call_rows *rows = (struct call_rows *)producer;
	for (size_t id = 1; id < rows->calls.count; id++) {
		const struct call *call = &rows->calls.items[id];
		ADD_ROW(rows->table, value_int(call->thread_id),
			value_nonzero(symbol_of(profile, call->stack_id)),
			value_nonzero(call->call_time), value_nonzero(call->return_time),
			value_nonzero(true_parent(rows->calls.items, call)),
			value_int(call->jumped));
	}
}

static void destroy(struct row_producer *producer)
{
	struct call_rows *rows = (struct call_rows *)producer;
	vector_deinit(&rows->calls);
	vector_deinit(&rows->innermost);
	hash_map_deinit(&rows->by_sp);
	free(rows);
}

struct row_producer *call_rows_create(struct row_sink *sink)
{
	struct row_table *table = row_sink_open(sink, TABLE_CALLS);
	if (!table)
		return NULL;
	struct call_rows *rows = NEW(struct call_rows);
	rows->table = table;
	vector_push(&rows->calls, (struct call){ 0 });
	rows->producer = (struct row_producer){
		.observer = { .begin = begin, .record = take_record, .sample = take_sample },
		.needs_names = true,
		.finish = finish,
		.destroy = destroy,
	};
	return &rows->producer;
}
