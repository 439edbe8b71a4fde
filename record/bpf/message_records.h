/**
 * @file
 * Makes of each message the records that the kernel would have written for the hooked event.
 */
#pragma once

#include "format/trace_info.h"
#include "format/tracepoints.h"
#include "kernel/record_builder.h"
#include "record/bpf/programs.h"

/* All the fields that we can make up for a hit of a tracepoint, and for a thread that waits. */
#define HOOKED_TRACEPOINT_FIELDS (SAMPLE_BASIC_FIELDS | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW)
#define WAIT_SAMPLE_FIELDS                                                     \
	(SAMPLE_BASIC_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | \
	 PERF_SAMPLE_STACK_USER)

enum {
	MOST_HOOKED_FIELDS = 4
};

/** A zeroed one has no events. */
struct message_records {
	struct tracepoints formats;
	struct hooked_event {
		const struct event *event;
		const struct tracepoint_field *fields[MOST_HOOKED_FIELDS];
		uint32_t raw_size;
	} events[JOB_COUNT];
	uint64_t scheduler_start, scheduler_size; // the kernel's __schedule(), or 0
};

/** Says which of the trace's events a hook stands in for. `info` must outlive the rest. */
MUST_CHECK struct error *message_records_add_event(struct message_records *records,
						   enum bpf_job job, const struct trace_info *info,
						   const struct event *event);
void message_records_deinit(struct message_records *records);

/**
 * Builds the records of any message but a piece of a stack. A departure's sample has an empty stack
 * copy, in place of the one that came ahead of it.
 */
void message_records_build(const struct message_records *records, const struct message *message,
			   const struct record_builder *builder);
