/**
 * @file
 * Gets Python's frames without BPF, by stopping each thread at its samples. A thread of ours is the
 * tracer, from the first Python process until the next pause. It is not a process, since Yama lets
 * only an ancestor trace.
 */
#pragma once

#include "record/tracing/stop_samples.h"

/** NULL if the plan has no use for it. The arguments must outlive it. It starts switched off. */
struct tracer *tracer_create(const struct plan *plan, const struct event_list *events,
			     struct python_processes *known);
void tracer_destroy(struct tracer *tracer);

struct stop_samples *tracer_samples(struct tracer *tracer);

/* These accept NULL, and may be called on different threads. */

/** Tells of a process that has just become known. */
void tracer_add(struct tracer *tracer, int32_t pid);

/** Once it has been switched off, nothing is traced. */
void tracer_switch(struct tracer *tracer, bool on);
