/**
 * @file
 * Gives a plan's events to BPF, where that is allowed and does better.
 *
 * - A clock that follows tasks is stopped and started at each of their context switches, and begins
 *   a whole period anew in each task. So it is opened on the CPUs, and BPF drops others' samples.
 * - The kernel copies a fixed size of a stack, under 64 KB. BPF copies what is there.
 * - For waits and system calls, a hook costs a fraction of what an event does: see hooks.h.
 * - To wake us at a side-band record costs the task an interrupt. BPF wakes us at each exec
 * instead.
 *
 * The side-band event still follows the tasks, and it is how BPF knows them.
 */
#pragma once

#include "record/counters.h"

/** Call it on a finished plan. It fails only if BPF was demanded and cannot be had. */
MUST_CHECK struct error *sampler_choose(struct plan *plan);

/** Call it once the events are open, and before any is enabled. */
MUST_CHECK struct error *sampler_start(const struct plan *plan, const ring_list *rings,
				       struct counters *counters);

/** Opens anew what BPF needs on a CPU that has been offline. Returns whether it could. */
MUST_CHECK bool sampler_reopen_cpu(const struct plan *plan, struct counters *counters, int cpu);
