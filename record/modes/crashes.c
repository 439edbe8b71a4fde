/* --when crash: a sample, with its stack, at each signal that ends a process with a core dump. */
#include <signal.h>

#include "record/modes.h"
#include "record/modes/questions.h"

static bool wanted(const void *state)
{
	return *(const bool *)state;
}

static struct error *plan_events(UNUSED void *state, struct plan *plan)
{
	struct event_specs *specs = &plan->options->events;
	size_t first = specs->all.count;
	struct error *err = event_specs_parse(
		specs, "signal:signal_deliver/period=1,call-graph=dwarf,name=" CRASH_EVENT "/");
	if (!err && !event_specs_latest_opens(specs, 0))
		err = error_new(ERR_SYSTEM, "watching signals needs root");
	// The command's own end is known in any case.
	if (err && plan->targets.scope == SCOPE_COMMAND) {
		cli_note(
			"only a crash of the command itself will be seen: others need root and tracefs");
		specs->all.count = first;
		error_destroy(err);
		return NULL;
	}
	TRY(error_prefix(err, "--when crash"));
	AUTO_BUFFER filter = { 0 };
	for (int number = 1; number < NSIG; number++)
		if (signal_is_crash(number))
			buffer_printf(&filter, "%ssig == %d",
				      filter.size ? " || " : "sa_handler == 0 && (", number);
	buffer_add_byte(&filter, ')');
	TRY(event_specs_set_filter(specs, buffer_text(&filter)));
	return plan_add_specs(plan, first, ROLE_SAMPLED);
}

const struct mode crashes_mode = {
	.state_size = sizeof(bool),
	.sampling = SAMPLING_KEPT,
	.wanted = wanted,
	.turn_on = mode_set_flag,
	.plan = plan_events,
};
