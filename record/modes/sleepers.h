/**
 * @file
 * Synthesizes the records of threads that are already asleep when recording starts. A thread in a
 * deadlock would otherwise give none at all.
 */
#pragma once

#include "kernel/record_builder.h"

/** All that a sample of the event may have, for one to be synthesized. */
#define SLEEPER_FIELDS                                                                  \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/**
 * Adds a SWITCH that says whether the thread runs. For one that sleeps, a sample of `event` goes
 * first if we may read its stack. The thread is not disturbed, so its only known registers are the
 * stack pointer and the program counter: its stack ends at the first frame that needs another.
 */
void sleeper_build(const struct record_builder *b, const struct event *event, int32_t pid,
		   int32_t tid);
