/**
 * @file
 * Turns a sample's registers and stack copy into a call chain. One thread per unwinder.
 */
#pragma once

#include "kernel/sample.h"
#include "resolve/tasks/address_space.h"

/** `info` gives the architecture, and must outlive the unwinder. */
struct unwinder *unwinder_create(const struct trace_info *info);
void unwinder_destroy(struct unwinder *unwinder);

/** Whether the event's samples hold what unwinding needs. */
static inline bool unwinder_serves(const struct event *event)
{
	return event_samples(event, PERF_SAMPLE_REGS_USER) &&
	       event_samples(event, PERF_SAMPLE_STACK_USER);
}

/**
 * Sets `record->chain` to the sample's whole chain, the kernel's part included, until the next
 * call, and sets `record->chain_end`. If that was CHAIN_SHORTENED, it stays so when the copy
 * runs out. `in_exec` says that the task has called exec and has not been seen in user mode
 * since, so that its registers may still be the old program's.
 */
void unwinder_unwind(struct unwinder *unwinder, const struct address_space *space, bool in_exec,
		     const struct sample_fields *fields, struct record *record);

/** The sample_regs_user that unwinding needs on this machine, or 0 if it has no unwinder. */
uint64_t unwinder_host_registers(void);
