/**
 * @file
 * The JSON of `perf data convert --to-json`, with one sample on each line.
 */
#include <inttypes.h>
#include <time.h>

#include "base/json.h"
#include "base/text.h"
#include "convert/writers.h"
#include "format/perf_data/features.h"
#include "format/tracepoint_values.h"
#include "resolve/tasks/chain_steps.h"
#include "schemas/value_text.h"

struct perf_json {
	struct observer observer;
	struct stream *stream;
	struct profile *profile;
	const struct trace *trace;
	bool has_headers, has_samples;

	struct arena arena;
	VECTOR(struct span) frames; // by frame id: what follows the address
	struct json_strings strings;

	chain_steps steps;
	struct buffer text, scratch;
	struct value values[MAX_TRACEPOINT_FIELDS];
};

static void add_text(struct perf_json *j, const char *text)
{
	json_strings_add(&j->strings, &j->stream->buffer, text, strlen(text));
}

static void add_text_header(struct perf_json *j, const char *name, const char *text)
{
	buffer_printf(&j->stream->buffer, "\t\t\"%s\": ", name);
	add_text(j, profile_text(j->profile, text ?: ""));
	buffer_add_text(&j->stream->buffer, ",\n");
}

static void add_number_header(struct perf_json *j, const char *name, int64_t number)
{
	buffer_printf(&j->stream->buffer, "\t\t\"%s\": %" PRId64 ",\n", name, number);
}

/** The cursor is empty if the trace has no such section. */
static struct cursor feature_of(const struct trace_info *info, enum perf_feature_bit bit)
{
	vector_for_each(feature, &info->perf_features)
		if (feature->bit == bit)
			return cursor_of(feature->body.data, feature->body.size,
					 info->events.big_endian);
	return (struct cursor){ 0 };
}

static void add_machine_headers(struct perf_json *j, const struct trace_info *info)
{
	add_text_header(j, "hostname", info->hostname);
	add_text_header(j, "os-release", info->kernel);
	add_text_header(j, "arch", info->arch);
	add_text_header(j, "cpu-desc", info->cpu_model);
	struct cursor c = feature_of(info, FEATURE_CPUID);
	add_text_header(j, "cpuid", perf_text_copy(&j->arena, cursor_span(&c, cursor_u32(&c), 1)));
	add_number_header(j, "nrcpus-online", info->cpu_count);
	c = feature_of(info, FEATURE_NRCPUS);
	add_number_header(j, "nrcpus-avail", cursor_u32(&c) ?: info->cpu_count);
	const struct attr *attr = info->events.all.count ? &info->events.all.items[0]->attr : NULL;
	if (info->wall_ns && attr && attr->flags & ATTR_USE_CLOCKID) {
		add_number_header(j, "clockid", attr->clockid);
		add_number_header(j, "clock-time", info->clock_ns);
		add_number_header(j, "real-time", info->wall_ns);
	}
}

static void add_headers(struct perf_json *j, const struct trace_info *info)
{
	struct buffer *out = &j->stream->buffer;
	buffer_add_text(out, "{\n\t\"linux-perf-json-version\": 1,\n\t\"headers\": {\n");
	add_number_header(j, "header-version", 1);
	char date[32];
	time_t written = (info->written_ns ?: info->wall_ns) / NS_PER_S;
	strftime(date, sizeof(date), "%FT%TZ", gmtime_r(&written, &(struct tm){ 0 }));
	add_text_header(j, "captured-on", date);
	// These describe one perf.data file and not the recording. perf too gives 0 for a pipe.
	add_number_header(j, "data-offset", 0);
	add_number_header(j, "data-size", 0);
	add_number_header(j, "feat-offset", 0);
	add_machine_headers(j, info);
	const char *version = info->recorder ?: "";
	add_text_header(j, "perf-version",
			version + (text_starts_with(version, "perf ") ? strlen("perf ") : 0));
	buffer_add_text(out, "\t\t\"cmdline\": [");
	for (size_t i = 0; i < info->command.count; i++) {
		buffer_add_text(out, i ? ", " : "");
		add_text(j, profile_text(j->profile, info->command.items[i]));
	}
	buffer_add_text(out, "]\n\t},\n\t\"samples\": [");
}

static struct span make_frame(struct perf_json *j, const struct frame_row *frame)
{
	struct buffer *out = &j->text;
	out->size = 0;
	buffer_add_byte(out, '"');
	if (frame->symbol_id) {
		buffer_add_text(out, ",\"symbol\":");
		json_add_string(out, j->profile->symbols.items[frame->symbol_id].name);
		buffer_add_text(out, ",\"dso\":");
		json_add_string(out, j->profile->dsos.items[frame->dso_id].name);
	}
	buffer_add_byte(out, '}');
	return (struct span){ arena_copy(&j->arena, out->data, out->size), out->size };
}

