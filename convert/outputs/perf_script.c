/**
 * @file
 * The text of `perf script`, always in the form with call chains, which is the one that other
 * tools parse.
 */
#include <inttypes.h>

#include "base/text.h"
#include "convert/tracepoint_fields.h"
#include "convert/writers.h"
#include "format/print_format.h"
#include "schemas/value_text.h"

enum {
	ADDRESS_WIDTH = 16
};

struct script_event {
	struct span label; // such as "  cpu-clock: "
	const struct tracepoint *tracepoint;
	const struct print_format *print_format;
};

struct script {
	struct observer observer;
	struct stream *stream;
	struct reading *reading;
	const struct profile *profile;

	// Each distinct piece of text is made once, and then copied.
	struct arena arena;
	VECTOR(struct script_event) events; // by event id
	VECTOR(struct span) threads;	    // by comm id
	VECTOR(struct span) frames;	    // by frame id

	const struct trace *trace;
	uint32_t measured_trace_id;
	size_t name_width; // of that trace's longest event name
	struct buffer text;
	struct tracepoint_fields fields;
	bool has_stored_fields;
};

static struct span keep_text(struct script *s)
{
	struct span kept = { arena_copy(&s->arena, s->text.data, s->text.size), s->text.size };
	s->text.size = 0;
	return kept;
}

/** Parsers take the last word of a frame's line for its binary. */
static void add_path(struct buffer *out, const char *path)
{
	AUTO_BUFFER printable = { 0 };
	text_add_printable(&printable, path);
	for (const char *at = buffer_text(&printable); *at; at++) {
		if (*at == ' ')
			buffer_add_text(out, "\\x20");
		else
			buffer_add_byte(out, *at);
	}
}

static struct span make_frame(struct script *s, const struct frame_row *frame)
{
	const struct profile *p = s->profile;

	struct buffer *out = &s->text;
	if (frame->is_truncated)
		return keep_text(s);

	buffer_add_byte(out, '\t');
	uint64_t address =
		profile_is_runtime(p, frame->dso_id) ? 0 : frame->address + frame->is_return;
	buffer_add_padded_hex(out, address, ADDRESS_WIDTH, ' ');
	buffer_add_byte(out, ' ');
	text_add_printable(out, p->symbols.items[frame->symbol_id].name ?: "[unknown]");
	if (frame->has_offset)
		buffer_printf(out, "+0x%" PRIx32, frame->offset + frame->is_return);
	buffer_add_text(out, " (");
	add_path(out, frame->inlined ? "inlined" : p->dsos.items[frame->dso_id].path ?: "[unknown]");
	buffer_add_text(out, ")\n");
	return keep_text(s);
}

static void add_stack(struct script *s, uint32_t stack_id, struct buffer *out)
{
	if (!stack_id)
		buffer_printf(out, "\t%*d [unknown] ([unknown])\n", ADDRESS_WIDTH, 0);
	for (const struct stack_row *stacks = s->profile->stacks.items; stack_id;
	     stack_id = stacks[stack_id].parent_id) {
		struct span *line = vector_at(&s->frames, stacks[stack_id].frame_id);
		if (unlikely(!line->data))
			*line = make_frame(s, &s->profile->frames.items[stacks[stack_id].frame_id]);
		buffer_add_span(out, *line);
		stream_drain(s->stream); // a deep stack of long names is large
	}
}

static struct span make_thread(struct script *s, const struct sample *sample)
{
	const struct task_history *tasks = &s->profile->tasks;
	const char *comm = sample->comm_id ? tasks->comms.items[sample->comm_id].comm : ":-1";
	// To a parser, a line that starts with a blank is a frame, and with "#" a comment.
	if (!*comm || *comm == ' ' || *comm == '#')
		buffer_add_byte(&s->text, '_');
	text_add_printable(&s->text, comm);
	buffer_printf(&s->text, " %5d ",
		      sample->thread_id ? tasks->threads.items[sample->thread_id].tid : NO_ID);
	return keep_text(s);
}

static size_t longest_event_name(const struct script *s, uint32_t trace_id)
{
	size_t longest = 0;
	vector_for_each(event, &s->profile->events)
		if (event->trace_id == trace_id)
			longest = MAX(longest, strnlen(event->name, UINT8_MAX));
	return longest;
}

