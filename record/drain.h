/**
 * @file
 * Empties the rings into batches for the pinner and the worker, and never waits for them.
 *
 * When they fall behind, stack copies are cut shorter and shorter. Only when their backlog is
 * at the limit are records dropped, and those are counted like the kernel's own losses. Where
 * side-band records may be missing, the trace gets a gap and then a fresh description from /proc.
 */
#pragma once

#include "record/cpu_time.h"
#include "record/hooks.h"
#include "record/pinner.h"
#include "record/spawners.h"

struct drain {
	const struct plan *plan;
	const struct event_list *events;
	ring_list *rings;
	struct binary_set *binaries;
	struct cpu_time *cpu_time;
	const struct counters *counters;
	struct hooks *hooks;   // or NULL
	struct worker *worker; // needed from the first drain_all() on

	/** What is built with it joins the trace at the next drain_all(). */
	struct record_builder builder;

	struct batch *batch;
	struct batch *side_band; // and what is synthesized, which may name files too
	struct pinner *pinner;
	struct proc_snapshot snapshot;
	struct spawners spawners;
	struct interpreters *interpreters; // or NULL
	struct cpu_readers *cpu_readers;   // theirs, or NULL
	struct buffer synthesized;
	uint8_t *scratch;
	bool dropping;	     // samples
	bool overwhelmed;    // dropping side-band records too
	uint64_t throttles;  // times that the kernel stopped an event for firing too often
	bool throttled_work; // and not only the idle task
	id_list hasty_pids;  // live processes whose memory must be read soon after each sample
	uint64_t gap_time;   // when side-band records began to go missing, or NO_TIME
};

/** The first seven fields must be set. Describes what is already running. */
void drain_start(struct drain *drain);
void drain_deinit(struct drain *drain);

/**
 * Takes the side-band records, whose files cannot wait. They join the trace at the next
 * drain_all(). Returns whether there were any.
 */
bool drain_side_band(struct drain *drain);

/** Whether samples will stay nameless until the next drain_all(). */
static inline bool drain_should_catch_up(const struct drain *drain)
{
	return drain->gap_time && !drain->overwhelmed;
}

/** Adds a synthesized sample of a sleeping thread, with its interpreter's frames if it has any. */
void drain_add_sleeper(struct drain *drain, struct span sample, int32_t pid, int32_t tid,
		       uint64_t sp);

/** Takes everything and passes it on. */
void drain_all(struct drain *drain);

/** Once the events are off: takes the rest, and counts the losses that no record announced. */
void drain_finish(struct drain *drain);
