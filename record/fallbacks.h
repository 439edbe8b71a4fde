/**
 * @file
 * Opens an event for the first time, giving up what the kernel refuses and saying so: features
 * newer than the kernel, precision that the CPU lacks, a kind of core that lacks the event, and the
 * kernel itself for an ordinary user.
 */
#pragma once

#include "record/plan.h"

/** The notes that were printed, so that each is printed once. A zeroed one is ready. */
struct fallbacks {
	bool user_only;
};

/**
 * As perf_event_open(), but it may change the event, and others of the plan that are not open. If
 * it fails and leaves the event with no CPUs, the recording can do without the event.
 */
int fallbacks_open(struct fallbacks *fallbacks, struct plan *plan, struct planned_event *event,
		   const struct target *target, int cpu, int leader_fd);
