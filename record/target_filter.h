/**
 * @file
 * Keeps tasks that were not asked for out of the trace, where the kernel cannot.
 *
 * Wakeups (--off-cpu) are watched on whole CPUs. One is kept only if its thread's own switch record
 * shows that to be waiting. For cgroups (-G) the whole machine's tasks and maps are watched: see
 * cgroup_members.h. Where a record that is kept names another task, as a waker or the other side of
 * a switch for example, that id becomes NO_ID.
 *
 * One thread passes it the records, in time order.
 */
#pragma once

#include "record/plan.h"
#include "resolve/archive/archive.h"

/** NULL if the plan's events tell only of its targets. The arguments must outlive the filter. */
struct target_filter *target_filter_create(const struct plan *plan,
					   const struct archive_config *config,
					   struct archive *archive);
void target_filter_destroy(struct target_filter *filter);

/** Adds to the archive what may be stored of the record. */
void target_filter_add(struct target_filter *filter, const struct record *record);

/** Marks the binaries that it knows to be mapped, before archive_sweep(). The filter may be NULL.
 */
void target_filter_sweep(struct target_filter *filter, uint64_t time);
