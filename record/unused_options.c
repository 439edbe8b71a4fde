#include "record/unused_options.h"

#include "resolve/unwind/unwinder.h"

static void note_if(bool unused, const char *option, const char *reason)
{
	if (unused)
		cli_note("%s has no effect: %s", option, reason);
}

/** The member of a group with :S, which never interrupts. */
static bool is_read_by_leader(const struct plan *plan, const struct planned_event *event)
{
	return plan_is_member(plan, event) &&
	       plan->events.items[event->spec.leader].spec.sample_read;
}

static bool copies_stacks(const struct planned_event *planned)
{
	const struct event event = { .attr = planned->attr };
	return event_copies_stacks(&event) && !event_follows_frame_pointers(&event);
}

static const char *why_terms_are_unused(const struct plan *plan, const struct planned_event *event)
{
	const struct event_spec *spec = &event->spec;
	if (is_read_by_leader(plan, event) &&
	    (spec->period || spec->frequency || spec->call_graph || spec->stack_size ||
	     spec->max_stack))
		return "only the leader of a group with :S takes samples";
	if (spec->stack_size && !copies_stacks(event))
		return "stack-size needs call-graph=dwarf";
	if (spec->max_stack && !(event->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
		return "max-stack needs a call-graph";
	return NULL;
}

void unused_options_note(const struct plan *plan)
{
	uint64_t fields = 0;
	bool takes_rate = false, takes_method = false, copies = false;
	vector_for_each(event, &plan->events) {
		const struct event_spec *spec = &event->spec;
		const char *reason = why_terms_are_unused(plan, event);
		if (reason)
			cli_note("a term of %s has no effect: %s", spec->name, reason);
		bool is_dummy = spec->attr.type == PERF_TYPE_SOFTWARE &&
				spec->attr.config == PERF_COUNT_SW_DUMMY;
		if (event->role != ROLE_SAMPLED || is_dummy || is_read_by_leader(plan, event))
			continue;
		fields |= event->attr.sample_type;
		copies |= copies_stacks(event);
		takes_rate |= !spec->period && !spec->frequency;
		takes_method |= !spec->call_graph;
	}

	const struct record_options *o = plan->options;
	const char *no_rate = "no event is sampled but at a rate of its own";
	note_if(o->frequency && !takes_rate, "-F", no_rate);
	note_if(o->period && !takes_rate, "-c", no_rate);
	note_if(o->call_graph.method && !takes_method, "--call-graph",
		"each event has a call-graph of its own");
	note_if(o->stacks_for_all && !(fields & PERF_SAMPLE_CALLCHAIN), "-g",
		"stacks are turned off for each event");
	note_if(o->branches && !(fields & PERF_SAMPLE_BRANCH_STACK), "-b",
		"tracepoints have no branches");
	note_if(o->all_cgroups && !fields, "--all-cgroups", "no event is sampled");
	note_if(o->keep_stacks && !copies, "--keep-stacks",
		"only --call-graph dwarf copies stacks");
}
