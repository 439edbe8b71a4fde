/**
 * @file
 * Adds the frames of all the runtimes that we know to a recording's samples. One thread uses it.
 */
#pragma once

#include "kernel/decoded_record.h"
#include "resolve/runtimes/runtime.h"
#include "resolve/unwind/unwinder.h"

/** Both must outlive the result. The symbolizer learns the names of the frames. */
/** What was read of a runtime, as a rule at the instant of one sample. */
struct runtime_reading {
	struct span message; // a struct runtime_message with its data
	struct span stack;   // all of the thread's, if the sample's copy has less
	uint64_t time;	     // of that sample, or NO_TIME
	int32_t tid;
};

struct runtimes *runtimes_create(struct symbolizer *symbolizer, struct unwinder *unwinder,
				 int clock, note_fn *note);
void runtimes_destroy(struct runtimes *runtimes);

/** One for a sample must come before that sample, and after all earlier ones. */
void runtimes_take_reading(struct runtimes *runtimes, const struct runtime_reading *reading);

/** Whether samples of a process that maps the file should be unwound as soon as can be. */
bool runtimes_need_haste(const char *path);

/** Call it for each sample before it is unwound, which may get a longer stack. `thread` may be
 * NULL. */
void runtimes_begin_sample(struct runtimes *runtimes, const struct thread *thread,
			   struct decoded_record *sample);

/**
 * Call it for each sample, just after it was unwound. Returns whether it changed the chain, which
 * then lasts until the next call. Either way it may change `fields.ip`. `thread` may be NULL.
 */
bool runtimes_add_frames(struct runtimes *runtimes, const struct thread *thread,
			 struct decoded_record *sample);

/** Frees what no sample from that time on can need. */
void runtimes_forget_ended(struct runtimes *runtimes, uint64_t time);
