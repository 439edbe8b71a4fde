/**
 * @file
 * What to open: the options turned into attrs, each with its targets, CPUs and group leader.
 *
 * Making a plan opens no event that lasts. Opening may still adapt an attr to what the kernel
 * allows. The plan's events become the trace's, in the same order, and all have
 * SAMPLE_BASIC_FIELDS, and so the same trailer.
 */
#pragma once

#include "kernel/live/perf_event.h"
#include "kernel/record_builder.h"
#include "record/bpf/programs.h"
#include "record/targets.h"

/* For events that are never opened: the kernel will give none of the ids just below this. */
#define PLAN_UNOPENED_ID ((uint64_t)INT64_MAX)

enum event_role {
	ROLE_SAMPLED,	// writes to the sample rings
	ROLE_COUNTED,	// has no ring, and is only read
	ROLE_SIDE_BAND, // reports tasks and maps, to rings of its own, even during a pause
};

struct planned_event {
	struct event_spec spec; // whose `leader` indexes the plan's events
	enum event_role role;
	struct attr attr;
	cpu_list cpus;		 // the one CPU -1 for a count that follows its task anywhere
	bool is_witness;	 // a side-band event on the cgroups: see cgroup_members.h
	bool wants_whole_stacks; // it copies stacks, and the size is ours to choose
	enum bpf_job hook;	 // that could stand in for it
	enum bpf_job bpf_job;	 // that it has: see sampler.h
};

struct plan {
	struct record_options *options;
	struct targets targets;
	VECTOR(struct planned_event) events;
	bool wants_default_event;
	bool has_spans; // readers will pair its records, and must know where some may be missing
	bool wants_switches; // SWITCH records
	bool noted_rate_limit;
	bool wakes_at_exec;	  // by BPF, and so not at each side-band record
	struct bpf_programs *bpf; // or NULL
	uint64_t mark;		  // by which BPF knows our side-band event
};

/**
 * Finds the targets. The options must outlive the plan, which is to be released even on failure.
 */
MUST_CHECK struct error *plan_init(struct plan *plan, struct record_options *options);
void plan_deinit(struct plan *plan);

/**
 * Adds the specs of `options->events` from `first` on. So an event of a mode's own is parsed into
 * that list, given terms such as a period or a call graph, and then added.
 */
MUST_CHECK struct error *plan_add_specs(struct plan *plan, size_t first, enum event_role role);

/** Adds an event that counts nothing, with these attr flags. The name is borrowed. */
struct planned_event *plan_add_dummy(struct plan *plan, const char *name, enum event_role role,
				     uint64_t flags);

/** Adds what is still missing, in this order: the default event ahead of all, then the dummies. */
MUST_CHECK struct error *plan_finish(struct plan *plan);

static inline bool plan_is_member(const struct plan *plan, const struct planned_event *event)
{
	return event->spec.leader >= 0 && &plan->events.items[event->spec.leader] != event;
}

/** A LOST record does not count: it bears the id of whichever event wrote next. */
static inline bool plan_is_from_witness(const struct plan *plan, const struct record *record)
{
	return record->type != RECORD_LOST && record->event &&
	       record->event->index < plan->events.count &&
	       plan->events.items[record->event->index].is_witness;
}

/**
 * Whether the event is opened on the target, and if so with which attr and place but for its CPU.
 */
bool plan_place(const struct plan *plan, const struct planned_event *event,
		const struct target *target, struct attr *attr, struct event_place *place);

/** Whether some sample may fall in the kernel. */
bool plan_samples_kernel(const struct plan *plan);
