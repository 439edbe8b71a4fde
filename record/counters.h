/**
 * @file
 * Opens the events of a plan: one perf_event descriptor for each event, target and CPU.
 */
#pragma once

#include "kernel/sample.h"
#include "record/duplicate_records.h"
#include "record/rings.h"

struct counter {
	int fd;
	uint32_t event;		  // indexes the plan's events, and the trace's
	uint32_t target;	  // indexes the plan's targets
	int cpu;		  // or -1
	uint64_t id;		  // in the trace
	uint64_t reopened_id;	  // the kernel's, if that is no longer `id`; else 0
	struct record_ring *ring; // or NULL
	bool in_reserve;	  // it has the spec's `reserve_filter`, and has not been called for
	bool is_on_cpu;		  // and not on a task or a cgroup
	bool is_bpf_output;	  // it carries what BPF sends for the event, and is always on
};

/** A zeroed one is empty. */
struct counters {
	VECTOR(struct counter) all;
	struct duplicate_records duplicates;
	bool are_on; // as last switched
};

/**
 * Opens the plan's events and routes them to the rings, which must outlive them. Threads that
 * start meanwhile join the plan's targets.
 */
MUST_CHECK struct error *counters_open(struct counters *counters, struct plan *plan,
				       const ring_list *rings);

/** Gives a counter that was just opened its id, its ring and its filter. */
MUST_CHECK struct error *counter_connect(struct counter *counter,
					 const struct planned_event *event);

/** Closes the descriptors. `duplicates` stays valid, for the records that are still queued. */
void counters_close(struct counters *counters);
void counters_deinit(struct counters *counters);

/** Adds the events as they were opened, with their names, groups and ids. */
MUST_CHECK struct error *counters_describe(const struct counters *counters, const struct plan *plan,
					   struct event_list *events);

/** The kinds of event that counters_switch() can turn on and off. */
enum counter_choice {
	COUNTERS_MEASURING,   // all but the side-band event
	COUNTERS_NOT_WAITING, // those of them that do not start by themselves at exec
	COUNTERS_ALL,
};

void counters_switch(struct counters *counters, const struct plan *plan, enum counter_choice choice,
		     bool on);

/** From now on, those in reserve are on whenever the others are. */
void counters_use_reserve(struct counters *counters);

struct counter_reading {
	struct read_value own; // even if the event is read with its group
	uint64_t enabled_ns, running_ns;
};

/** The sum over all tasks that inherited the counter. Returns false if it cannot be read. */
bool counter_read(const struct counter *counter, const struct plan *plan,
		  struct counter_reading *reading);
