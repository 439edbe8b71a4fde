/**
 * @file
 * Finds the stretches of time in which a trace's records were being lost.
 *
 * The kernel tells of a loss only when the ring has room again, and by then other CPUs' records
 * have carried the reader past it:
 *
 *     CPU 0   sleeps . . . . . . . . . . . . . . wakes . . . . . . . .
 *     CPU 1   . . . last record   (wakes, sleeps, wakes, sleeps)   LOST
 *                             |---------- loss period -------------|
 *
 * Read in order, that is one long wait. So the periods are found beforehand, in a pass of their
 * own. A thread can run on any CPU, so a period holds for all of them.
 *
 * xrec adds a LOST of no records when it has emptied a full ring. That ends the period sooner, if
 * the CPU then has nothing to write for a while.
 */
#pragma once

#include "format/trace.h"

/** Records from both these times are in the trace, and some between them are not. */
struct loss_period {
	uint64_t start, end;
};

/** In order, and apart from each other. */
typedef VECTOR(struct loss_period) loss_periods;

/** It takes a second look at the trace, whose own reading is not disturbed. */
void loss_periods_find(loss_periods *periods, const struct trace *first);

/* To and from the properties of a saved selection. */
void loss_periods_store(const loss_periods *periods, struct trace_info *info);
void loss_periods_load(loss_periods *periods, const struct trace_info *info);
