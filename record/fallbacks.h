/**
 * @file
 * Opens an event for the first time, giving up what the kernel refuses and saying so: features
 * newer than the kernel, precision that the CPU lacks, and the kernel itself for an ordinary user.
 */
#pragma once

#include "record/plan.h"

/** What has been said, so that it is said once. A zeroed one is ready. */
struct fallbacks {
	bool user_only;
};

/** As perf_event_open(), but it may change the event, and others of the plan that are not open. */
int fallbacks_open(struct fallbacks *fallbacks, struct plan *plan, struct planned_event *event,
		   const struct target *target, int cpu, int leader_fd);
