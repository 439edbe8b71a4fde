/**
 * @file
 * Takes from the kernel the CPU time that the recorded tasks really use, for cpu_ledger.h.
 *
 * A clock that follows tasks starts afresh in each, so one that runs for less than a period is
 * never sampled. Whole CPUs have no such fault, and are not accounted for.
 *
 * Each process's CPU clock, which includes the threads that have ended, is read a few times a
 * second. Processes that come and go between two readings show only in the total: the command's
 * rusage, or the samplers' own counts. None of this costs the recorded tasks anything.
 */
#pragma once

#include "format/trace_info.h"
#include "kernel/record_builder.h"
#include "record/command.h"
#include "record/counters.h"

/** A zeroed one accounts for nothing. */
struct cpu_time {
	const struct plan *plan;
	const struct planned_event *sampler; // the first event whose samples stand for CPU time
	const struct event *event;	     // that the records are of
	bool follows_children;

	VECTOR(struct timed_task {
		int32_t pid, tid; // the tid is NO_ID for a whole process
		uint64_t used_ns; // while the samplers were on
		uint64_t last_ns; // its clock as last read
	}) tasks;
	uint64_t used_ns;	   // of all, including those that are gone
	uint64_t stolen_before_ns; // the machine's, at the start
	bool is_running, was_paused;
};

/** Call it once the trace has its other events. */
MUST_CHECK struct error *cpu_time_init(struct cpu_time *time, const struct plan *plan,
				       struct trace_info *info);
void cpu_time_deinit(struct cpu_time *time);

/** Takes each side-band record, to learn of new processes. */
void cpu_time_note_record(struct cpu_time *time, const struct record *record);

/** Reads the clocks, and builds a record for each that has moved. */
void cpu_time_read(struct cpu_time *time, const struct record_builder *builder);

/** Call it at the start, and whenever the samplers are turned on or off. */
void cpu_time_switch(struct cpu_time *time, bool on, const struct record_builder *builder);

/** Builds the last records, once the events are off. It may collect the command's status. */
void cpu_time_finish(struct cpu_time *time, const struct counters *counters,
		     struct command *command, const struct record_builder *builder);
