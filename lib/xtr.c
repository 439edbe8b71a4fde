#include "lib/xtr.h"

#include "base/version.h"
#include "format/input_list.h"
#include "format/open.h"
#include "profile/model/call_tree.h"
#include "profile/select/reading.h"

struct waiting_sample {
	struct xtr_sample sample;
	const struct tracepoint *tracepoint; // or NULL
	struct span raw;
};

struct xtr_trace {
	struct observer observer;
	struct observer *observers[1];
	struct profile_options options;
	struct reading_config config;
	struct profile profile;
	char *path;
	struct input_list listed;
	struct trace *input;	 // NULL if it could not be opened
	struct reading *reading; // NULL once the records have ended
	struct error *err;
	enum {
		UNREAD,
		BY_RECORDS,
		BY_SAMPLES
	} way;

	// One record can give several samples.
	VECTOR(struct waiting_sample) waiting;
	size_t given;

	// What was last returned.
	struct xtr_info info;
	struct xtr_event event;
	struct xtr_record record;
	struct xtr_frame frame;
	struct xtr_field field;
};

const char *xtr_version(void)
{
	return XTR_VERSION;
}

static void keep_sample(struct observer *observer, const struct sample *sample)
{
	struct xtr_trace *trace = (struct xtr_trace *)observer;
	const struct thread_row *thread = &trace->profile.tasks.threads.items[sample->thread_id];
	struct waiting_sample waiting = {
		{ .time = sample->time,
		  .period = sample->period,
		  .ip = sample->ip,
		  .pid = sample->thread_id ? thread->pid : NO_ID,
		  .tid = sample->thread_id ? thread->tid : NO_ID,
		  .cpu = sample->cpu,
		  .event = sample->event_id - 1,
		  .comm = trace->profile.tasks.comms.items[sample->comm_id].comm,
		  .stack = sample->stack_id }
	};
	if (sample->record && event_samples(sample->record->event, PERF_SAMPLE_RAW)) {
		waiting.tracepoint =
			tracepoints_find(&trace->input->tracepoints, sample->record->event);
		waiting.raw = sample->fields->extras.raw;
	}
	vector_push(&trace->waiting, waiting);
}

static struct error *open_recording(struct xtr_trace *trace, const char *path)
{
	trace->path = mem_strdup(path);
	TRY(input_list_init(&trace->listed, &trace->path, 1));
	if (trace->listed.all.count > 1)
		return error_new(ERR_USAGE, "%s holds %zu recordings, and only one can be opened",
				 path, trace->listed.all.count);
	struct input input;
	return input_open_listed(&input, trace->listed.all.items)
		       ?: trace_from_input(&input, &trace->input);
}

struct xtr_trace *xtr_open(const char *path)
{
	struct xtr_trace *trace = NEW(struct xtr_trace);
	trace->observer.sample = keep_sample;
	trace->observers[0] = &trace->observer;
	trace->config =
		(struct reading_config){ &trace->options, NAME_AT_ONCE, { trace->observers, 1 } };
	profile_init(&trace->profile);
	trace->err = open_recording(trace, path);
	if (!trace->err)
		trace->reading = reading_start(&trace->profile, trace->input, &trace->config);
	return trace;
}

void xtr_close(struct xtr_trace *trace)
{
	if (!trace)
		return;
	if (trace->reading)
		reading_finish(trace->reading);
	trace_destroy(trace->input);
	input_list_deinit(&trace->listed);
	free(trace->path);
	profile_deinit(&trace->profile);
	error_destroy(trace->err);
	vector_deinit(&trace->waiting);
	free(trace);
}

const char *xtr_error(const struct xtr_trace *trace)
{
	return trace->err ? trace->err->message : NULL;
}

const char *xtr_damage(struct xtr_trace *trace)
{
	AUTO_FREE char *damage = trace->input ? trace_describe_damage(trace->input) : NULL;
	return profile_text(&trace->profile, damage);
}

const struct xtr_info *xtr_info(struct xtr_trace *trace)
{
	const struct trace_row *row = vector_last(&trace->profile.traces);
	trace->info = (struct xtr_info){
		row->hostname,	     row->arch,
		row->kernel,	     row->command,
		row->wall_offset_ns, trace->input && trace->input->info.events.big_endian
	};
	return &trace->info;
}

const struct xtr_event *xtr_event(struct xtr_trace *trace, uint32_t number)
{
	if (number >= trace->profile.events.count - 1)
		return NULL;
	const struct event_row *row = &trace->profile.events.items[number + 1];
	struct span attr = row->derived ? (struct span){ 0 }
					: trace->input->info.events.all.items[number]->raw_attr;
	trace->event = (struct xtr_event){ row->label, row->unit, attr.data, attr.size };
	return &trace->event;
}

static bool may_read(struct xtr_trace *trace, unsigned way)
{
	if (!trace->err && trace->way != UNREAD && trace->way != way)
		trace->err =
			error_new(ERR_USAGE, "a trace is read by records or by samples, not both");
	trace->way = way;
	return !trace->err;
}

const struct xtr_record *xtr_next_record(struct xtr_trace *trace)
{
	for (struct record record;
	     may_read(trace, BY_RECORDS) && trace_next(trace->input, &record);) {
		if (record_type_is_gap(record.type))
			continue;
		trace->record =
			(struct xtr_record){ record.type,
					     record.event ? (int32_t)record.event->index : -1,
					     record.time, record.bytes, record.size };
		return &trace->record;
	}
	return NULL;
}

const struct xtr_sample *xtr_next_sample(struct xtr_trace *trace)
{
	if (!may_read(trace, BY_SAMPLES))
		return NULL;
	while (trace->given == trace->waiting.count) {
		trace->given = trace->waiting.count = 0;
		if (!trace->reading)
			return NULL;
		if (!reading_step(trace->reading))
			reading_finish(TAKE(trace->reading));
	}
	return &trace->waiting.items[trace->given++].sample;
}

const struct xtr_frame *xtr_frame(struct xtr_trace *trace, uint32_t stack)
{
	struct profile *profile = &trace->profile;
	if (!stack || stack >= profile->stacks.count)
		return NULL;
	const struct stack_row *node = &profile->stacks.items[stack];
	const struct frame_row *frame = &profile->frames.items[node->frame_id];
	const char *symbol = profile->symbols.items[frame->symbol_id].name;
	AUTO_BUFFER label = { 0 };
	if (!symbol)
		call_function_add_label(&label, profile, frame->dso_id, 0);
	trace->frame = (struct xtr_frame){
		.label = symbol ?: profile_text(profile, buffer_text(&label)),
		.symbol = symbol,
		.dso = profile->dsos.items[frame->dso_id].path,
		.file = frame->file,
		.address = profile_is_runtime(profile, frame->dso_id) ? 0 : frame->address,
		.line = frame->line,
		.inlined = frame->inlined,
		.caller = node->parent_id
	};
	return &trace->frame;
}

const struct xtr_field *xtr_field(struct xtr_trace *trace, const char *name)
{
	const struct waiting_sample *last =
		trace->given ? &trace->waiting.items[trace->given - 1] : NULL;
	const struct tracepoint_field *field =
		last && last->tracepoint ? tracepoint_find_field(last->tracepoint, name) : NULL;
	struct span bytes = field ? tracepoint_field_bytes(field, last->raw) : (struct span){ 0 };
	if (!bytes.data)
		return NULL;
	trace->field = (struct xtr_field){ .bytes = bytes.data, .size = bytes.size };
	if (field->kind == FIELD_INTEGER)
		tracepoint_field_integer(field, last->raw, 0, &trace->field.integer);
	return &trace->field;
}
