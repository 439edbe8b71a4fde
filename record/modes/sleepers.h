/**
 * @file
 * Synthesizes the records of threads that are already asleep when recording starts. A thread in a
 * deadlock would otherwise give none at all.
 */
#pragma once

#include "record/modes.h"

/**
 * Adds a SWITCH that says whether the thread runs. For one that sleeps, a sample of `event`, which
 * has no more than WAIT_SAMPLE_FIELDS, goes
 * first if we may read its stack. The thread is not disturbed, so its only known registers are the
 * stack pointer and the program counter: its stack ends at the first frame that needs another.
 */
void sleeper_build(const struct recording *recording, const struct event *event, int32_t pid,
		   int32_t tid);
