#include "profile/model/caveats.h"

#include <math.h>

#include "base/string_pool.h"
#include "base/text.h"

enum {
	NOTABLE_PERCENT = 2,
	NOTABLE_DEVIATIONS = 3,
	LEAST_UNSAMPLED_NS = 10 * NS_PER_MS, // starting and ending any program takes a few
	LEAST_UNTIMED = 10,		     // processes, each of which may miss a millisecond
	LEAST_TRUNCATED = 10,
	PROGRAMS_NAMED = 3,
	INPUTS_NAMED = 2,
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

static struct program_time sum_times(const struct program_time *programs, size_t count)
{
	struct program_time all = { 0 };
	for (size_t i = 0; i < count; i++) {
		all.used_ns += programs[i].used_ns;
		all.sampled_ns += programs[i].sampled_ns;
	}
	return all;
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
	bool has_short_tasks = causes.exits >= 10 || (!causes.user_only && !causes.dropped &&
						      unsampled_ns < 100 * NS_PER_MS);
	const char *remedies[] = {
		causes.user_only ? "time in the kernel needs root" : NULL,
		causes.dropped ? "samples that were dropped need a lower -F" : NULL,
		has_short_tasks && !causes.cpu_clock_period_ns
			? "tasks that run for less than a period need a higher -F, or -a"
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
	struct program_time all = sum_times(programs, count);
	double used = all.used_ns, unsampled = unsampled_of(&all);
	if (unsampled < LEAST_UNSAMPLED_NS || 100 * unsampled <= NOTABLE_PERCENT * used)
		return NULL;
	// A CPU's clock meets tasks that run in bursts by chance, as in a Poisson process.
	if (unsampled <= NOTABLE_DEVIATIONS * sqrt(used * (double)causes.cpu_clock_period_ns))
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
	uint64_t frequency; // of its first event that has one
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
	vector_for_each(event, &profile->events) {
		struct trace_facts *own = &facts[event->trace_id];
		own->user_only |= event->user_only == 1 && event->kind == EVENT_SAMPLED &&
				  (event->samples || event->frequency);
		own->frequency = own->frequency ?: event->frequency;
	}
	vector_for_each(program, &profile->program_times) {
		struct trace_facts *own = &facts[program->trace_id];
		own->programs = own->programs ?: program;
		own->program_count = program + 1 - own->programs;
	}
}

/** Short processes are timed only all together, in a row without a name, which a filter drops. */
static uint64_t count_untimed(const struct trace_facts *facts)
{
	uint64_t count = 0;
	for (size_t i = 0; i < facts->program_count; i++) {
		if (!facts->programs[i].name && facts->programs[i].used_ns)
			return 0;
		count += facts->programs[i].short_processes;
	}
	return count;
}

static char *describe_untimed(const struct trace_row *trace, uint64_t count)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "%s: the CPU time of ", trace->path);
	text_add_count(&text, count);
	buffer_add_text(&text, " short processes is unknown, and much of it may be unsampled");
	return buffer_take_text(&text);
}

static void add_finding(finding_list *findings, enum finding_kind kind, double severity, char *text)
{
	vector_push(findings, (struct finding){ kind, severity, text });
}

static void gather_for_trace(finding_list *findings, const struct trace_row *trace,
			     const struct trace_facts *facts)
{
	if (trace->damage)
		add_finding(findings, FINDING_OTHER, 0,
			    mem_printf("%s is incomplete: %s", trace->path, trace->damage));
	else if (trace->gaps)
		add_finding(findings, FINDING_GAPS, trace->gaps, describe_gaps(trace));
	if (facts->lost)
		add_finding(findings, FINDING_LOSS, facts->lost,
			    describe_losses(trace, facts->lost));
	AUTO_FREE char *throttling = throttles_describe(facts->throttles);
	if (facts->throttles)
		add_finding(findings, FINDING_THROTTLING, facts->throttles,
			    mem_printf("%s %s", trace->path, throttling));
	if (facts->user_only)
		add_finding(findings, FINDING_USER_ONLY, 0,
			    mem_printf("%s has samples of user space only, and none of the kernel",
				       trace->path));
	bool by_bpf = facts->frequency && !strcmp(trace->sampler ?: "", "bpf");
	AUTO_FREE char *unsampled = unsampled_describe(
		facts->programs, facts->program_count,
		(struct unsampled_causes){ facts->user_only, facts->lost || facts->throttles,
					   facts->exits,
					   by_bpf ? NS_PER_S / facts->frequency : 0 });
	if (unsampled) {
		struct program_time all = sum_times(facts->programs, facts->program_count);
		add_finding(findings, FINDING_UNSAMPLED, unsampled_of(&all) / all.used_ns,
			    mem_printf("%s: %s", trace->path, unsampled));
	}
	uint64_t untimed = count_untimed(facts);
	if (untimed >= LEAST_UNTIMED)
		add_finding(findings, FINDING_UNTIMED, untimed, describe_untimed(trace, untimed));
	double truncated = facts->stacks ? 100.0 * facts->truncated / facts->stacks : 0;
	if (facts->truncated >= LEAST_TRUNCATED && truncated > NOTABLE_PERCENT)
		add_finding(
			findings, FINDING_TRUNCATION, truncated,
			mem_printf(
				"%s: %.0f%% of stacks are truncated, so outer functions have too little; 'xrep info' says why",
				trace->path, truncated));
}

void findings_gather(finding_list *findings, const struct profile *profile)
{
	AUTO_FREE struct trace_facts *facts = NEW_ARRAY(struct trace_facts, profile->traces.count);
	gather_facts(profile, facts);
	for (size_t id = 1; id < profile->traces.count; id++)
		gather_for_trace(findings, &profile->traces.items[id], &facts[id]);
	for (size_t id = 1; id < profile->dsos.count; id++) {
		const struct dso_row *dso = &profile->dsos.items[id];
		if (dso->debug_error && profile_has_row(profile, TABLE_DSOS, id))
			add_finding(findings, FINDING_OTHER, 0,
				    debug_error_describe(dso->path, dso->debug_error));
	}
	vector_for_each(note, &profile->notes)
		add_finding(findings, FINDING_OTHER, 0, mem_strdup(*note));
}

void findings_describe(caveat_list *caveats, const finding_list *findings)
{
	const struct finding *worst[FINDING_KINDS] = { 0 };
	size_t counts[FINDING_KINDS] = { 0 };
	vector_for_each(finding, findings)
		if (!counts[finding->kind]++ || finding->severity > worst[finding->kind]->severity)
			worst[finding->kind] = finding;
	CLEANUP(string_pool_deinit) struct string_pool told = { 0 };
	vector_for_each(finding, findings) {
		size_t count = counts[finding->kind];
		if (finding->kind == FINDING_OTHER || count <= INPUTS_NAMED) {
			if (!string_pool_find(&told, finding->text))
				vector_push(caveats, mem_strdup(finding->text));
			string_pool_add(&told, finding->text);
		} else if (finding == worst[finding->kind]) {
			vector_push(caveats,
				    mem_printf("%s (%s of %zu such inputs)", finding->text,
					       finding->severity ? "the worst" : "one", count));
		}
	}
}

void findings_deinit(finding_list *findings)
{
	vector_for_each(finding, findings)
		free(finding->text);
	vector_deinit(findings);
}

void caveats_list(caveat_list *caveats, const struct profile *profile)
{
	CLEANUP(findings_deinit) finding_list findings = { 0 };
	findings_gather(&findings, profile);
	findings_describe(caveats, &findings);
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