/** Frames keep offsets in binaries, so their run-time addresses come from the chain. */
static void add_callchain(struct perf_json *j, const struct sample *sample, struct buffer *out)
{
	const struct profile *p = j->profile;
	j->steps.count = 0;
	if (sample->record) {
		struct sample_place place =
			sample_place_of(sample->record, sample->fields, sample->thread);
		chain_steps_read(&j->steps, &place);
	}
	size_t count = 0;
	for (uint32_t id = sample->stack_id; id; id = p->stacks.items[id].parent_id) {
		uint32_t frame_id = p->stacks.items[id].frame_id;
		const struct frame_row *frame = &p->frames.items[frame_id];
		if (frame->inlined || frame->is_truncated)
			continue;
		struct span *rest = vector_at(&j->frames, frame_id);
		if (unlikely(!rest->data))
			*rest = make_frame(j, frame);
		const struct chain_step *step =
			count < j->steps.count ? &j->steps.items[count] : NULL;
		buffer_add_text(out, count++ ? ",{\"ip\":\"0x" : "{\"ip\":\"0x");
		buffer_add_hex(out, step ? step->address + step->is_return : frame->address);
		buffer_add_span(out, *rest);
	}
}

static bool is_sample_member(const char *name)
{
	static const char *const members[] = {
		"timestamp", "pid", "tid", "cpu", "comm", "callchain"
	};
	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		if (!strcmp(name, members[i]))
			return true;
	return false;
}

/** Each as a string, as in perf, which lets a field called `pid` hide the sample's own. */
static void add_tracepoint(struct perf_json *j, const struct sample *sample, struct buffer *out)
{
	const struct tracepoint *tp = tracepoints_find(&j->trace->tracepoints, sample->event);
	if (!tp)
		return;
	tracepoint_values(tp, sample_own_raw(sample), &j->scratch, j->values);
	for (uint32_t i = 0; i < tp->field_count; i++) {
		const char *name = tp->fields[i].name;
		if (j->values[i].kind == VALUE_NULL)
			continue;
		j->text.size = 0;
		buffer_add_text(&j->text, is_sample_member(name) ? "field_" : "");
		text_add_utf8(&j->text, name, strlen(name));
		buffer_add_byte(out, ',');
		add_text(j, buffer_text(&j->text));
		buffer_add_byte(out, ':');
		if (tp->fields[i].kind == FIELD_TEXT) {
			add_text(j, j->values[i].bytes);
		} else {
			buffer_add_byte(out, '"');
			value_add_text(out, j->values[i], tp->fields[i].is_pointer);
			buffer_add_byte(out, '"');
		}
	}
}

static void take_sample(struct observer *observer, const struct sample *sample)
{
	struct perf_json *j = (struct perf_json *)observer;
	struct buffer *out = &j->stream->buffer;
	const struct task_history *tasks = &j->profile->tasks;
	const struct thread_row *thread = &tasks->threads.items[sample->thread_id];
	buffer_add_text(out, j->has_samples ? ",\n\t\t{\"timestamp\":" : "\n\t\t{\"timestamp\":");
	j->has_samples = true;
	buffer_add_decimal(out, sample->time);
	buffer_add_text(out, ",\"pid\":");
	buffer_add_signed(out, sample->thread_id ? thread->pid : NO_ID);
	buffer_add_text(out, ",\"tid\":");
	buffer_add_signed(out, sample->thread_id ? thread->tid : NO_ID);
	if (sample->cpu >= 0) {
		buffer_add_text(out, ",\"cpu\":");
		buffer_add_decimal(out, sample->cpu);
	}
	buffer_add_text(out, ",\"comm\":");
	add_text(j, tasks->comms.items[sample->comm_id].comm ?: ":-1");
	buffer_add_text(out, ",\"callchain\":[");
	add_callchain(j, sample, out);
	buffer_add_byte(out, ']');
	if (sample->event)
		add_tracepoint(j, sample, out);
	buffer_add_byte(out, '}');
	stream_drain(j->stream);
}

static bool begin(struct observer *observer, UNUSED struct reading *reading,
		  const struct trace *trace)
{
	struct perf_json *j = (struct perf_json *)observer;
	const struct trace_row *row = vector_last(&j->profile->traces);
	struct trace_info stored = { .hostname = row->hostname,
				     .arch = row->arch,
				     .kernel = row->kernel,
				     .recorder = row->recorder,
				     .cpu_count = row->cpu_count,
				     .wall_ns = row->started_at_ns };
	if (!j->has_headers)
		add_headers(j, trace ? &trace->info : &stored);
	j->has_headers = true;
	j->trace = trace;
	return true;
}

static bool failed(const struct observer *observer)
{
	return stream_failed(((const struct perf_json *)observer)->stream);
}

struct error *perf_json_write(struct conversion *conversion)
{
	struct perf_json j = { { .begin = begin, .sample = take_sample, .failed = failed },
			       &conversion->stream,
			       &conversion->profile };
	struct error *err = conversion_observe(conversion, NAME_AT_ONCE, &j.observer);
	buffer_add_text(&conversion->stream.buffer, "\n\t]\n}\n");
	arena_deinit(&j.arena);
	vector_deinit(&j.frames);
	json_strings_deinit(&j.strings);
	vector_deinit(&j.steps);
	buffer_deinit(&j.text);
	buffer_deinit(&j.scratch);
	return err;
}
