/**
 * @file
 * Adds the frames of all the runtimes that we know to a recording's samples. One thread uses it.
 */
#pragma once

#include "kernel/decoded_record.h"
#include "resolve/runtimes/runtime.h"
#include "resolve/unwind/unwinder.h"

/** Both must outlive the result. The symbolizer learns the names of the frames. */
struct runtimes *runtimes_create(struct symbolizer *symbolizer, struct unwinder *unwinder,
				 int clock, note_fn *note);
void runtimes_destroy(struct runtimes *runtimes);

/** Takes a struct runtime_message with its data. One for a sample has its time and tid. */
void runtimes_take_message(struct runtimes *runtimes, struct span message, uint64_t time,
			   int32_t tid);

/** Whether samples of a process that maps the file should be unwound as soon as can be. */
bool runtimes_need_haste(const char *path);

/** Call it for each sample before it is unwound. `thread` may be NULL. */
void runtimes_begin_sample(struct runtimes *runtimes, const struct thread *thread, uint64_t time);

/**
 * Call it for each sample, just after it was unwound. Returns whether it changed the chain, which
 * then lasts until the next call. Either way it may change `fields.ip`. `thread` may be NULL.
 */
bool runtimes_add_frames(struct runtimes *runtimes, const struct thread *thread,
			 struct decoded_record *sample);

/** Frees what no sample from that time on can need. */
void runtimes_forget_ended(struct runtimes *runtimes, uint64_t time);
