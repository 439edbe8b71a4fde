/**
 * @file
 * The JSON of `perf data convert --to-json`, with one sample on each line.
 */
#include <time.h>

#include "base/json.h"
#include "base/text.h"
#include "convert/run_time_addresses.h"
#include "convert/tracepoint_fields.h"
#include "convert/writers.h"
#include "format/perf_data/features.h"
#include "resolve/tasks/chain_steps.h"
#include "schemas/value_text.h"

struct perf_json {
	struct observer observer;
	struct conversion *conversion;
	struct profile *profile;
	struct json json;
	const struct trace *trace; // NULL for a database

	struct arena arena;
	VECTOR(struct span) frames; // by frame id: the members that follow the address
	VECTOR(struct span) comms;  // by id: the member

	chain_steps steps;
	struct run_time_addresses addresses;
	struct tracepoint_fields fields;
	struct buffer text;
};

static void add_text_header(struct perf_json *j, const char *name, const char *text)
{
	json_string(&j->json, name, profile_text(j->profile, text ?: ""));
	json_break(&j->json);
}

static void add_number_header(struct perf_json *j, const char *name, int64_t number)
{
	json_int(&j->json, name, number);
	json_break(&j->json);
}

static void add_machine_headers(struct perf_json *j, const struct trace_info *info)
{
	add_text_header(j, "hostname", info->hostname);
	add_text_header(j, "os-release", info->kernel);
	add_text_header(j, "arch", info->arch);
	add_text_header(j, "cpu-desc", info->cpu_model);
	struct cursor c = perf_feature_cursor(info, FEATURE_CPUID);
	add_text_header(j, "cpuid", perf_text_copy(&j->arena, cursor_span(&c, cursor_u32(&c), 1)));
	add_number_header(j, "nrcpus-online", info->cpu_count);
	c = perf_feature_cursor(info, FEATURE_NRCPUS);
	add_number_header(j, "nrcpus-avail", cursor_u32(&c) ?: info->cpu_count);
	const struct attr *attr = info->events.all.count ? &info->events.all.items[0]->attr : NULL;
	if (info->wall_ns && attr && attr->flags & ATTR_USE_CLOCKID) {
		add_number_header(j, "clockid", attr->clockid);
		add_number_header(j, "clock-time", info->clock_ns);
		add_number_header(j, "real-time", info->wall_ns);
	}
}

/** Leaves the array of samples open. */
static void add_headers(struct perf_json *j, const struct trace_info *info)
{
	struct json *out = &j->json;
	json_begin_object(out, NULL);
	json_break(out);
	add_number_header(j, "linux-perf-json-version", 1);
	json_begin_object(out, "headers");
	json_break(out);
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
	json_begin_array(out, "cmdline");
	vector_for_each(word, &info->command)
		json_string(out, NULL, profile_text(j->profile, *word));
	json_end(out);
	json_break(out);
	json_end(out);
	json_break(out);
	json_begin_array(out, "samples");
}

static void add_stored_headers(struct perf_json *j, const struct trace_row *row)
{
	CLEANUP(trace_info_deinit)
	struct trace_info info = { .hostname = row->hostname,
				   .arch = row->arch,
				   .kernel = row->kernel,
				   .recorder = row->recorder,
				   .cpu_count = row->cpu_count,
				   .wall_ns = row->started_at_ns };
	for (const char *rest = row->command ?: ""; *rest;) {
		j->text.size = 0;
		rest = text_take_shell_word(&j->text, rest);
		vector_push(&info.command, arena_strdup(&info.arena, buffer_text(&j->text)));
	}
	add_headers(j, &info);
	conversion_note(
		j->conversion,
		"a database does not name the CPU's model or the clock, so the headers do not either");
}

static struct span keep_text(struct perf_json *j)
{
	return (struct span){ arena_copy(&j->arena, j->text.data, j->text.size), j->text.size };
}

static struct span make_frame(struct perf_json *j, const struct frame_row *frame)
{
	struct json out = { &j->text };
	j->text.size = 0;
	json_string(&out, "symbol", j->profile->symbols.items[frame->symbol_id].name);
	json_string(&out, "dso", j->profile->dsos.items[frame->dso_id].name);
	return keep_text(j);
}

static struct span make_comm(struct perf_json *j, uint32_t comm_id)
{
	j->text.size = 0;
	json_string(&(struct json){ &j->text }, "comm",
		    j->profile->tasks.comms.items[comm_id].comm ?: ":-1");
	return keep_text(j);
}

