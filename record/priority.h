/**
 * @file
 * Asks the scheduler to run the calling thread as soon as it wakes, as far as the user may ask.
 * It is for threads that do little but cannot be late.
 */
#pragma once

#include "base/compiler.h"

enum {
	PROMPT_SLICE_US = 300,
	SHORTEST_SLICE_US = 100, // that Linux grants
};

/** The first version of the kernel's sched_attr, which older C libraries lack. */
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t niceness;
	uint32_t priority;
	uint64_t slice_ns, deadline_ns, period_ns;
};

/** Returns how the thread was scheduled before. */
struct scheduling priority_raise(unsigned slice_us);

/** Do this before starting threads, which would inherit the priority. */
void priority_restore(const struct scheduling *before);
