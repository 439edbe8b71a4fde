/**
 * @file
 * Notices the processes that run an interpreter, whose frames must be read at the very sample, and
 * tells whatever reads them. It looks into their binaries on a thread of its own.
 */
#pragma once

#include "record/cpu_readers.h"

/** NULL if the plan has no use for it. The arguments must outlive it. */
struct interpreters *interpreters_create(const struct plan *plan, const struct event_list *events,
					 const struct counters *counters,
					 struct binary_set *binaries);
void interpreters_destroy(struct interpreters *all);

/** NULL unless frames are read without BPF. */
struct cpu_readers *interpreters_cpu_readers(const struct interpreters *all);

/** Reads the frames of a thread that sleeps, as python_reader_read() does. For one caller. */
struct span interpreters_read_sleeper(struct interpreters *all, int32_t pid, int32_t tid,
				      uint64_t sp, struct batch *batch);

/** Takes each side-band record, once its file is pinned. */
void interpreters_take(struct interpreters *all, const struct record *record);

/** Waits until all that it has taken is dealt with. */
void interpreters_settle(struct interpreters *all);
