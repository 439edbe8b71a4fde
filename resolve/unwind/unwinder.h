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

/** Frees the rules of a binary that no address space has any more. */
void unwinder_forget(struct unwinder *unwinder, const struct binary *binary);

enum {
	LEAF_REGISTERS = 4,	      // pc, sp, fp and lr
	LEAF_STACK_COPY = 128,	      // bytes: enough for what a function pushes, and a few locals
	LARGEST_SURE_COPY = 60 << 10, // a record has room for this, and for its usual other fields
};

/** Whether the event's samples hold registers and a stack copy, of whatever size. */
static inline bool event_copies_stacks(const struct event *event)
{
	return event_samples(event, PERF_SAMPLE_REGS_USER) &&
	       event_samples(event, PERF_SAMPLE_STACK_USER);
}

/** Whether its stacks are the kernel's chains, with too little beside them to be unwound anew. */
static inline bool event_follows_frame_pointers(const struct event *event)
{
	const struct attr *attr = &event->attr;
	return event_samples(event, PERF_SAMPLE_CALLCHAIN) &&
	       !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER) &&
	       (!event_copies_stacks(event) ||
		(attr->sample_stack_user <= LEAF_STACK_COPY &&
		 __builtin_popcountll(attr->sample_regs_user) <= LEAF_REGISTERS));
}

/**
 * Sets `record->chain` to the sample's whole chain, the kernel's part included, until the next
 * call, and sets `record->chain_end`. If that was CHAIN_SHORTENED, it stays so when the copy
 * runs out. `in_exec` says that the task has called exec and has not been seen in user mode
 * since, so that its registers may still be the old program's.
 */
void unwinder_unwind(struct unwinder *unwinder, const struct address_space *space, bool in_exec,
		     const struct sample_fields *fields, struct record *record);

/**
 * For each word of the chain that unwinder_unwind() has just made, its frame's stack pointer, or 0.
 * NULL for any other chain.
 */
const uint64_t *unwinder_stack_pointers(const struct unwinder *unwinder, struct span chain);

struct walk;
struct generated_frame;

/** Is asked first about code that has no unwind table. */
struct generated_code {
	/** Returns false, and leaves the walk alone, if the code is not its own. */
	bool (*step)(void *context, struct walk *walk, struct generated_frame *frame);
	void *context;
};

void unwinder_set_generated_code(struct unwinder *unwinder, struct generated_code code);

/** Leaves the walk without an architecture if the sample has no registers that we know. */
void unwinder_start_walk(struct unwinder *unwinder, struct walk *walk,
			 const struct address_space *space, const struct event *event,
			 const struct sample_extras *extras);

/**
 * Takes a walk on as far as its stack goes. `callers` are the chain's words after the frame that it
 * was at, until the unwinder is next used.
 */
enum chain_end unwinder_walk(struct unwinder *unwinder, struct walk *walk, struct span *callers);

/** The sample_regs_user that unwinding needs on this machine, or 0 if it has no unwinder. */
uint64_t unwinder_host_registers(void);

/**
 * Returns the sample's frame-pointer chain with the right caller for its innermost function, until
 * the next call. It is empty unless the kernel's is known to be wrong.
 */
struct span unwinder_mend_leaf(struct unwinder *unwinder, const struct address_space *space,
			       const struct sample_fields *fields, const struct record *record);

/** Makes an event that has frame-pointer chains sample what that needs on this machine. */
void unwinder_ask_for_leaf_callers(struct attr *attr);
