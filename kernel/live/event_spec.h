/**
 * @file
 * Events as they were asked for. event_syntax.h makes them from text.
 *
 * A spec says what to count and what its text asked for. How to sample it is left to the caller.
 * One piece of text may give several specs: a glob gives one for each tracepoint, and on a hybrid
 * CPU a generic event, or a group of them, gives one for each kind of core. The members of a group
 * follow their leader. Everything that a spec points to belongs to its list. One thread per list.
 */
#pragma once

#include "base/arena.h"
#include "kernel/attr.h"
#include "kernel/live/cpu_list.h"

enum spec_choice {
	SPEC_UNSET,
	SPEC_NO,
	SPEC_YES,
};

struct event_spec {
	const char *name;
	const char *tracepoint; // "SYSTEM:EVENT", if it is one
	/** The type, the configs, bp_type, and the flags that modifiers set. Nothing else. */
	struct attr attr;

	bool levels_given; // u, k or h: the exclude_* flags are the user's choice
	bool max_precise;  // P: open it with the highest precise_ip that works
	bool sample_read;  // S: its samples carry counts; in a group, only the leader samples
	bool weak_group;   // W: open the members singly if the group is refused

	// Terms, as in "cycles/period=1000,call-graph=fp/", which override options. Else zero.
	uint64_t period;
	uint64_t frequency;
	const char *call_graph; // "fp", "dwarf", "lbr" or "no"
	uint32_t stack_size;
	uint16_t max_stack;
	enum spec_choice inherit;

	int leader;		// its index in the list, its own for a leader; -1 outside a group
	const char *group_name; // on a leader, or NULL

	const cpu_list *cpus; // the only CPUs that it can be opened on, or NULL for any
	const char *origin;   // for a core's PMU, the text as typed: one pointer for all kinds
	bool cpu_wide;	      // its PMU counts for a whole package, and never for a task
	const char *unit;     // or NULL
	double scale;	      // from a count to `unit`, or 0
	const char *filter;   // for PERF_EVENT_IOC_SET_FILTER, or NULL
	// Or NULL. A filter cannot be changed, so the event is opened a second time with this one,
	// and that counter stays off until it is called for.
	const char *reserve_filter;
};

/** A zeroed list is empty, and asks this machine about its events when it first needs to. */
struct event_specs {
	VECTOR(struct event_spec) all;
	const char *sysfs;   // NULL for sysfs_root()
	const char *tracefs; // NULL for wherever it is mounted

	size_t latest; // the first spec that the latest text gave
	struct pmus *pmus;
	struct arena arena;
};

/** Filters the tracepoints that the latest text gave. Several filters must all hold. */
MUST_CHECK struct error *event_specs_set_filter(struct event_specs *specs, const char *filter);

/**
 * Whether the event of the latest text opens on some kind of core, given these flags too. With
 * ATTR_FREQ, it must be able to take samples.
 */
bool event_specs_latest_opens(const struct event_specs *specs, uint64_t flags);

/** Adds trace_info's tracing_data for the list's tracepoints, or nothing if it has none. */
MUST_CHECK struct error *event_specs_tracing_data(struct event_specs *specs, struct buffer *out);

void event_specs_deinit(struct event_specs *specs);
