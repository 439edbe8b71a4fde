#include "profile/model/caveats.h"

#include "base/text.h"

enum {
	NOTABLE_PERCENT = 2,
	LEAST_UNSAMPLED_NS = 10 * NS_PER_MS, // starting and ending any program takes a few
	LEAST_TRUNCATED = 10,
	PROGRAMS_NAMED = 3,
};

static void add_count(struct buffer *out, uint64_t count, const char *one, const char *many)
{
	text_add_count(out, count);
	buffer_printf(out, " %s", count == 1 ? one : many);
}

char *throttles_describe(uint64_t count)
{
	struct buffer text = { 0 };
	buffer_add_text(&text, "was throttled by the kernel ");
	add_count(&text, count, "time", "times");
	buffer_add_text(&text, ", so samples are missing: sample less often, or raise "
			       "kernel.perf_event_max_sample_rate");
	return buffer_take_text(&text);
}

static double unsampled_of(const struct program_time *program)
{
	return (double)program->used_ns - (double)program->sampled_ns;
}

static int compare_unsampled(const void *left, const void *right)
{
	const struct program_time *a = left, *b = right;
	return COMPARE(unsampled_of(b), unsampled_of(a)) ?: strcmp(a->name ?: "", b->name ?: "");
}

static void add_seconds(struct buffer *out, double ns)
{
	buffer_printf(out, ns < NS_PER_S ? "%.0f ms" : "%.1f s",
		      ns / (ns < NS_PER_S ? NS_PER_MS : NS_PER_S));
}

static int compare_short_processes(const void *left, const void *right)
{
	const struct program_time *a = left, *b = right;
	return COMPARE(b->short_processes, a->short_processes)
		       ?: strcmp(a->name ?: "", b->name ?: "");
}

/** Nobody knows how their time divides, so they are named by how many there were. */
static void add_short_processes(struct buffer *out, const struct program_time *programs,
				size_t count)
{
	AUTO_FREE struct program_time *most = mem_copy(programs, count * sizeof(*most));
	qsort(most, count, sizeof(*most), compare_short_processes);
	if (!most->short_processes) {
		buffer_add_text(out, "the last moments of processes");
		return;
	}
	buffer_add_text(out, "short processes:");
	for (size_t i = 0; i < MIN(count, PROGRAMS_NAMED) &&
			   20 * most[i].short_processes >= most->short_processes;
	     i++) {
		buffer_add_text(out, i ? ", " : " ");
		text_add_count(out, most[i].short_processes);
		buffer_printf(out, " %s", most[i].name ?: "unnamed");
	}
}

static void add_remedies(struct buffer *out, struct unsampled_causes causes, double unsampled_ns)
{
	// A few tasks can each miss a period or so, but no more.
	bool has_short_tasks =
		causes.exits >= 10 || (!causes.user_only && unsampled_ns < 100 * NS_PER_MS);
	const char *remedies[] = {
		causes.user_only ? "time in the kernel needs root" : NULL,
		causes.dropped ? "samples that were dropped need a lower -F" : NULL,
		has_short_tasks ? "tasks that run for less than a period need a higher -F, or -a"
				: NULL,
	};
	size_t start = out->size;
	for (size_t i = 0; i < ARRAY_SIZE(remedies); i++)
		if (remedies[i])
			buffer_printf(out, "%s%s", out->size > start ? "; " : "", remedies[i]);
	if (out->size == start)
		buffer_add_text(
			out,
			"interrupts came late, as in a busy virtual machine, so try a lower -F");
}

char *unsampled_describe(const struct program_time *programs, size_t count,
			 struct unsampled_causes causes)
{
	double used = 0, unsampled = 0;
	for (size_t i = 0; i < count; i++) {
		used += programs[i].used_ns;
		unsampled += unsampled_of(&programs[i]);
	}
	if (unsampled < LEAST_UNSAMPLED_NS || 100 * unsampled <= NOTABLE_PERCENT * used)
		return NULL;
	struct buffer text = { 0 };
	buffer_printf(&text, "%.0f%% of ", 100 * unsampled / used);
	add_seconds(&text, used);
	buffer_add_text(&text, " of CPU time is unsampled (");
	AUTO_FREE struct program_time *worst = mem_copy(programs, count * sizeof(*worst));
	qsort(worst, count, sizeof(*worst), compare_unsampled);
	for (size_t i = 0;
	     i < MIN(count, PROGRAMS_NAMED) && (!i || 20 * unsampled_of(&worst[i]) >= unsampled);
	     i++) {
		buffer_add_text(&text, i ? "; " : "");
		add_seconds(&text, unsampled_of(&worst[i]));
		buffer_printf(&text, " in %s", worst[i].name ?: "");
		if (!worst[i].name)
			add_short_processes(&text, programs, count);
	}
	buffer_add_text(&text, "): ");
	add_remedies(&text, causes, unsampled);
	return buffer_take_text(&text);
}