static struct script_event make_event(struct script *s, const struct sample *sample)
{
	const struct event_row *row = &s->profile->events.items[sample->event_id];
	const char *name = row->name;
	if (s->measured_trace_id != row->trace_id)
		s->name_width = longest_event_name(s, s->measured_trace_id = row->trace_id);
	buffer_add_repeated(&s->text, ' ', s->name_width - strnlen(name, UINT8_MAX));
	text_add_printable(&s->text, name);
	buffer_add_text(&s->text, ": ");
	struct script_event event = { keep_text(s) };
	if (sample->event && event_samples(sample->event, PERF_SAMPLE_RAW))
		event.tracepoint = tracepoints_find(&s->trace->tracepoints, sample->event);
	if (event.tracepoint)
		event.print_format = print_format_parse(event.tracepoint, &s->arena);
	return event;
}

static bool name_function(void *context, uint64_t address, bool with_offset, struct buffer *out)
{
	struct script *s = context;
	uint32_t stack_id = reading_stack_at(s->reading, NULL, address);
	const struct profile *p = s->profile;
	const struct frame_row *frame = &p->frames.items[p->stacks.items[stack_id].frame_id];
	while (frame->inlined)
		frame++; // the functions around an address have consecutive rows
	if (!frame->has_offset)
		return false;
	buffer_add_text(out, p->symbols.items[frame->symbol_id].name);
	if (with_offset)
		buffer_printf(out, "+0x%" PRIx32, frame->offset);
	return true;
}

static void add_tracepoint(struct script *s, const struct script_event *event,
			   const struct sample *sample, struct buffer *out)
{
	if (event->print_format && sample_own_raw(sample).size) {
		struct print_context context = { &s->trace->tracepoints, name_function, s };
		print_format_add(event->print_format, sample_own_raw(sample), &context, &s->text);
	} else {
		tracepoint_fields_read(&s->fields, s->trace, sample);
		vector_for_each(field, &s->fields.all) {
			buffer_printf(&s->text, "%s%s=", s->text.size ? " " : "", field->name);
			value_add_text(&s->text, field->value, field->is_pointer);
		}
		s->has_stored_fields |= !s->trace;
	}
	text_add_printable(out, buffer_text(&s->text));
	s->text.size = 0;
}

static void add_heading(struct script *s, const struct sample *sample, struct buffer *out)
{
	struct span *thread = vector_at(&s->threads, sample->comm_id);
	if (unlikely(!thread->data))
		*thread = make_thread(s, sample);
	buffer_add_span(out, *thread);
	if (sample->cpu >= 0) {
		buffer_add_byte(out, '[');
		buffer_add_padded_decimal(out, sample->cpu, 3, '0');
		buffer_add_text(out, "] ");
	}
	buffer_add_padded_decimal(out, sample->time / NS_PER_S, 5, ' ');
	buffer_add_byte(out, '.');
	buffer_add_padded_decimal(out, sample->time % NS_PER_S / NS_PER_US, 6, '0');
	buffer_add_text(out, ": ");

	struct script_event *event = vector_at(&s->events, sample->event_id);
	if (unlikely(!event->label.data))
		*event = make_event(s, sample);
	bool is_tracepoint =
		s->trace ? event->tracepoint != NULL : sample->tracepoint_table != NULL;
	if (!is_tracepoint) {
		buffer_add_padded_decimal(out, sample->period, 10, ' ');
		buffer_add_byte(out, ' ');
	}
	buffer_add_span(out, event->label);
	if (is_tracepoint)
		add_tracepoint(s, event, sample, out);
	buffer_add_byte(out, '\n');
}

static void take_sample(struct observer *observer, const struct sample *sample)
{
	struct script *s = (struct script *)observer;
	struct buffer *out = &s->stream->buffer;
	add_heading(s, sample, out);
	add_stack(s, sample->stack_id, out);
	buffer_add_byte(out, '\n');
	stream_drain(s->stream);
}

static bool begin(struct observer *observer, struct reading *reading, const struct trace *trace)
{
	struct script *s = (struct script *)observer;
	s->reading = reading;
	s->trace = trace;
	return true;
}

struct error *perf_script_write(struct conversion *conversion)
{
	struct script s = {
		{ .begin = begin, .sample = take_sample, .wants_tracepoint_rows = true },
		&conversion->stream,
		.profile = &conversion->profile
	};
	struct error *err = conversion_observe(conversion, NAME_AT_ONCE, &s.observer);
	if (s.has_stored_fields)
		conversion_note(
			conversion,
			"a database has no print formats, so the fields of tracepoints are listed as name=value");
	arena_deinit(&s.arena);
	vector_deinit(&s.events);
	vector_deinit(&s.threads);
	vector_deinit(&s.frames);
	buffer_deinit(&s.text);
	tracepoint_fields_deinit(&s.fields);
	return err;
}