/** Frames keep offsets in binaries. Run-time addresses come from the chain, or else the maps. */
static void add_callchain(struct perf_json *j, const struct sample *sample)
{
	const struct profile *p = j->profile;
	j->steps.count = 0;
	if (sample->record) {
		struct sample_place place =
			sample_place_of(sample->record, sample->fields, sample->thread);
		chain_steps_read(&j->steps, &place);
	}
	struct json out = j->json; // a copy can stay in registers
	json_begin_array(&out, "callchain");
	size_t count = 0;
	for (uint32_t id = sample->stack_id; id; id = p->stacks.items[id].parent_id) {
		uint32_t frame_id = p->stacks.items[id].frame_id;
		const struct frame_row *frame = &p->frames.items[frame_id];
		if (frame->inlined || frame->is_truncated)
			continue;
		struct span *names = vector_at(&j->frames, frame_id);
		if (unlikely(!names->data && frame->symbol_id))
			*names = make_frame(j, frame);
		const struct chain_step *step =
			count < j->steps.count ? &j->steps.items[count++] : NULL;
		json_begin_object(&out, NULL);
		json_hex(&out, "ip",
			 profile_is_runtime(p, frame->dso_id) ? 0
			 : step				      ? step->address + step->is_return
				: run_time_address(&j->addresses, sample, frame) +
					  frame->is_return);
		json_piece(&out, *names);
		json_end(&out);
	}
	json_end(&out);
	j->json = out;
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
static void add_tracepoint(struct perf_json *j, const struct sample *sample)
{
	tracepoint_fields_read(&j->fields, j->trace, sample);
	vector_for_each(field, &j->fields.all) {
		if (field->value.kind == VALUE_NULL)
			continue;
		j->text.size = 0;
		buffer_add_text(&j->text, is_sample_member(field->name) ? "field_" : "");
		text_add_utf8(&j->text, field->name, strlen(field->name));
		json_key(&j->json, buffer_text(&j->text));
		j->text.size = 0;
		value_add_text(&j->text, field->value, field->is_pointer);
		json_string(&j->json, NULL, buffer_text(&j->text));
	}
}

static void take_sample(struct observer *observer, const struct sample *sample)
{
	struct perf_json *j = (struct perf_json *)observer;
	struct json *out = &j->json;
	const struct task_history *tasks = &j->profile->tasks;
	const struct thread_row *thread = &tasks->threads.items[sample->thread_id];
	json_break(out);
	json_begin_object(out, NULL);
	json_uint(out, "timestamp", sample->time);
	json_int(out, "pid", sample->thread_id ? thread->pid : NO_ID);
	json_int(out, "tid", sample->thread_id ? thread->tid : NO_ID);
	if (sample->cpu >= 0)
		json_int(out, "cpu", sample->cpu);
	struct span *comm = vector_at(&j->comms, sample->comm_id);
	if (unlikely(!comm->data))
		*comm = make_comm(j, sample->comm_id);
	json_piece(out, *comm);
	add_callchain(j, sample);
	add_tracepoint(j, sample);
	json_end(out);
	stream_drain(&j->conversion->stream);
}

static bool begin(struct observer *observer, UNUSED struct reading *reading,
		  const struct trace *trace)
{
	struct perf_json *j = (struct perf_json *)observer;
	bool is_first = !j->json.depth;
	if (is_first && trace)
		add_headers(j, &trace->info);
	else if (is_first)
		add_stored_headers(j, &j->profile->traces.items[j->profile->traces.count > 1]);
	j->trace = trace;
	return true;
}

struct error *perf_json_write(struct conversion *conversion)
{
	struct perf_json j = {
		{ .begin = begin, .sample = take_sample, .wants_tracepoint_rows = true },
		conversion,
		&conversion->profile,
		{ &conversion->stream.buffer },
		.addresses.profile = &conversion->profile
	};
	struct error *err = conversion_observe(conversion, NAME_AT_ONCE, &j.observer);
	while (j.json.depth) {
		json_break(&j.json);
		json_end(&j.json);
	}
	json_finish(&j.json);
	arena_deinit(&j.arena);
	vector_deinit(&j.frames);
	vector_deinit(&j.comms);
	vector_deinit(&j.steps);
	run_time_addresses_deinit(&j.addresses);
	tracepoint_fields_deinit(&j.fields);
	buffer_deinit(&j.text);
	return err;
}
