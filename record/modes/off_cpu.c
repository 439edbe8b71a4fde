/*
 * --off-cpu. Switch records need no privilege, and give the waits. A sample at each switch gives
 * their stacks, and sched_wakeup divides them into time blocked and time in the queue for a CPU.
 */
#include <limits.h>

#include "base/file.h"
#include "format/questions.h"
#include "record/bpf/message_records.h"
#include "record/modes.h"
#include "record/modes/questions.h"
#include "record/modes/sleepers.h"
#include "resolve/unwind/unwinder.h"

#define STACK_EVENT "off-cpu-stacks"
#define WAKEUP_EVENT "off-cpu-wakeups"

enum {
	NS_PER_NEW_ID = 4000, // no machine starts tasks faster
	SHORTEST_LOOK_AHEAD_MS = 20,
	LONGEST_LOOK_AHEAD_MS = 100,
};

struct off_cpu {
	bool wanted;
	bool has_wakeups;
	int lowest_tid; // the wakeups of lower ones are in reserve; or 0
};

static const struct cli_option options[] = {
	{ .name = "off-cpu",
	  .parse = cli_parse_flag,
	  .offset = offsetof(struct off_cpu, wanted),
	  .help = "also record each wait, with its stack" },
	{ 0 },
};

static bool wanted(const void *state)
{
	return ((const struct off_cpu *)state)->wanted;
}

static struct error *plan_stacks(struct plan *plan)
{
	struct record_options *own = plan->options;
	size_t first = own->events.all.count;
	TRY(event_specs_parse(&own->events, "context-switches/period=1,name=" STACK_EVENT "/"));
	// Only a hardware event has an LBR, so that method is left to the others.
	enum call_graph_method method = own->call_graph.method;
	if (!method || method == CALL_GRAPH_LBR)
		own->events.all.items[first].call_graph =
			unwinder_host_registers() ? "dwarf" : "fp";
	TRY(plan_add_specs(plan, first, ROLE_SAMPLED));
	vector_last(&plan->events)->hook = JOB_SWITCH;
	struct attr *attr = &vector_last(&plan->events)->attr;
	attr->sample_type &= WAIT_SAMPLE_FIELDS;
	attr->branch_sample_type = 0;
	// In the same ring and event as the samples, so that each is just ahead of its record.
	attr->flags |= ATTR_CONTEXT_SWITCH;
	plan->wants_switches = false;
	return NULL;
}

static bool may_sample_cpus(const struct event_spec *spec, int cpu)
{
	struct attr trial = spec->attr;
	trial.flags |= ATTR_DISABLED;
	trial.sample_type = PERF_SAMPLE_RAW;
	AUTO_CLOSE int fd =
		perf_event_open(&trial, (struct event_place){ .pid = -1, .cpu = cpu }, -1);
	return fd >= 0;
}

/** Until ids wrap round, no thread that we record has a lower one. */
static int lowest_tid(const struct targets *targets)
{
	int lowest = INT_MAX;
	vector_for_each(target, &targets->all)
		lowest = MIN(lowest, target->pid ?: getpid() + 1);
	return lowest;
}

/**
 * A wakeup happens in whatever else is running, so it is seen only by watching whole CPUs. The
 * kernel's filter spares the rings those of older tasks, and target_filter.h drops the rest.
 */
static struct error *plan_wakeups(struct off_cpu *mode, struct plan *plan)
{
	struct event_specs *specs = &plan->options->events;
	size_t first = specs->all.count;
	if (proc_ids_are_global())
		error_destroy(event_specs_parse(
			specs, "sched:sched_wakeup/period=1,call-graph=no,name=" WAKEUP_EVENT "/"));
	mode->has_wakeups =
		specs->all.count > first &&
		may_sample_cpus(&specs->all.items[first], plan->targets.chosen.items[0]);
	if (!mode->has_wakeups) {
		specs->all.count = first;
		return NULL;
	}
	specs->all.items[first].cpu_wide = true;
	if (plan->targets.scope != SCOPE_CPUS) {
		mode->lowest_tid = lowest_tid(&plan->targets);
		AUTO_FREE char *newer = mem_printf("pid >= %d", mode->lowest_tid);
		AUTO_FREE char *older = mem_printf("pid < %d", mode->lowest_tid);
		TRY(event_specs_set_filter(specs, newer));
		specs->all.items[first].reserve_filter = arena_strdup(&specs->arena, older);
	}
	TRY(plan_add_specs(plan, first, ROLE_SAMPLED));
	vector_last(&plan->events)->hook = JOB_WAKEUP;
	// The fields that options add would be the waker's.
	vector_last(&plan->events)->attr.sample_type &= HOOKED_TRACEPOINT_FIELDS;
	return NULL;
}

