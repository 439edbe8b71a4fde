/**
 * @file
 * A thread's latest context switches, in a ring of one page that the kernel overwrites. They tell
 * what ptrace does not: where a stopped thread ran, and for how long it had slept.
 */
#pragma once

#include "base/compiler.h"

/** A zeroed one knows nothing, as does one for which no memory could be locked. */
struct switch_history {
	void *mapping;
};

void switch_history_open(struct switch_history *history, int32_t tid);
void switch_history_close(struct switch_history *history);

/* These are for a thread in a ptrace stop, on which a request has succeeded. */

/** Or NO_ID. */
int32_t switch_history_cpu(const struct switch_history *history);

/** When its last sleep before this stop began, on the records' CLOCK_MONOTONIC; or 0. */
uint64_t switch_history_sleep_ns(const struct switch_history *history);
