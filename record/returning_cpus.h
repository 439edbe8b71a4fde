/**
 * @file
 * Keeps BPF sampling a CPU that went offline and came back, as all but one do in a suspend.
 *
 * Events that follow tasks survive that. Those on the CPU stop for good, and the kernel does not
 * say so. So each CPU gets one more, a sentinel, whose time stands still once the CPU has been
 * away.
 */
#pragma once

#include "record/counters.h"

/** A zeroed one watches no CPU. */
struct returning_cpus {
	VECTOR(struct sentinel {
		int cpu, fd; // the descriptor is -1 while the CPU is away
		uint64_t enabled_ns;
	}) sentinels;
	uint64_t due_ns;
};

void returning_cpus_init(struct returning_cpus *cpus, const struct plan *plan);
void returning_cpus_deinit(struct returning_cpus *cpus);

/** Call it several times a second, on the thread that drains the rings. */
void returning_cpus_check(struct returning_cpus *cpus, const struct plan *plan,
			  struct counters *counters, uint64_t now_ns);
