/**
 * @file
 * The `jsonl` output: a line for each sample, wait, call or count, each of which stands alone. It
 * is put together from pieces that were made once: for its trace and event, its thread's name, and
 * each of its frames.
 */
#include "convert/json_value.h"
#include "convert/tracepoint_fields.h"
#include "convert/writers.h"
#include "format/runtime_addresses.h"

/** Text in `pieces`. An empty one has not been made yet. */
struct piece {
	size_t start, size;
};

struct jsonl {
	struct observer observer;
	struct conversion *conversion;
	struct buffer pieces;
	VECTOR(struct piece) events, comms, leaves, frames; // by row id
	const struct trace *trace;			    // or NULL for a database
	struct tracepoint_fields fields;

	struct row_sink sink; // which takes only `counters`
	struct row_table counters;
	struct buffer count_lines; // they follow their input's samples, as those of a database do
};

static void make_event(struct json *out, const struct profile *profile, uint32_t id)
{
	const struct event_row *event = &profile->events.items[id];
	const struct trace_row *trace = &profile->traces.items[event->trace_id];
	json_string(out, "host", trace->hostname);
	json_string(out, "trace", trace->path);
	json_string(out, "event", event->label);
	bool has_labels = false;
	vector_for_each(label, &profile->labels) {
		if (label->trace_id != event->trace_id)
			continue;
		if (!has_labels)
			json_begin_object(out, "labels");
		has_labels = true;
		json_key(out, label->key);
		json_string(out, NULL, label->value);
	}
	if (has_labels)
		json_end(out);
}

static void add_ids(struct json *out, const struct profile *profile, uint32_t thread_id)
{
	const struct thread_row *thread = &profile->tasks.threads.items[thread_id];
	json_int_or_null(out, "pid", thread_id && thread->pid != NO_ID, thread->pid);
	json_int_or_null(out, "tid", thread_id, thread->tid);
}

static void make_comm(struct json *out, const struct profile *profile, uint32_t id)
{
	const struct comm_row *comm = &profile->tasks.comms.items[id];
	add_ids(out, profile, comm->thread_id);
	json_string(out, "comm", comm->comm);
	if (comm->cgroup)
		json_string(out, "cgroup", comm->cgroup);
}

static void make_names(struct json *out, const struct profile *profile, uint32_t id)
{
	const struct frame_row *frame = &profile->frames.items[id];
	json_string(out, "symbol", profile->symbols.items[frame->symbol_id].name);
	json_string(out, "dso", profile->dsos.items[frame->dso_id].name);
	json_string(out, "file", frame->file);
	json_int_or_null(out, "line", frame->line, frame->line);
}

static void make_frame(struct json *out, const struct profile *profile, uint32_t id)
{
	json_begin_object(out, NULL);
	make_names(out, profile, id);
	json_boolean(out, "inlined", profile->frames.items[id].inlined);
	json_end(out);
}

static inline struct span piece_of(struct jsonl *j, struct piece *piece, uint32_t id,
				   void (*make)(struct json *, const struct profile *, uint32_t))
{
	if (unlikely(!piece->size)) {
		piece->start = j->pieces.size;
		make(&(struct json){ &j->pieces }, &j->conversion->profile, id);
		piece->size = j->pieces.size - piece->start;
	}
	return (struct span){ j->pieces.data + piece->start, piece->size };
}

#define PIECE(j, pieces, id, make) piece_of(j, vector_at(&(j)->pieces, id), id, make)

/** Starts a line with what happened, when, where and to whom. */
static inline void begin_line(struct jsonl *j, struct json *out, const struct sample *sample)
{
	const struct profile *profile = &j->conversion->profile;
	int64_t wall_offset =
		profile->traces.items[profile->events.items[sample->event_id].trace_id]
			.wall_offset_ns;
	json_begin_object(out, NULL);
	json_piece(out, PIECE(j, events, sample->event_id, make_event));
	json_int_or_null(out, "time", sample->time, sample->time);
	json_int_or_null(out, "wall_time", sample->time && wall_offset, sample->time + wall_offset);
	json_int_or_null(out, "cpu", sample->cpu != NO_ID, sample->cpu);
}

static void add_column(struct json *out, enum table_id table, const struct value *row, int index)
{
	const struct column *column = &schema_tables[table].columns[index];
	json_value(out, column->name, row[index], column->hex, column->is_json);
}

static void add_syscall(struct json *out, const struct value *row)
{
	add_column(out, TABLE_SYSCALLS, row, COLUMN_SYSCALLS_NAME);
	add_column(out, TABLE_SYSCALLS, row, COLUMN_SYSCALLS_RESULT);
	add_column(out, TABLE_SYSCALLS, row, COLUMN_SYSCALLS_ERROR);
	json_begin_array(out, "args");
	for (int i = COLUMN_SYSCALLS_ARG0; i <= COLUMN_SYSCALLS_ARG5; i++)
		json_value(out, NULL, row[i], true, false);
	json_end(out);
}

