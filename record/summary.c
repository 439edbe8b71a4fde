#include "record/summary.h"

#include "base/text.h"
#include "profile/model/caveats.h"

static void note_count(uint64_t count, const char *what)
{
	AUTO_BUFFER number = { 0 };
	text_add_count(&number, count);
	if (count)
		cli_note("%s: %s", what, buffer_text(&number));
}

/** System calls and timed calls alone have no rate to lower, and as a rule no copies to give up. */
static void advise_on_losses(bool overflowed, const struct shortfall *shortfall)
{
	const struct plan *plan = shortfall->plan;
	bool has_rate = !plan->has_spans, has_copies = false;
	vector_for_each(event, &plan->events) {
		has_rate |= event->attr.flags & ATTR_FREQ || event->attr.period > 1;
		has_copies |= event->attr.sample_type & PERF_SAMPLE_STACK_USER;
	}
	const char *remedies[3];
	size_t count = 0;
	if (has_rate)
		remedies[count++] = "take fewer samples (-F, -c)";
	if (overflowed)
		remedies[count++] = ring_limit_remedy(shortfall->ring_limit);
	if (!overflowed || (has_copies && plan->options->call_graph.method != CALL_GRAPH_FP))
		remedies[count++] = "use --call-graph fp (native frames only)";
	AUTO_BUFFER list = { 0 };
	for (size_t i = 0; i < count; i++)
		buffer_printf(&list, ", %s%s", i && i == count - 1 ? "or " : "", remedies[i]);
	cli_note("to lose less%s", buffer_text(&list));
}

static void explain_losses(const struct archive_totals *totals, const struct shortfall *shortfall)
{
	note_count(totals->shortened, "stacks that were cut short to keep up");
	note_count(totals->gaps, "gaps in the records of names and mappings");
	note_count(totals->late_records, "records that came too late to be put in order");
	if (totals->lost || totals->shortened)
		advise_on_losses(totals->lost, shortfall);
	if (shortfall->throttles) {
		AUTO_FREE char *throttling = throttles_describe(shortfall->throttles);
		cli_note("the recording %s", throttling);
	}
}

/** Events that watch whole CPUs see every program. */
static void explain_detached(const struct detached_tasks *detached, const struct plan *plan)
{
	if (!detached->count || plan->targets.scope == SCOPE_CPUS)
		return;
	AUTO_BUFFER who = { 0 };
	buffer_add_text(&who, detached->first);
	if (detached->count > 1)
		buffer_printf(&who, " and %ju more", (uintmax_t)detached->count - 1);
	cli_note(
		"nothing was recorded of %s, or of what it started: the kernel does not let events "
		"follow a set-user-ID or unreadable program",
		buffer_text(&who));
	cli_note("as root, use -a, or attach with -p once it runs");
}

/** Nothing was opened on a CPU that was offline at the start. */
static void explain_new_cpus(const struct plan *plan)
{
	if (plan->options->cpus.count)
		return;
	AUTO_FREE cpu_list online = { 0 };
	AUTO_FREE cpu_list missed = { 0 };
	error_destroy(cpu_list_online(sysfs_root(), &online));
	vector_for_each(cpu, &online)
		if (!cpu_list_has(&plan->targets.online, *cpu))
			vector_push(&missed, *cpu);
	AUTO_BUFFER list = { 0 };
	cpu_list_format(&missed, &list);
	if (missed.count)
		cli_note("CPUs that came online during the recording were not sampled: %s",
			 buffer_text(&list));
}

static uint64_t cpu_clock_period_ns(const struct plan *plan)
{
	vector_for_each(event, &plan->events)
		if (event->attr.flags & ATTR_FREQ)
			return plan->bpf ? NS_PER_S / event->attr.period : 0;
	return 0;
}

void summary_print(const struct archive_totals *totals, const struct shortfall *shortfall,
		   const struct destination *destination, const char *report)
{
	explain_losses(totals, shortfall);
	explain_detached(&totals->detached, shortfall->plan);
	explain_new_cpus(shortfall->plan);
	if (totals->cancelled)
		cli_note(
			"interrupted: the trace has all its functions, but lacks lines and inlined frames");
	AUTO_BUFFER line = { 0 };
	if (totals->samples || totals->lost || strcmp(report, "counters") != 0) {
		text_add_count(&line, totals->samples);
		buffer_add_text(&line, totals->samples == 1 ? " sample, " : " samples, ");
		text_add_count(&line, totals->lost);
		buffer_add_text(&line, " lost, ");
	}
	text_add_size(&line, totals->bytes);
	buffer_printf(&line, " to %s", destination->name);
	const struct cpu_ledger *ledger = shortfall->ledger;
	AUTO_FREE char *unsampled = unsampled_describe(
		ledger->programs.items, ledger->programs.count,
		(struct unsampled_causes){ !plan_samples_kernel(shortfall->plan),
					   totals->lost || shortfall->throttles, ledger->exits,
					   cpu_clock_period_ns(shortfall->plan) });
	if (unsampled)
		buffer_printf(&line, "; %s", unsampled);
	if (destination->is_file) {
		buffer_printf(&line, "; next: xrep %s", report);
		if (strcmp(destination->name, "trace.xtr") != 0) {
			buffer_add_text(&line, *destination->name == '-' ? " ./" : " ");
			text_add_shell_word(&line, destination->name);
		}
	}
	cli_note("%s", buffer_text(&line));
}
