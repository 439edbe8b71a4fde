/* --syscalls: two tracepoints see every call, where the `syscalls` system would take hundreds. */
#include <unistd.h>

#include "format/questions.h"
#include "record/modes.h"
#include "record/modes/questions.h"

static const struct cli_option options[] = {
	{ .name = "syscalls",
	  .parse = cli_parse_flag,
	  .help = "record every system call; with -g, its stack too" },
	{ 0 },
};

static bool wanted(const void *state)
{
	return *(const bool *)state;
}

static struct error *plan_events(UNUSED void *state, struct plan *plan)
{
	struct event_specs *specs = &plan->options->events;
	size_t first = specs->all.count;
	TRY(error_prefix(event_specs_parse(specs, "raw_syscalls:sys_enter/period=1/,"
						  "raw_syscalls:sys_exit/period=1,call-graph=no/"),
			 "--syscalls"));
	if (plan->targets.scope == SCOPE_CPUS && proc_ids_are_global()) {
		// Else draining the rings would fill them.
		AUTO_FREE char *filter = mem_printf("common_pid != %d", getpid());
		TRY(event_specs_set_filter(specs, filter));
	}
	plan->has_spans = true;
	TRY(plan_add_specs(plan, first, ROLE_SAMPLED));
	vector_last(&plan->events)[-1].hook = JOB_SYSCALL_ENTER;
	vector_last(&plan->events)->hook = JOB_SYSCALL_EXIT;
	return NULL;
}

static struct error *opened(UNUSED void *state, struct recording *recording)
{
	trace_info_add_property(recording->info, PROPERTY_SYSCALLS, "");
	return NULL;
}

const struct mode syscalls_mode = {
	.title = "System calls",
	.options = options,
	.state_size = sizeof(bool),
	.report = "syscalls",
	.wanted = wanted,
	.turn_on = mode_set_flag,
	.plan = plan_events,
	.opened = opened,
};