/** Starts to watch all wakeups before ids can wrap round. Returns when to look again. */
static uint64_t anticipate_wrap(void *state, struct recording *recording)
{
	struct off_cpu *mode = state;
	int32_t last, limit;
	if (!mode->lowest_tid)
		return UINT64_MAX;
	if (proc_read_id_range(&last, &limit) && mode->lowest_tid <= last && last < limit) {
		uint64_t safe_ns = (uint64_t)(limit - last) * NS_PER_NEW_ID;
		if (safe_ns >= SHORTEST_LOOK_AHEAD_MS * NS_PER_MS)
			return MIN(safe_ns, LONGEST_LOOK_AHEAD_MS * NS_PER_MS);
	}
	counters_use_reserve(recording->counters);
	mode->lowest_tid = 0;
	return UINT64_MAX;
}

static struct error *plan_events(void *state, struct plan *plan)
{
	plan->has_spans = true;
	TRY(plan_stacks(plan));
	return plan_wakeups(state, plan);
}

static struct error *do_without_stacks(const trigger_list *triggers)
{
	const char *lack = "waits will have no stacks: those need root, or "
			   "kernel.perf_event_paranoid at 1";
	vector_for_each(trigger, triggers)
		if (trigger->kind == TRIGGER_WAIT && trigger->name)
			return error_new(ERR_SYSTEM, "--when '%s' could never fire, as %s",
					 trigger->text, lack);
	cli_note("%s", lack);
	return NULL;
}

static struct error *opened(void *state, struct recording *recording)
{
	const struct off_cpu *mode = state;
	trace_info_add_property(recording->info, PROPERTY_OFF_CPU, STACK_EVENT);
	if (mode->has_wakeups)
		trace_info_add_property(recording->info, PROPERTY_WAKEUPS, WAKEUP_EVENT);
	const struct event *stacks = trace_info_named_event(recording->info, PROPERTY_OFF_CPU);
	if (stacks->attr.flags & ATTR_EXCLUDE_KERNEL)
		TRY(do_without_stacks(&recording->plan->options->rotation.triggers));
	if (!mode->has_wakeups)
		cli_note("time from a wakeup to a CPU will count as blocked: telling them apart "
			 "needs root and tracefs, outside any container");
	anticipate_wrap(state, recording); // the first tick comes after the command has started
	return NULL;
}

static void build_process(const struct recording *recording, const struct event *stacks,
			  int32_t pid)
{
	AUTO_FREE id_list tids = { 0 };
	proc_list_threads(pid, &tids);
	vector_for_each(tid, &tids)
		sleeper_build(recording, stacks, pid, *tid);
}

/** Says what the threads are doing now. Of a whole machine's, most sleep to no one's interest. */
static void resumed(UNUSED void *state, struct recording *recording)
{
	const struct event *stacks = trace_info_named_event(recording->info, PROPERTY_OFF_CPU);
	const struct targets *targets = &recording->plan->targets;
	if (targets->scope == SCOPE_COMMAND)
		build_process(recording, stacks, targets->all.items[0].pid);
	for (size_t i = 0; i < targets->whole_processes; i++)
		build_process(recording, stacks, targets->processes.items[i]);
	vector_for_each(tid, &recording->plan->options->tids)
		sleeper_build(recording, stacks, proc_process_of(*tid), *tid);
}

const struct mode off_cpu_mode = {
	.title = "Time off the CPU",
	.options = options,
	.state_size = sizeof(struct off_cpu),
	.report = "waits",
	.sampling = SAMPLING_KEPT,
	.wanted = wanted,
	.turn_on = mode_set_flag,
	.plan = plan_events,
	.opened = opened,
	.tick = anticipate_wrap,
	.resumed = resumed,
};