static void add_fields(struct jsonl *j, struct json *out, const struct sample *sample)
{
	tracepoint_fields_read(&j->fields, j->trace, sample);
	if (!j->fields.all.count)
		return;
	json_begin_object(out, "fields");
	vector_for_each(field, &j->fields.all) {
		json_key(out, field->name);
		json_value(out, NULL, field->value, field->is_pointer, field->is_json);
	}
	json_end(out);
}

static void add_sample(struct observer *observer, const struct sample *sample)
{
	struct jsonl *j = (struct jsonl *)observer;
	const struct profile *profile = &j->conversion->profile;
	const struct stack_row *stacks = profile->stacks.items;
	const struct event_row *event = &profile->events.items[sample->event_id];
	struct json line = { &j->conversion->stream.buffer }, *out = &line;
	begin_line(j, out, sample);
	json_piece(out, PIECE(j, comms, sample->comm_id, make_comm));
	json_int(out, "period", sample->period);
	if (sample->has_ip && runtime_of_address(sample->ip) == RUNTIME_COUNT)
		json_hex(out, "ip", sample->ip);
	else
		json_null(out, "ip");
	json_piece(out, PIECE(j, leaves, stacks[sample->stack_id].frame_id, make_names));
	json_begin_array(out, "stack");
	for (uint32_t id = sample->stack_id; id; id = stacks[id].parent_id)
		json_piece(out, PIECE(j, frames, stacks[id].frame_id, make_frame));
	json_end(out);
	if (unlikely(event_has_spans(event)))
		json_int(out, "duration", sample->time - sample->start);
	if (unlikely(event->kind == EVENT_CALLS && sample->syscall_row))
		add_syscall(out, sample->syscall_row);
	if (unlikely(event->type == PERF_TYPE_TRACEPOINT))
		add_fields(j, out, sample);
	json_end(out);
	json_finish(out);
	stream_drain(&j->conversion->stream);
}

static void add_count(struct row_table *table, const struct value *row)
{
	struct jsonl *j = CONTAINER_OF(table, struct jsonl, counters);
	struct value cpu = row[COLUMN_COUNTERS_CPU];
	struct json line = { &j->count_lines }, *out = &line;
	begin_line(
		j, out,
		&(struct sample){ .time = value_as_int(row[COLUMN_COUNTERS_TIME]),
				  .cpu = cpu.kind == VALUE_INTEGER ? (int32_t)cpu.integer : NO_ID,
				  .event_id = value_as_int(row[COLUMN_COUNTERS_EVENT_ID]) });
	add_ids(out, &j->conversion->profile, value_as_int(row[COLUMN_COUNTERS_THREAD_ID]));
	json_null(out, "period");
	for (int i = COLUMN_COUNTERS_VALUE; i <= COLUMN_COUNTERS_UNIT; i++)
		add_column(out, TABLE_COUNTERS, row, i);
	json_end(out);
	json_finish(out);
}

static struct row_table *open_table(struct row_sink *sink, const struct table *table)
{
	struct jsonl *j = CONTAINER_OF(sink, struct jsonl, sink);
	return table == &schema_tables[TABLE_COUNTERS] ? &j->counters : NULL;
}

static bool has_failed(const struct row_sink *sink)
{
	const struct jsonl *j = CONTAINER_OF(sink, const struct jsonl, sink);
	return stream_failed(&j->conversion->stream);
}

static bool begin(struct observer *observer, UNUSED struct reading *reading,
		  const struct trace *trace)
{
	((struct jsonl *)observer)->trace = trace;
	return true;
}

static void end(struct observer *observer)
{
	struct jsonl *j = (struct jsonl *)observer;
	stream_add(&j->conversion->stream, buffer_span(&j->count_lines));
	j->count_lines.size = 0;
}

struct error *jsonl_write(struct conversion *c)
{
	struct jsonl j = {
		{ .begin = begin, .sample = add_sample, .end = end, .wants_tracepoint_rows = true },
		c,
		.sink = { open_table, has_failed },
		.counters = { add_count, schema_tables[TABLE_COUNTERS].column_count },
	};
	struct observer *observer = &j.observer;
	struct error *err = conversion_read(
		c, (struct reading_config){ .naming = NAME_AT_ONCE,
					    .recipients = { &observer, 1, &j.sink } });
	tracepoint_fields_deinit(&j.fields);
	buffer_deinit(&j.count_lines);
	buffer_deinit(&j.pieces);
	vector_deinit(&j.events);
	vector_deinit(&j.comms);
	vector_deinit(&j.leaves);
	vector_deinit(&j.frames);
	return err;
}
