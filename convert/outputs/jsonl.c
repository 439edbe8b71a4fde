/**
 * @file
 * The `jsonl` output: a sample a line, each of which stands alone. A line is put together from
 * pieces that were made once: for its trace and event, its thread's name, and each of its frames.
 */
#include "base/json.h"
#include "convert/writers.h"

/** Text in `pieces`. An empty one has not been made yet. */
struct piece {
	size_t start, size;
};

struct jsonl {
	struct observer observer;
	struct conversion *conversion;
	struct buffer pieces;
	VECTOR(struct piece) events, comms, leaves, frames; // by row id
};

static void make_event(struct json *out, const struct profile *profile, uint32_t id)
{
	const struct event_row *event = &profile->events.items[id];
	const struct trace_row *trace = &profile->traces.items[event->trace_id];
	json_string(out, "host", trace->hostname);
	json_string(out, "trace", trace->path);
	json_string(out, "event", event->label);
}

static void make_comm(struct json *out, const struct profile *profile, uint32_t id)
{
	const struct comm_row *comm = &profile->tasks.comms.items[id];
	const struct thread_row *thread = &profile->tasks.threads.items[comm->thread_id];
	json_int_or_null(out, "pid", id && thread->pid != NO_ID, thread->pid);
	json_int_or_null(out, "tid", id, thread->tid);
	json_string(out, "comm", comm->comm);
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

static void add_sample(struct observer *observer, const struct sample *sample)
{
	struct jsonl *j = (struct jsonl *)observer;
	const struct profile *profile = &j->conversion->profile;
	const struct stack_row *stacks = profile->stacks.items;
	struct json line = { &j->conversion->stream.buffer }, *out = &line;
	int64_t wall_offset =
		profile->traces.items[profile->events.items[sample->event_id].trace_id]
			.wall_offset_ns;

	json_begin_object(out, NULL);
	json_piece(out, PIECE(j, events, sample->event_id, make_event));
	json_int_or_null(out, "time", sample->time, sample->time);
	json_int_or_null(out, "wall_time", sample->time && wall_offset, sample->time + wall_offset);
	json_int_or_null(out, "cpu", sample->cpu != NO_ID, sample->cpu);
	json_piece(out, PIECE(j, comms, sample->comm_id, make_comm));
	json_int(out, "period", sample->period);
	if (sample->has_ip)
		json_hex(out, "ip", sample->ip);
	else
		json_null(out, "ip");
	json_piece(out, PIECE(j, leaves, stacks[sample->stack_id].frame_id, make_names));
	json_begin_array(out, "stack");
	for (uint32_t id = sample->stack_id; id; id = stacks[id].parent_id)
		json_piece(out, PIECE(j, frames, stacks[id].frame_id, make_frame));
	json_end(out);
	json_end(out);
	json_finish(out);
	stream_drain(&j->conversion->stream);
}

struct error *jsonl_write(struct conversion *c)
{
	struct jsonl j = { { .sample = add_sample }, c };
	struct error *err = conversion_observe(c, NAME_AT_ONCE, &j.observer);
	buffer_deinit(&j.pieces);
	vector_deinit(&j.events);
	vector_deinit(&j.comms);
	vector_deinit(&j.leaves);
	vector_deinit(&j.frames);
	return err;
}
