#include "format/open.h"

#include "base/clock.h"
#include "format/deferred_chains.h"
#include "format/lbr_stacks.h"
#include "format/perf_data/reader.h"
#include "format/perf_off_cpu.h"
#include "format/pieces.h"
#include "format/xtr/reader.h"

static struct error *open_source(struct trace *trace)
{
	switch (trace->input.kind) {
	case INPUT_XTR:
		TRY(xtr_reader_open(trace));
		if (trace->input.pieces)
			pieces_attach(trace);
		return NULL;
	case INPUT_PERF_DATA:
		return perf_reader_open(trace);
	default:
		return error_hint(error_new(ERR_UNSUPPORTED,
					    "a database, which does not hold the kernel's records"),
				  "give the trace that it was made from");
	}
}

/** Samples are worth having without their formats, so a fault here is only damage. */
static void parse_tracepoints(struct trace *trace)
{
	if (!trace->info.tracing_data.size)
		return;
	struct error *err = tracepoints_parse(&trace->tracepoints, trace->info.tracing_data);
	if (err)
		trace_note_damage(trace, "%s", err->message);
	error_destroy(err);
}

static struct trace *trace_create(const struct input *input)
{
	struct trace *trace = NEW(struct trace);
	trace->input = *input;
	trace->wanted_to = UINT64_MAX;
	trace->bytes_total = input->file.bytes.size;
	return trace;
}

static void attach_rewriters(struct trace *trace)
{
	const struct record_source *own = trace->source;
	deferred_chains_attach(trace);
	lbr_stacks_attach(trace);
	perf_off_cpu_attach(trace);
	trace->is_rewritten = trace->source != own;
}

struct error *trace_from_input(struct input *input, struct trace **result)
{
	CLEANUP(trace_destroy_at) struct trace *trace = trace_create(input);
	*input = (struct input){ 0 };
	const struct stat *status = &trace->input.status;
	if (S_ISREG(status->st_mode))
		trace->info.written_ns = timespec_ns(status->st_mtim);
	TRY(error_prefix(open_source(trace), "%s", trace->input.name));
	trace->first_sample_time = trace->input.first_sample_time ?: trace->first_sample_time;
	name_store_sort(&trace->names);
	parse_tracepoints(trace);
	attach_rewriters(trace);
	*result = TAKE(trace);
	return NULL;
}

struct error *trace_open(const char *path, struct trace **trace)
{
	struct input input;
	return input_open(&input, path) ?: trace_from_input(&input, trace);
}

static struct error *reopen(const struct trace *first, struct trace **result)
{
	CLEANUP(trace_destroy_at) struct trace *trace = trace_create(&first->input);
	trace->is_second_look = trace->without_names = true;
	TRY(error_prefix(open_source(trace), "%s", trace->input.name));
	*result = TAKE(trace);
	return NULL;
}

struct error *trace_reopen(const struct trace *first, struct trace **trace)
{
	TRY(reopen(first, trace));
	parse_tracepoints(*trace);
	attach_rewriters(*trace);
	return NULL;
}

uint64_t trace_last_time(const struct trace *first)
{
	CLEANUP(trace_destroy_at) struct trace *trace = NULL;
	error_destroy(reopen(first, &trace)); // as below
	uint64_t time = first->last_sample_time;
	if (trace && time)
		trace->wanted_from = UINT64_MAX;
	for (struct record record; trace && trace->source->next(trace->source, &record);)
		time = MAX(time, record.time);
	return time;
}

bool trace_has_side_band(const struct trace *first, uint32_t type)
{
	CLEANUP(trace_destroy_at) struct trace *trace = NULL;
	// It opened a moment ago. Should it have changed since, its own reader will say so.
	error_destroy(reopen(first, &trace));
	return trace && trace->source->finds(trace->source, type);
}
