/**
 * @file
 * Gets Python's frames without BPF. Each CPU has a thread of ours, which the samples there wake,
 * and which then reads the thread that it has displaced: see preempted_thread.h. They are woken
 * only while some Python process lives.
 *
 * The scheduler (EEVDF) lets a thread that wakes go first only if the running one has had more than
 * its share, or is far from the end of its slice. So each CPU also has a relay, which polls the
 * ring in the drain's place, and which the kernel wakes just ahead of the reader. It waits through
 * each reading and does next to nothing. So it is always owed time, and the program is always over
 * its share. Without it, 7% of samples are missed on a quiet machine.
 */
#pragma once

#include "record/batch.h"
#include "record/counters.h"
#include "record/python_processes.h"

/** NULL if the plan has no use for them. The arguments must last until cpu_readers_stop(). */
struct cpu_readers *cpu_readers_create(const struct plan *plan, const struct event_list *events,
				       const struct counters *counters,
				       struct python_processes *known);

/** For the drain to call with each record of a sample ring. */
void cpu_readers_count(struct cpu_readers *readers, const struct record *record);

/* The rest accept NULL. */

/** An eventfd that is readable when a ring with `is_relayed` was, or -1. */
int cpu_readers_relay_fd(const struct cpu_readers *readers);

/** To be called, on any thread, when a process has become known. */
void cpu_readers_start(struct cpu_readers *readers);

/** Moves what they have read to the batch. They rest if no Python is left, or while `dropping`. */
void cpu_readers_collect(struct cpu_readers *readers, struct batch *batch, bool dropping);

/** For good. What was read can still be collected. */
void cpu_readers_stop(struct cpu_readers *readers);

/** Says so if many of the samples that were counted got no frames. */
void cpu_readers_note_misses(const struct cpu_readers *readers);
void cpu_readers_destroy(struct cpu_readers *readers);
