#include "lib/xtr.h"

#include "base/version.h"
#include "format/open.h"
#include "resolve/call_tree.h"
#include "resolve/reading.h"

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
	struct trace *trace;	 // NULL if it could not be opened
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
	struct xtr_trace *x = (struct xtr_trace *)observer;
	const struct thread_row *thread = &x->profile.tasks.threads.items[sample->thread_id];
	struct waiting_sample waiting = {
		{ .time = sample->time,
		  .period = sample->period,
		  .ip = sample->ip,
		  .pid = sample->thread_id ? thread->pid : NO_ID,
		  .tid = sample->thread_id ? thread->tid : NO_ID,
		  .cpu = sample->cpu,
		  .event = sample->event_id - 1,
		  .comm = x->profile.tasks.comms.items[sample->comm_id].comm,
		  .stack = sample->stack_id }
	};
	if (sample->record && event_samples(sample->record->event, PERF_SAMPLE_RAW)) {
		waiting.tracepoint =
			tracepoints_find(&x->trace->tracepoints, sample->record->event);
		waiting.raw = sample->fields->extras.raw;
	}
	vector_push(&x->waiting, waiting);
}

struct xtr_trace *xtr_open(const char *path)
{
	struct xtr_trace *x = NEW(struct xtr_trace);
	x->observer.sample = keep_sample;
	x->observers[0] = &x->observer;
	x->config = (struct reading_config){ &x->options, NAME_AT_ONCE, x->observers, 1 };
	profile_init(&x->profile);
	x->err = trace_open(path, &x->trace);
	if (!x->err)
		x->reading = reading_start(&x->profile, x->trace, &x->config);
	return x;
}

void xtr_close(struct xtr_trace *x)
{
	if (!x)
		return;
	if (x->reading)
		reading_finish(x->reading);
	trace_destroy(x->trace);
	profile_deinit(&x->profile);
	error_destroy(x->err);
	vector_deinit(&x->waiting);
	free(x);
}

const char *xtr_error(const struct xtr_trace *x)
{
	return x->err ? x->err->message : NULL;
}

const char *xtr_damage(struct xtr_trace *x)
{
	AUTO_FREE char *damage = x->trace ? trace_describe_damage(x->trace) : NULL;
	return profile_text(&x->profile, damage);
}

const struct xtr_info *xtr_info(struct xtr_trace *x)
{
	const struct trace_row *row = vector_last(&x->profile.traces);
	x->info = (struct xtr_info){
		row->hostname, row->arch,	    row->kernel,
		row->command,  row->wall_offset_ns, x->trace && x->trace->info.events.big_endian
	};
	return &x->info;
}

const struct xtr_event *xtr_event(struct xtr_trace *x, uint32_t number)
{
	if (number >= x->profile.events.count - 1)
		return NULL;
	const struct event_row *row = &x->profile.events.items[number + 1];
	struct span attr = row->derived ? (struct span){ 0 }
					: x->trace->info.events.all.items[number]->raw_attr;
	x->event = (struct xtr_event){ row->name, row->unit, attr.data, attr.size };
	return &x->event;
}

static bool may_read(struct xtr_trace *x, unsigned way)
{
	if (!x->err && x->way != UNREAD && x->way != way)
		x->err = error_new(ERR_USAGE, "a trace is read by records or by samples, not both");
	x->way = way;
	return !x->err;
}

const struct xtr_record *xtr_next_record(struct xtr_trace *x)
{
	for (struct record record; may_read(x, BY_RECORDS) && trace_next(x->trace, &record);) {
		if (record.type == RECORD_GAP)
			continue;
		x->record = (struct xtr_record){ record.type,
						 record.event ? (int32_t)record.event->index : -1,
						 record.time, record.bytes, record.size };
		return &x->record;
	}
	return NULL;
}

const struct xtr_sample *xtr_next_sample(struct xtr_trace *x)
{
	if (!may_read(x, BY_SAMPLES))
		return NULL;
	while (x->given == x->waiting.count) {
		x->given = x->waiting.count = 0;
		if (!x->reading)
			return NULL;
		if (!reading_step(x->reading))
			reading_finish(TAKE(x->reading));
	}
	return &x->waiting.items[x->given++].sample;
}

const struct xtr_frame *xtr_frame(struct xtr_trace *x, uint32_t stack)
{
	struct profile *profile = &x->profile;
	if (!stack || stack >= profile->stacks.count)
		return NULL;
	const struct stack_row *node = &profile->stacks.items[stack];
	const struct frame_row *frame = &profile->frames.items[node->frame_id];
	const char *symbol = profile->symbols.items[frame->symbol_id].name;
	AUTO_BUFFER label = { 0 };
	if (!symbol)
		call_function_add_label(&label, profile, frame->dso_id, 0);
	x->frame =
		(struct xtr_frame){ .label = symbol ?: profile_text(profile, buffer_text(&label)),
				    .symbol = symbol,
				    .dso = profile->dsos.items[frame->dso_id].path,
				    .file = frame->file,
				    .address = frame->address,
				    .line = frame->line,
				    .inlined = frame->inlined,
				    .caller = node->parent_id };
	return &x->frame;
}

const struct xtr_field *xtr_field(struct xtr_trace *x, const char *name)
{
	const struct waiting_sample *last = x->given ? &x->waiting.items[x->given - 1] : NULL;
	const struct tracepoint_field *field =
		last && last->tracepoint ? tracepoint_find_field(last->tracepoint, name) : NULL;
	struct span bytes = field ? tracepoint_field_bytes(field, last->raw) : (struct span){ 0 };
	if (!bytes.data)
		return NULL;
	x->field = (struct xtr_field){ .bytes = bytes.data, .size = bytes.size };
	if (field->kind == FIELD_INTEGER)
		tracepoint_field_integer(field, last->raw, 0, &x->field.integer);
	return &x->field;
}