static char *describe_losses(const struct trace_row *trace, uint64_t lost)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "%s lost ", trace->path);
	add_count(&text, lost, "sample or other record", "samples or other records");
	buffer_add_text(&text, " while it was recorded");
	if (trace->blind_ns)
		buffer_printf(&text,
			      "; no wait or call is followed through the %.3g s in which it did",
			      (double)trace->blind_ns / NS_PER_S);
	return buffer_take_text(&text);
}

static char *describe_gaps(const struct trace_row *trace)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "%s has ", trace->path);
	add_count(&text, trace->gaps, "gap", "gaps");
	buffer_add_text(&text,
			" in its records of names and mappings, so some names may be missing");
	return buffer_take_text(&text);
}

/** What the other tables say of one trace. */
struct trace_facts {
	uint64_t lost, throttles, exits;
	uint64_t stacks, truncated;
	bool user_only;
	const struct program_time *programs; // a trace's rows are together
	size_t program_count;
};

static void gather_facts(const struct profile *profile, struct trace_facts *facts)
{
	vector_for_each(loss, &profile->losses)
		facts[loss->trace_id].lost += loss->count;
	vector_for_each(row, &profile->record_counts) {
		facts[row->trace_id].throttles += row->type == RECORD_THROTTLE ? row->count : 0;
		facts[row->trace_id].exits += row->type == RECORD_EXIT ? row->count : 0;
	}
	vector_for_each(end, &profile->stack_ends) {
		facts[end->trace_id].stacks += end->samples;
		facts[end->trace_id].truncated +=
			chain_is_truncated(end->reason) ? end->samples : 0;
	}
	vector_for_each(event, &profile->events)
		facts[event->trace_id].user_only |= event->user_only == 1 &&
						    event->kind == EVENT_SAMPLED &&
						    (event->samples || event->frequency);
	vector_for_each(program, &profile->program_times) {
		struct trace_facts *own = &facts[program->trace_id];
		own->programs = own->programs ?: program;
		own->program_count = program + 1 - own->programs;
	}
}

static void list_for_trace(caveat_list *caveats, const struct trace_row *trace,
			   const struct trace_facts *facts)
{
	if (trace->damage)
		vector_push(caveats,
			    mem_printf("%s is incomplete: %s", trace->path, trace->damage));
	else if (trace->gaps)
		vector_push(caveats, describe_gaps(trace));
	if (facts->lost)
		vector_push(caveats, describe_losses(trace, facts->lost));
	AUTO_FREE char *throttling = throttles_describe(facts->throttles);
	if (facts->throttles)
		vector_push(caveats, mem_printf("%s %s", trace->path, throttling));
	if (facts->user_only)
		vector_push(caveats,
			    mem_printf("%s has samples of user space only, and none of the kernel",
				       trace->path));
	AUTO_FREE char *unsampled = unsampled_describe(
		facts->programs, facts->program_count,
		(struct unsampled_causes){ facts->user_only, facts->lost || facts->throttles,
					   facts->exits });
	if (unsampled)
		vector_push(caveats, mem_printf("%s: %s", trace->path, unsampled));
	if (facts->truncated >= LEAST_TRUNCATED &&
	    100.0 * facts->truncated > (double)NOTABLE_PERCENT * facts->stacks)
		vector_push(
			caveats,
			mem_printf(
				"%s: %.0f%% of stacks are truncated, so outer functions have too little; 'xrep info' says why",
				trace->path, 100.0 * facts->truncated / facts->stacks));
}

void caveats_list(caveat_list *caveats, const struct profile *profile)
{
	AUTO_FREE struct trace_facts *facts = NEW_ARRAY(struct trace_facts, profile->traces.count);
	gather_facts(profile, facts);
	for (size_t id = 1; id < profile->traces.count; id++)
		list_for_trace(caveats, &profile->traces.items[id], &facts[id]);
	for (size_t id = 1; id < profile->dsos.count; id++) {
		const struct dso_row *dso = &profile->dsos.items[id];
		if (dso->debug_error && profile_has_row(profile, TABLE_DSOS, id))
			vector_push(caveats, debug_error_describe(dso->path, dso->debug_error));
	}
	vector_for_each(note, &profile->notes)
		vector_push(caveats, mem_strdup(*note));
}

void caveats_deinit(caveat_list *caveats)
{
	vector_for_each(caveat, caveats)
		free(*caveat);
	vector_deinit(caveats);
}

bool caveats_need(enum table_id table)
{
	return table == TABLE_TRACES || table == TABLE_EVENTS || table == TABLE_DSOS ||
	       (table >= TABLE_STACK_ENDS && table <= TABLE_RECORD_COUNTS);
}

bool profile_is_damaged(const struct profile *profile)
{
	vector_for_each(trace, &profile->traces)
		if (trace->damage)
			return true;
	return false;
}
