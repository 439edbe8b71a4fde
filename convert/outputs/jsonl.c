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

static void add_member(struct buffer *out, const char *key, const char *text)
{
	buffer_add_text(out, key);
	json_add_string(out, text);
}

static void add_number(struct buffer *out, const char *key, bool known, int64_t number)
{
	buffer_add_text(out, key);
	if (known)
		buffer_add_signed(out, number);
	else
		buffer_add_text(out, "null");
}

static void make_event(struct buffer *out, const struct profile *profile, uint32_t id)
{
	const struct event_row *event = &profile->events.items[id];
	const struct trace_row *trace = &profile->traces.items[event->trace_id];
	add_member(out, "{\"host\":", trace->hostname);
	add_member(out, ",\"trace\":", trace->path);
	add_member(out, ",\"event\":", event->label);
}

static void make_comm(struct buffer *out, const struct profile *profile, uint32_t id)
{
	const struct comm_row *comm = &profile->tasks.comms.items[id];
	const struct thread_row *thread = &profile->tasks.threads.items[comm->thread_id];
	add_number(out, ",\"pid\":", id && thread->pid != NO_ID, thread->pid);
	add_number(out, ",\"tid\":", id, thread->tid);
	add_member(out, ",\"comm\":", comm->comm);
}

static void add_names(struct buffer *out, const char *opening, const struct profile *profile,
		      const struct frame_row *frame)
{
	buffer_add_text(out, opening);
	add_member(out, "\"symbol\":", profile->symbols.items[frame->symbol_id].name);
	add_member(out, ",\"dso\":", profile->dsos.items[frame->dso_id].name);
	add_member(out, ",\"file\":", frame->file);
	add_number(out, ",\"line\":", frame->line, frame->line);
}

static void make_leaf(struct buffer *out, const struct profile *profile, uint32_t id)
{
	add_names(out, ",", profile, &profile->frames.items[id]);
	buffer_add_text(out, ",\"stack\":[");
}

static void make_frame(struct buffer *out, const struct profile *profile, uint32_t id)
{
	const struct frame_row *frame = &profile->frames.items[id];
	add_names(out, "{", profile, frame);
	buffer_printf(out, ",\"inlined\":%s},", frame->inlined ? "true" : "false");
}

static void add_piece(struct jsonl *j, struct piece *piece, uint32_t id,
		      void (*make)(struct buffer *, const struct profile *, uint32_t))
{
	if (unlikely(!piece->size)) {
		piece->start = j->pieces.size;
		make(&j->pieces, &j->conversion->profile, id);
		piece->size = j->pieces.size - piece->start;
	}
	buffer_add(&j->conversion->stream.buffer, j->pieces.data + piece->start, piece->size);
}

static void add_sample(struct observer *observer, const struct sample *sample)
{
	struct jsonl *j = (struct jsonl *)observer;
	const struct profile *profile = &j->conversion->profile;
	const struct stack_row *stacks = profile->stacks.items;
	struct buffer *out = &j->conversion->stream.buffer;
	int64_t wall_offset =
		profile->traces.items[profile->events.items[sample->event_id].trace_id]
			.wall_offset_ns;

	add_piece(j, vector_at(&j->events, sample->event_id), sample->event_id, make_event);
	add_number(out, ",\"time\":", sample->time, sample->time);
	add_number(out, ",\"wall_time\":", sample->time && wall_offset, sample->time + wall_offset);
	add_number(out, ",\"cpu\":", sample->cpu != NO_ID, sample->cpu);
	add_piece(j, vector_at(&j->comms, sample->comm_id), sample->comm_id, make_comm);
	add_number(out, ",\"period\":", true, sample->period);
	buffer_add_text(out, sample->has_ip ? ",\"ip\":\"0x" : ",\"ip\":null");
	if (sample->has_ip) {
		buffer_add_hex(out, sample->ip);
		buffer_add_byte(out, '"');
	}
	uint32_t leaf = stacks[sample->stack_id].frame_id;
	add_piece(j, vector_at(&j->leaves, leaf), leaf, make_leaf);
	for (uint32_t id = sample->stack_id; id; id = stacks[id].parent_id)
		add_piece(j, vector_at(&j->frames, stacks[id].frame_id), stacks[id].frame_id,
			  make_frame);
	out->size -= !!sample->stack_id; // the last frame's comma
	buffer_add_text(out, "]}\n");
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
